"""Stegos from released versions. If one stops opening, mend the code, never the file."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import higan
from higan.models import tiles
from higan.pictures.metrics import psnr
from higan.work import parallel

FOLDER = Path(__file__).parent / "vectors"
CASES = json.loads((FOLDER / "cases.json").read_text())


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", [name for name in CASES if "secret" in CASES[name]])
def test_it_opens(name, threads, monkeypatch):
    for module in (parallel, tiles):
        monkeypatch.setattr(module, "THREADS", threads)
    case = CASES[name]
    found = higan.reveal(FOLDER / name, passphrase=case["passphrase"], model=case.get("model"))
    assert (found.method, found.altered, found.name) == (case["method"], case["altered"], case["name"])
    if found.image is None:
        assert found.data == (FOLDER / case["secret"]).read_bytes()
    else:
        assert psnr(np.array(Image.open(FOLDER / case["secret"])), np.array(found.image)) >= 50


@pytest.mark.parametrize("name", [name for name in CASES if "error" in CASES[name]])
def test_it_fails_with_its_named_error(name):
    with pytest.raises(higan.HiganError) as failure:
        higan.reveal(FOLDER / name, passphrase=CASES[name]["passphrase"])
    assert failure.type.__name__ == CASES[name]["error"]
