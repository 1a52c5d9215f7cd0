import pytest
from PIL import Image

# A researcher's own network, small enough to train and export in seconds.
TINY = """
import torch
from higan.lab.networks import Hider

class Tiny(Hider):
    halos = (1, 1)

    def __init__(self):
        super().__init__()
        self.encoder = torch.nn.Conv2d(6, 3, 3, padding=1)
        self.decoder = torch.nn.Conv2d(3, 3, 3, padding=1)

    def encode(self, cover, secret):
        return cover + 0.1 * self.encoder(torch.cat([cover, secret], 1))

    def decode(self, stego):
        return self.decoder(stego)
"""


@pytest.fixture
def photos(photo, tmp_path, monkeypatch):
    """A folder of twenty photos and a broken one, beside `tiny.py`, in the working directory."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.py").write_text(TINY)
    folder = tmp_path / "photos"
    folder.mkdir()
    for number in range(20):
        pixels = photo(["coffee", "chelsea", "astronaut", "rocket"][number % 4], 160, 160)
        Image.fromarray(pixels[4 * number :, 3 * number :][:80, :80]).save(folder / f"{number:02}.png")
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    return folder
