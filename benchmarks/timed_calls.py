"""The calls that speed.py times, each in a fresh process, on files in the working directory.

Each imports only what it needs, so that the process's time and memory are its own.
"""

import base64
import json
import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

from timed_jobs import FAILURES, JOBS, PARTS, PASSPHRASE


def best(call):
    """Seconds. A quick call is repeated, which also leaves its warm-up out."""
    times = []
    while len(times) < 4 and sum(times) < 1:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def remove(path):
    shutil.rmtree(path) if Path(path).is_dir() else Path(path).unlink(missing_ok=True)


def prepare(photos, width, height):
    """The two largest photos at this size, with their own tables: scaled down, or mirrored outwards."""
    import numpy as np
    from PIL import Image, ImageOps
    from PIL.JpegImagePlugin import get_sampling

    import higan

    width, height = int(width), int(height)
    paths = sorted(Path(photos).glob("*.jpg"), key=lambda path: path.stat().st_size, reverse=True)
    for name, path in zip(("secret", "cover"), reversed(paths[:2]), strict=True):
        pixels = np.asarray(photo := Image.open(path))
        margins = (0, max(0, height - pixels.shape[0])), (0, max(0, width - pixels.shape[1])), (0, 0)
        image = ImageOps.fit(Image.fromarray(np.pad(pixels, margins, "symmetric")), (width, height))
        image.save(f"{name}.jpg", qtables=photo.quantization, subsampling=get_sampling(photo))
    image.save("cover.png", compress_level=1)

    in_jpeg, in_png = (
        higan.capacity("cover.jpg", format=kind)["stealth"].quiet_bytes for kind in ("jpg", "png")
    )
    Path("small.bin").write_bytes(os.urandom(min(10_000, in_jpeg // 8)))  # what the peers hold too
    Path("full.bin").write_bytes(os.urandom(in_png))
    Path("message.txt").write_text("Meet at noon, by the old bridge.")
    Path("folder").mkdir()
    for number in range(min(20, in_jpeg // 300 + 1)):
        Path("folder", f"{number}.txt").write_text(os.urandom(60).hex())
    Path("public.txt").write_text((identity := higan.keygen()).recipient)
    identity.save("key.txt")
    for count, job in zip((4, 40), PARTS.values(), strict=True):
        Path(job.cover).mkdir()
        Path(job.secret).write_bytes(os.urandom(count * in_jpeg))
        for number in range(count):
            Path(job.cover, f"{number}.jpg").hardlink_to("cover.jpg")


def start():
    import click  # noqa: F401
    import numpy  # noqa: F401
    import onnxruntime  # noqa: F401
    import PIL.Image  # noqa: F401

    from higan.envelope.credentials import Passphrase
    from higan.envelope.sealing import Scheme

    Passphrase(PASSPHRASE).sealer(Scheme("floor", 1))


def pillow():
    from PIL import Image

    return best(lambda: Image.open("cover.jpg").save("floor.png")), None


def _locks(job):
    """For hiding, and for revealing."""
    if job.to_key:
        return {"recipient": Path("public.txt").read_text()}, {"identity": Path("key.txt").read_text()}
    return ({"passphrase": PASSPHRASE},) * 2


def _options(job):
    return job.options | ({"format": job.stego[-3:]} if "." in job.stego else {})


def library(name):
    import higan

    if name == "detect":
        return None, best(lambda: higan.detect("cover.jpg"))
    if name in FAILURES:

        def fail():
            with suppress(higan.NothingFoundError):
                higan.reveal(FAILURES[name][0], passphrase=FAILURES[name][1])

        return None, best(fail)
    job = (JOBS | PARTS)[name]
    lock, key = _locks(job)
    secret = higan.Text(Path(job.secret).read_text()) if job.secret == "message.txt" else job.secret

    def reveal():
        remove("found.png")
        higan.reveal(job.stego, **key).save("found.png")

    return best(
        lambda: higan.hide(job.cover, secret, **lock, **_options(job)).save(job.stego, force=True)
    ), best(reveal)


def http(name, address):
    import httpx

    client = httpx.Client(base_url=address, timeout=600, trust_env=False)

    def posted(call, files, fields, status=200):
        uploads = [
            (field, (str(file), file.read_bytes()))
            for field, path in files.items()
            for file in sorted(Path(path).glob("*")) or [Path(path)]
        ]

        def post():
            response = client.post(f"/api/{call}", files=uploads, data=fields)
            assert response.status_code == status, response.text

        return best(post)

    if name == "detect":
        return None, posted("detect", {"picture": "cover.jpg"}, {})
    if name in FAILURES:
        return None, posted("reveal", {"stego": FAILURES[name][0]}, {"passphrase": FAILURES[name][1]}, 422)
    job = (JOBS | PARTS)[name]
    lock, key = _locks(job)
    files, fields = {"cover": job.cover, "secret": job.secret}, lock | _options(job)
    if job.secret == "message.txt":
        fields["text"] = Path(files.pop("secret")).read_text()
    opening = ({"stego": job.stego, "identity": "key.txt"}, {}) if job.to_key else ({"stego": job.stego}, key)
    return posted("hide", files, fields), posted("reveal", *opening)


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

    message = base64.b64encode(Path("full.bin").read_bytes()).decode()
    return best(lambda: lsb.hide("cover.jpg", message).save("peer.png")), best(lambda: lsb.reveal("peer.png"))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
