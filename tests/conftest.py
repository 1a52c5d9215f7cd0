import os
import random
import secrets
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from skimage import data


@pytest.fixture(autouse=True)
def seeded_salts(monkeypatch):
    """Quality varies a little with the salt, so each test draws the same ones on every run."""
    monkeypatch.setattr(secrets, "token_bytes", random.Random(0).randbytes)


@pytest.fixture(scope="session")
def photo():
    """One of scikit-image's photos at any width and height."""

    def make(name, width=256, height=256):
        image = Image.fromarray(getattr(data, name)()).convert("RGB")
        return np.array(image.resize((width, height), Image.Resampling.BILINEAR))

    return make


@pytest.fixture
def run(tmp_path):
    """The real command, in a process of its own, with no terminal."""

    def command(*arguments, passphrase="correct horse", stdin=b""):
        environment = {name: value for name, value in os.environ.items() if name != "HIGAN_PASSPHRASE"}
        if passphrase is not None:
            environment["HIGAN_PASSPHRASE"] = passphrase
        return subprocess.run(
            [sys.executable, "-m", "higan", *map(str, arguments)],
            cwd=tmp_path,
            env=environment,
            input=stdin,
            capture_output=True,
            start_new_session=True,
        )

    return command
