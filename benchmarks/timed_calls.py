"""The calls that speed.py times, each in a fresh process, on files in the working directory.

Each imports only what it needs, so that the process's time and memory are its own.
"""

import base64
import json
import os
import sys
import time
from pathlib import Path

PASSPHRASE = "benchmark"
PEER_BITS_A_PIXEL = 0.45  # what `stealth` gives a picture


def best(call):
    """Seconds. A quick call is repeated, which also leaves its warm-up out."""
    times = []
    while len(times) < 5 and sum(times) < 2:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def prepare(photos, width, height):
    """The two largest photos at this size: scaled down, or mirrored outwards, but never scaled up."""
    import numpy as np
    from PIL import Image, ImageOps

    width, height = int(width), int(height)
    paths = sorted(Path(photos).glob("*.jpg"), key=lambda path: path.stat().st_size, reverse=True)
    for name, path in zip(("cover", "secret"), paths, strict=False):
        pixels = np.asarray(Image.open(path).convert("RGB"))
        margins = (0, max(0, height - pixels.shape[0])), (0, max(0, width - pixels.shape[1])), (0, 0)
        ImageOps.fit(Image.fromarray(np.pad(pixels, margins, "symmetric")), (width, height)).save(
            f"{name}.jpg", quality=92
        )
    Image.open("cover.jpg").save("cover.bmp")
    Path("payload.bin").write_bytes(os.urandom(int(width * height * PEER_BITS_A_PIXEL / 8)))


def start():
    import numpy  # noqa: F401
    import onnxruntime  # noqa: F401
    import PIL.Image  # noqa: F401
    import typer  # noqa: F401

    from higan.envelope.credentials import Passphrase
    from higan.envelope.sealing import Scheme

    Passphrase(PASSPHRASE).sealer(Scheme("floor", 1))


def pillow():
    from PIL import Image

    def open_and_save():
        Image.open("secret.jpg").load()
        Image.open("cover.jpg").save("floor.png")

    return best(open_and_save), None


def library(method, stego):
    import higan

    def hide():
        higan.hide("cover.jpg", "secret.jpg", passphrase=PASSPHRASE, method=method).save(stego, force=True)

    return best(hide), best(lambda: higan.reveal(stego, passphrase=PASSPHRASE).save("found.png", force=True))


def detect():
    import higan

    return None, best(lambda: higan.detect("cover.jpg"))


def posted(address, call, files, **fields):
    import httpx

    client = httpx.Client(base_url=address, timeout=600, trust_env=False)
    uploads = {field: (name, Path(name).read_bytes()) for field, name in files.items()}
    return best(lambda: client.post(f"/api/{call}", files=uploads, data=fields).raise_for_status())


def http(method, stego, address):
    pair = {"cover": "cover.jpg", "secret": "secret.jpg"}
    return (
        posted(address, "hide", pair, passphrase=PASSPHRASE, method=method, format=stego[-3:]),
        posted(address, "reveal", {"stego": stego}, passphrase=PASSPHRASE),
    )


def http_detect(address):
    return None, posted(address, "detect", {"picture": "cover.jpg"})


def lab(photos):
    """Pairs a second, on pieces of the photos."""
    from PIL import Image

    from higan.lab.batches import Batches
    from higan.lab.embedders import Embedder
    from higan.lab.evaluation import Settings, evaluate
    from higan.lab.networks import build
    from higan.lab.photos import split_photos
    from higan.lab.recipe import load_recipe
    from higan.lab.trainer import Trainer, start_engine

    pieces, rates = Path("pieces"), {}
    pieces.mkdir()
    for number, path in enumerate(sorted(Path(photos).glob("*.jpg"))[:2]):
        photo = Image.open(path).resize((2000, 1500))
        for left in range(0, 2000, 500):
            for top in range(0, 1500, 375):
                photo.crop((left, top, left + 500, top + 375)).save(pieces / f"{number}-{left}-{top}.jpg")
    for name in ("neural", "stealth", "robust"):
        started = time.perf_counter()
        (result,) = evaluate(pieces, [Embedder(name)], [], Settings())
        rates[f"`evaluate --method {name}`"] = len(result.rows) / (time.perf_counter() - started)
    for name, changes in {"keyed": {}, "higan-game": {}, "higan": {"batch": 1}}.items():
        recipe = load_recipe(
            name, changes, {"steps": 3 if changes else 10, "minutes": 0, "validation_pairs": 1}
        )
        batches, run = Batches(pieces, split_photos(pieces, 0), recipe), Path(name)
        run.mkdir()
        trainer = Trainer(build(recipe.network, recipe.options), recipe, batches, run, start_engine())
        trainer.fit(lambda message: None)
        work = f"`train --recipe {name}`, {recipe.crop or recipe.size} px"
        rates[work] = recipe.steps * recipe.batch / trainer.progress.wall_seconds
    return rates


def paper():
    import numpy as np
    import torch
    from PIL import Image

    from higan.lab.networks import Higan
    from higan.lab.networks.base import from_pixels

    torch.set_grad_enabled(False)
    network = Higan().eval().to(memory_format=torch.channels_last)
    cover, secret = (
        from_pixels(torch.tensor(np.array(Image.open(f"{n}.jpg")))[None]) for n in ("cover", "secret")
    )
    return best(lambda: network.encode(cover, secret)), best(lambda: network.decode(cover))


def stegano():
    from stegano import lsb

    message = base64.b64encode(Path("payload.bin").read_bytes()).decode()
    return best(lambda: lsb.hide("cover.jpg", message).save("peer.png")), best(lambda: lsb.reveal("peer.png"))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
