import os
import random
import secrets
import shutil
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

    def command(*arguments, passphrase="correct horse", stdin=b"", variables=None, **options):
        environment = {name: value for name, value in os.environ.items() if name != "HIGAN_PASSPHRASE"}
        if passphrase is not None:
            environment["HIGAN_PASSPHRASE"] = passphrase
        return subprocess.run(
            [sys.executable, "-m", "higan", *map(str, arguments)],
            cwd=tmp_path,
            env=environment | (variables or {}),
            start_new_session=True,
            **{
                "stdout": subprocess.PIPE,
                "stderr": subprocess.PIPE,
                "input" if isinstance(stdin, bytes) else "stdin": stdin,
            }
            | options,
        )

    return command


@pytest.fixture(scope="session")
def tool():
    """Another program's output. Without the program the test skips, or fails if `CI` is set."""

    def output(name, *arguments, stdin=b""):
        if not shutil.which(name):
            (pytest.fail if "CI" in os.environ else pytest.skip)(f"this test needs `{name}` on the PATH")
        return subprocess.run(
            [name, *map(str, arguments)], input=stdin, capture_output=True, check=True
        ).stdout

    return output


@pytest.fixture(scope="session")
def textured():
    """A piece of the bundled cover, whose fur and leaves hide a few hundred bytes quietly."""
    from higan.api.demo import SAMPLE_COVER

    whole = Image.open(SAMPLE_COVER).resize((800, 600), Image.Resampling.LANCZOS)

    def make(width=320, height=240, left=200, top=150):
        return whole.crop((left, top, left + width, top + height))

    return make
