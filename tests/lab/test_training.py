import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from PIL import Image

import higan
from higan.lab import run as runs
from higan.lab.batches import Batches
from higan.lab.checkpoint import CHECKPOINT_FILE, Checkpoint
from higan.lab.embedders import Embedder
from higan.lab.networks import ColourNet
from higan.lab.photos import Split, split_photos
from higan.lab.recipe import BUNDLED, HidingRecipe, load_recipe, parse_override
from higan.lab.stegos import StegoBatches
from higan.methods.stealth.pixels.steps import Steps
from higan.models import load_model

TINY = HidingRecipe(
    network="tiny:Tiny", size=32, batch=2, steps=24, save_every=8, lr=0.02, validation_pairs=1
)


def replace(recipe, **changes):
    return recipe.model_copy(update=changes)


def checkpoint(run):
    return Checkpoint.load(run / CHECKPOINT_FILE)


def test_the_papers_recipe():
    recipe = load_recipe("higan")
    assert (recipe.beta, recipe.gamma, recipe.epochs, recipe.size) == (0.75, 1, 200, 256)
    assert (recipe.optimiser, recipe.lr, recipe.generator_steps) == ("adam", 1e-3, 4)
    assert (recipe.discriminator_optimiser, recipe.discriminator_lr) == ("sgd", 5e-4)


def test_every_bundled_recipe_loads_and_takes_overrides():
    for name in BUNDLED:
        assert load_recipe(name, parse_override("clock=cpu")).clock == "cpu"


