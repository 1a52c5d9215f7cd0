"""How the frozen stegos were made. A released file is never replaced, so this only adds missing ones."""

import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

import higan
from higan.api.demo import SAMPLE_COVER, SAMPLE_SECRET
from higan.pictures import Picture, Upload, encode_picture
from higan.pictures.channel import Channel

FOLDER = Path(__file__).parent
PASSPHRASE = "frozen größe 凍結"
TEXT = Upload(b"Meet at noon, by the old bridge. " * 4, "plan.txt")
cases = json.loads((FOLDER / "cases.json").read_text()) if (FOLDER / "cases.json").exists() else {}


def sample(path, *size):
    return np.array(Image.open(path).resize(size, Image.Resampling.BILINEAR))


def stego(cover, secret, method):
    return higan.hide(cover, secret, passphrase=PASSPHRASE, method=method).written.stego


def edited(picture, rows):
    pixels = picture.pixels.copy()
    pixels[rows] = 200
    return replace(picture, pixels=pixels)


def freeze(name, picture, error=None, passphrase=PASSPHRASE, **options):
    if name in cases:
        return
    (FOLDER / name).write_bytes(
        encode_picture(picture, "JPEG" if name.endswith("jpg") else "PNG", quality=85)
    )
    cases[name] = {"passphrase": passphrase, **options}
    if error:
        cases[name]["error"] = error
        return
    found = higan.reveal(FOLDER / name, passphrase=passphrase, **options)
    result = found.save(FOLDER / f"{Path(name).stem}.secret{Path(found.name).suffix}")
    cases[name] |= {
        "method": found.method,
        "altered": found.altered,
        "name": found.name,
        "secret": result.name,
    }


def stealth_damaged(picture):
    """One changed pixel that misses the salt and the header."""
    for column in range(picture.size[0]):
        pixels = picture.pixels.copy()
        pixels[40, column] ^= 1
        try:
            higan.reveal(pixels, passphrase=PASSPHRASE)
        except higan.DamagedError:
            return Picture(pixels)
        except higan.NothingFoundError:
            continue


def main():
    small, medium = sample(SAMPLE_COVER, 100, 90), sample(SAMPLE_COVER, 256, 192)
    secret = sample(SAMPLE_SECRET, 85, 99)
    cutout = np.dstack([small, np.where(np.arange(100) < 17, 0, 255)[None].repeat(90, 0).astype(np.uint8)])
    sticker = np.dstack([secret, np.linspace(0, 255, 85, dtype=np.uint8)[None].repeat(99, 0)])
    random_file = Upload(np.random.default_rng(0).bytes(3000), "noise.bin")
    whole = {
        "neural": stego(small, secret, "neural"),
        "stealth": stego(small, TEXT, "stealth"),
        "robust": stego(medium, TEXT, "robust"),
    }
    for method, picture in whole.items():
        suffix = "jpg" if method == "robust" else "png"
        freeze(f"{method}.{suffix}", picture)
        error = "NothingFoundError" if method == "stealth" else "WrongPassphraseError"
        freeze(f"{method}-wrong-passphrase.{suffix}", picture, error, "another")
    paper = higan.hide(small, secret, model="paper").written.stego
    freeze("paper.png", paper, passphrase=None, model="paper")
    freeze("neural-painted.png", edited(whole["neural"], np.s_[:20, :25]))
    freeze("neural-transparent.png", stego(cutout, secret[:30, :20], "neural"))
    freeze("stealth-full.png", stego(small, random_file, "stealth"))
    freeze("stealth-grey.png", stego(small[..., 1], TEXT, "stealth"))
    freeze("stealth-transparent.png", stego(cutout, secret[:8, :8], "stealth"))
    freeze("stealth-picture.png", stego(medium, sticker, "stealth"))
    freeze("robust-picture.jpg", stego(medium, sample(SAMPLE_SECRET, 200, 200), "robust"))
    large = stego(sample(SAMPLE_COVER, 1400, 700), secret, "robust")
    freeze("robust-resized.jpg", Channel("PNG", long_side=1080).apply(large))

    freeze("photo.png", Picture(small), "NothingFoundError")
    freeze("neural-as-jpeg.jpg", whole["neural"], "NothingFoundError")
    freeze("neural-damaged.png", edited(whole["neural"], np.s_[16:70]), "DamagedError")
    freeze("stealth-damaged.png", stealth_damaged(whole["stealth"]), "DamagedError")
    full = stego(medium, Upload(random_file.data[:1500], "noise.bin"), "robust")
    freeze("robust-damaged.jpg", edited(full, np.s_[:70]), "DamagedError")
    with patch("higan.methods.neural.networks.identity", lambda model: bytes(8)):
        freeze("neural-unknown-model.png", stego(small, secret, "neural"), "NewerVersionError")
    for method, module in {
        "neural": "neural.header",
        "stealth": "stealth.message",
        "robust": "robust.header",
    }.items():
        version = f"higan.methods.{module}.FORMAT_VERSION"
        with patch(version, 15), patch("higan.methods.base.FORMAT_VERSION", 15):
            freeze(
                f"{method}-newer.png",
                stego(medium if method == "robust" else small, secret[:8, :8], method),
                "NewerVersionError",
            )
    (FOLDER / "cases.json").write_text(json.dumps(cases, indent=1) + "\n")


if __name__ == "__main__":
    main()
