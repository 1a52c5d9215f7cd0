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
CASES = {
    name: case
    for file in sorted(FOLDER.glob("cases*.json"))
    for name, case in json.loads(file.read_text()).items()
}


def reveal(name):
    case = CASES[name]
    stegos = [FOLDER / part for part in case["parts"]] if "parts" in case else FOLDER / name
    return higan.reveal(stegos, **{lock: case.get(lock) for lock in ("passphrase", "identity", "model")})


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", [name for name in CASES if "secret" in CASES[name]])
def test_it_opens(name, threads, monkeypatch):
    for module in (parallel, tiles):
        monkeypatch.setattr(module, "THREADS", threads)
    case = CASES[name]
    found = reveal(name)
    assert (found.method, found.altered, found.name) == (case["method"], case["altered"], case["name"])
    if found.files is not None:
        assert {path: data.hex() for path, data in found.files.items()} == case["secret"]
    elif found.image is None:
        assert found.data == (FOLDER / case["secret"]).read_bytes()
    else:
        assert psnr(np.array(Image.open(FOLDER / case["secret"])), np.array(found.image)) >= 50


@pytest.mark.parametrize("name", [name for name in CASES if "error" in CASES[name]])
def test_it_fails_with_its_named_error(name):
    with pytest.raises(higan.HiganError) as failure:
        reveal(name)
    assert failure.type.__name__ == CASES[name]["error"]