@pytest.mark.parametrize(
    "setting",
    ["lr=fast", "batch=0", "steps=-1", "batch=1.5", "loss=l1", "colour=1", "lr", "stop_accuracy=99"],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(higan.UsageError, match=setting.partition("=")[0]):
        load_recipe("higan", parse_override(setting))


def test_each_kind_of_training_has_its_own_settings():
    assert load_recipe("xunet", parse_override("enough=0")).stop_accuracy == 0
    assert load_recipe(None, {"network": "higan.lab.networks:XuNet"}).stop_accuracy == 0
    with pytest.raises(higan.UsageError, match="xunet has no such setting"):
        load_recipe("xunet", {"gamma": 1})


def test_a_checkpoint_of_version_1_resumes_and_serves_as_a_start(photos, tmp_path):
    """1.0.0 made both files, by this recipe."""
    recipe, frozen = (
        replace(TINY, optimiser="soap", gamma=0, discriminator=False),
        Path(__file__).with_name("frozen"),
    )
    old = tmp_path / "old"
    runs.train(photos, old, replace(recipe, steps=1))
    shutil.copy(frozen / "step-8.safetensors", old / CHECKPOINT_FILE)
    runs.train(photos, tmp_path / "next", replace(recipe, steps=1, lr=0), init=old)
    torch.testing.assert_close(*(checkpoint(run).tensors["network"] for run in (old, tmp_path / "next")))

    runs.train(photos, old, replace(recipe, steps=9))
    expected = Checkpoint.load(frozen / "step-9.safetensors").tensors["network"]
    torch.testing.assert_close(checkpoint(old).tensors["network"], expected, atol=1e-3, rtol=0)


def test_the_lab_leaves_nothing_but_its_output(photos, tmp_path, run, monkeypatch):
    for name in ("HOME", "TMPDIR"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in (
        "ORT_DISABLE_TELEMETRY",
        "MPLCONFIGDIR",
        "TORCHINDUCTOR_CACHE_DIR",
        "XDG_CACHE_HOME",
        "XDG_CONFIG_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    name = "[lr=0.1]"
    assert (
        run("train", photos, "-o", name, "--network", "tiny:Tiny", "--crop", 32, "--steps", 1).returncode == 0
    )
    assert (
        name in run("evaluate", photos, "--model", name, "--size", 32, "--report", "report").stdout.decode()
    )
    assert [*(tmp_path / "HOME").rglob("*"), *(tmp_path / "TMPDIR").rglob("*")] == []


def test_the_split_is_seeded_and_disjoint(photos):
    split = split_photos(photos, seed=0)
    assert (len(split.train), len(split.validation), len(split.test)) == (16, 2, 2)
    assert len({*split.train, *split.validation, *split.test}) == 20
    assert list(split.unreadable) == ["broken.jpg"]
    assert split == split_photos(photos, seed=0) != split_photos(photos, seed=1)


@pytest.mark.parametrize("fresh", [False, True])
def test_an_epoch_uses_every_photo_once(photos, fresh):
    batches = Batches(photos, split_photos(photos, 0), replace(TINY, fresh_pairs=fresh))
    first, second = ({batches.pair(number) for number in range(start, start + 8)} for start in (0, 8))
    assert {path for pair in first for path in pair} == set(batches.paths)
    assert (first != second) == fresh


@pytest.mark.parametrize("optimiser", ["adam", "soap"])
def test_an_interrupted_run_resumes_to_the_same_weights(photos, tmp_path, optimiser):
    recipe, said = replace(TINY, optimiser=optimiser), []
    runs.train(photos, tmp_path / "whole", recipe, tell=said.append)

    def interrupt(message):
        if message.startswith("step 16"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runs.train(photos, tmp_path / "broken", recipe, tell=interrupt)
    with pytest.raises(higan.UsageError, match="another lr"):
        runs.train(photos, tmp_path / "broken", replace(recipe, lr=1.0))
    runs.train(photos, tmp_path / "broken", recipe)

    whole, resumed = checkpoint(tmp_path / "whole"), checkpoint(tmp_path / "broken")
    for part in ("network", "discriminator"):
        torch.testing.assert_close(resumed.tensors[part], whole.tensors[part])
    history = whole.facts["progress"]["history"]
    assert history[-1]["train/secret_psnr"] > history[0]["train/secret_psnr"] + 1
    assert history[-1]["lr"] == pytest.approx(0.02 * 0.9**2)  # six epochs of four steps
    assert "broken.jpg" in said[0]
    assert any((tmp_path / "whole/logs").iterdir())


def test_a_run_is_scored_on_its_test_part_and_reported(photos, tmp_path, run):
    runs.train(photos, tmp_path / "<b>mine", replace(TINY, steps=10**6, minutes=0.005))
    shutil.move(photos, tmp_path / "moved")
    options = ["--model", "<b>mine", "--method", "neural", "--method", "lsb", "--detector", "detector"]
    result = run(
        "evaluate", "moved", *options, "--size", 96, "--json", "--report", "report", "--save-pairs", "pairs"
    )
    metrics = json.loads(result.stdout)
    (row,) = metrics["<b>mine"]["rows"]
    assert [row["cover"], row["secret"]] == Split.of_run(tmp_path / "<b>mine").test
    assert metrics["neural"]["secret_psnr"] > 40 > metrics["<b>mine"]["secret_psnr"]
    assert metrics["neural"]["detectors"]["detector"]["covers_flagged"] == 0
    saved = json.loads(
        run("compare", "pairs/lsb/cover/00000.png", "pairs/lsb/stego/00000.png", "--json").stdout
    )
    assert saved["psnr"] == metrics["lsb"]["stego_psnr"]
    page = (tmp_path / "report/report.html").read_text()
    assert "&lt;b&gt;mine" in page
    assert "<b>" not in page
    assert page.count("src=") == page.count('src="data:image/png')
    assert len((tmp_path / "report/pairs.csv").read_text().splitlines()) == 4


def test_a_channel_loses_fragile_secrets_alone(photos, run):
    result = run(
        "evaluate", photos, "--method", "neural", "--method", "robust", "--jpeg", 80, "--pairs", 1, "--json"
    )
    assert {name: metrics["decoded"] for name, metrics in json.loads(result.stdout).items()} == {
        "neural": 0,
        "robust": 1,
    }


def test_fine_tuning_the_shipped_model_gives_a_model_that_hides(photos, tmp_path, photo):
    recipe = load_recipe("keyed-game", {"size": 64, "crop": 32, "steps": 2, "validation_pairs": 1})
    runs.train(photos, tmp_path / "tuned", recipe, init="keyed")
    stego = higan.hide(photo("coffee"), photo("chelsea"), key=bytes(32), model=tmp_path / "tuned").image
    with pytest.raises(higan.NewerVersionError, match="--model"):
        higan.reveal(stego, key=bytes(32))
    assert higan.reveal(stego, key=bytes(32), model=tmp_path / "tuned").image.size == (256, 256)
    tuned, shipped = (load_model(name, "keyed") for name in (tmp_path / "tuned", "keyed"))
    assert tuned.card["stages"][:-1] == shipped.card["stages"]
    latents = [model.graphs["analysis"](secret=photo("chelsea")[None]) for model in (tuned, shipped)]
    assert 0 < abs(latents[0] - latents[1]).mean() < 0.5


def test_a_detector_learns_another_tools_stegos(photos, tmp_path):
    (tmp_path / "stegos").mkdir()
    for path in photos.glob("*.png"):
        cover = higan.pictures.read_picture(path)
        Embedder("lsb").hide(cover, cover)[1].to_image().save(tmp_path / "stegos" / f"{path.stem}.bmp")
    recipe = load_recipe("colournet", {"size": 64, "crop": 32, "batch": 8, "steps": 150, "lr": 0.005})
    runs.train(photos, tmp_path / "run", recipe, against=tmp_path / "stegos")
    unseen = Split.of_run(tmp_path / "run").test[0]
    pair = photos / unseen, (tmp_path / "stegos" / unseen).with_suffix(".bmp")
    assert [higan.detect(path, model=tmp_path / "run").flagged for path in pair] == [False, True]
    assert load_model(tmp_path / "run", "detector").card["patch"] == 32


def test_a_cover_that_the_hider_turns_down_is_left_out(photos):
    split, too_small_for_stealth = split_photos(photos, 0), load_recipe("colournet", {"size": 24, "crop": 24})
    batches = StegoBatches(
        photos, split, too_small_for_stealth, [Embedder("stealth"), Embedder("lsb")], ColourNet()
    )
    assert 0 < len(batches.pairs) < len(split.train)
    with pytest.raises(higan.CapacityError, match="too small"):
        StegoBatches(photos, split, too_small_for_stealth, [Embedder("stealth")], ColourNet())


def test_a_detector_stops_once_it_is_good_enough(photos, tmp_path):
    recipe = load_recipe("colournet", {"size": 64, "crop": 32, "batch": 8, "save_every": 50, "steps": 2000})
    runs.train(photos, tmp_path / "run", replace(recipe, stop_accuracy=0.8), against=[Embedder("lsb")])
    *before, last = checkpoint(tmp_path / "run").facts["progress"]["history"]
    assert last["step"] < 2000
    assert last["validation/accuracy"] >= 0.8 > max((row["validation/accuracy"] for row in before), default=0)


def test_costs_are_learned_from_the_fixed_rule_and_a_reader_needs_none(photos, tmp_path, photo):
    small, cover, key = {"size": 64, "crop": 32, "batch": 2, "steps": 60}, photo("coffee"), bytes(32)
    for name, changes in {"fixed": {"lr": 0, "steps": 1}, "game": {}}.items():
        runs.train(photos, tmp_path / name, load_recipe("costnet", small, changes))
    models = (load_model(tmp_path / name, "costs") for name in ("fixed", "game"))
    fixed, learned = (Steps(np.float32(1), None).learned(cover, model) for model in models)
    spread_before, spread_after = (np.log(steps.costs).std() for steps in (fixed, learned))
    assert spread_before < 1e-5 < 0.01 < spread_after
    assert [steps.polarities.any() for steps in (fixed, learned)] == [False, True]

    hidden = higan.hide(cover, b"meet at noon", key=key, model=tmp_path / "game")
    assert hidden.method == "stealth"
    for model in (None, tmp_path / "game"):
        assert higan.reveal(hidden.image, key=key, model=model).data == b"meet at noon"
    heavy = higan.hide(cover, cover, key=key, model=tmp_path / "game", rate=1)
    assert any("not used" in notice for notice in heavy.notices)
    with pytest.raises(higan.UsageError, match="for `stealth`"):
        higan.hide(cover, b"", key=key, model=tmp_path / "game", method="robust")


def test_two_processes_train_as_one_with_twice_the_batch(photos, tmp_path):
    settings = ["size=32", "batch=1", "steps=8", "lr=0.02", "gamma=1e-9", "validation_pairs=1"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    command = ["-m", "higan", "train", "photos", "-o", "two", "--network", "tiny:Tiny"]
    subprocess.run(
        [sys.executable, *launcher, *command, *(f"--set={s}" for s in settings)], check=True, timeout=200
    )
    runs.train(photos, tmp_path / "one", replace(TINY, steps=8, gamma=1e-9))
    assert load_model(tmp_path / "two", "plain").card["stages"][0]["processes"] == 2
    one, two = (checkpoint(tmp_path / name).tensors["network"] for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=2e-3, rtol=0)


def test_mixed_precision_trains_in_16_bits_and_exports_in_32(photos, tmp_path, run):
    options = ["--network", "tiny:Tiny", "--steps", 2, "--set", "size=32", "--set", "validation_pairs=1"]
    for precision in ("bf16", "no"):
        assert (
            run(
                "train", photos, "-o", precision, *options, "--set", f"mixed_precision={precision}"
            ).returncode
            == 0
        )
    losses = [
        checkpoint(tmp_path / name).facts["progress"]["history"][0]["train/loss"] for name in ("bf16", "no")
    ]
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.05)
    graph = onnx.load(load_model(tmp_path / "bf16", "plain").graphs["decoder"].path).graph
    assert all(
        cast.i != onnx.TensorProto.BFLOAT16
        for node in graph.node
        for cast in node.attribute
        if cast.name == "to"
    )


def test_minutes_are_on_the_wall_clock_whatever_the_recipe(photos, tmp_path, run):
    run(
        "train",
        photos,
        "-o",
        "run",
        "--network",
        "xunet",
        "--against",
        "lsb",
        "--minutes",
        0.001,
        "--set",
        "size=64",
    )
    assert load_recipe("xunet").clock == "cpu"
    assert checkpoint(tmp_path / "run").facts["recipe"]["clock"] == "wall"


def test_a_fork_may_take_another_discriminator(photos, tmp_path):
    runs.train(photos, tmp_path / "first", replace(TINY, steps=1))
    runs.train(
        photos,
        tmp_path / "fork",
        replace(TINY, steps=1, per_channel_discriminator=True),
        init=tmp_path / "first",
    )
    assert checkpoint(tmp_path / "fork").tensors["discriminator"]["groups.0.weight"].shape[1] == 3


def test_hinet_learns_and_its_files_hide(photos, tmp_path, photo):
    small = {
        "options": {"blocks": 2, "growth": 8},
        "size": 64,
        "crop": 16,
        "steps": 150,
        "save_every": 50,
        "lr": 5e-3,
    }
    runs.train(photos, tmp_path / "run", load_recipe("hinet-cpu", small))
    first, _, last = checkpoint(tmp_path / "run").facts["progress"]["history"]
    assert last["train/secret_psnr"] > first["train/secret_psnr"] + 2
    hinet, cover = Embedder(str(tmp_path / "run")), higan.pictures.Picture(photo("coffee", 51, 37))
    assert hinet.reveal(hinet.hide(cover, cover)[1]).size == (51, 37)


def test_later_stages_and_lengthening_lose_nothing(photos, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    runs.train(photos, first, replace(TINY, steps=1))
    earlier = load_model(first, "plain").graphs["decoder"].sha256
    runs.train(photos, first, replace(TINY, steps=2))
    assert load_model(first / "model-1", "plain").graphs["decoder"].sha256 == earlier
    runs.train(photos, second, replace(TINY, steps=1, seed=1), init=first)
    assert set(Split.of_run(first).seen) < set(Split.of_run(second).seen)
    for path in photos.glob("*.png"):
        Image.open(path).rotate(90).save(path)
    with pytest.raises(higan.UsageError, match="other photos"):
        runs.train(photos, first, replace(TINY, steps=3))


def test_overriding_one_option_keeps_the_others():
    recipe = load_recipe("higan-warm-up", parse_override("options.blocks=1"))
    assert recipe.options == {"blocks": 1, "decoder_width": 16, "modulator": True}


def test_a_folder_of_other_files_is_not_taken_for_a_run(photos):
    with pytest.raises(higan.OutputError, match="neither empty nor"):
        runs.train(photos, photos, TINY)
