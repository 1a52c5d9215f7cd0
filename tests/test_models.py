import hashlib
import shutil

import pytest

import higan
from higan.models import GRAPHS, SHIPPED, load_model

MAX_MEGABYTES = {"keyed": 8, "paper": 26, "detector": 2, "costs": 1}


@pytest.mark.parametrize("name", MAX_MEGABYTES)
def test_shipped_weights_match_their_cards(name):
    graphs = load_model(name, *GRAPHS).graphs.values()
    assert all(hashlib.sha256(graph.path.read_bytes()).hexdigest() == graph.sha256 for graph in graphs)
    assert 0 < sum(graph.path.stat().st_size for graph in graphs) < MAX_MEGABYTES[name] * 10**6


@pytest.mark.parametrize(
    ("file", "cause"), [("analysis.onnx", "checksum"), ("card.json", "not a model card")]
)
def test_a_damaged_model_is_refused(photo, tmp_path, file, cause):
    folder = shutil.copytree(SHIPPED / "keyed", tmp_path / "copy")
    (folder / file).write_bytes((folder / file).read_bytes()[:-9])
    with pytest.raises(higan.ModelError, match=cause):
        higan.hide(photo("coffee"), photo("chelsea"), key=bytes(32), model=folder)


def test_a_model_of_the_wrong_kind_is_refused(photo):
    with pytest.raises(higan.ModelError, match="detector model"):
        higan.hide(photo("coffee"), photo("chelsea"), model="detector")


def test_a_run_named_like_a_shipped_model_is_not_mistaken_for_it(tmp_path, monkeypatch, photo):
    shutil.copytree(SHIPPED / "costs", tmp_path / "detector" / "model")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(higan.ModelError, match=r"yours is \./detector"):
        load_model("detector", *GRAPHS)
    assert load_model("./detector", *GRAPHS).kind == "costs"
    assert not higan.detect(photo("coffee")).flagged
