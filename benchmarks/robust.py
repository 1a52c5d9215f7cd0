"""How often a full `robust` stego survives real encoders and resamplers.

Usage: python benchmarks/robust.py PHOTOS [--trials 102] [--long-side 1600]
"""

import argparse
import io
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import higan
from higan.envelope.payload import File
from higan.errors import HiganError
from higan.pictures import Picture, encode_picture, find_pictures, read_picture, to_srgb
from higan.pictures.channel import Channel
from higan.pictures.metrics import psnr

TREATMENTS = {
    "JPEG q70": [Channel(quality=70)],
    "JPEG q50": [Channel(quality=50)],
    "WebP q75": [Channel("WEBP", 75)],
    "1280 px q80": [Channel(quality=80, long_side=1280)],
    "1080 px q70": [Channel(quality=70, long_side=1080)],
    "1280 px q80, then 1080 px q70": [
        Channel(quality=80, long_side=1280),
        Channel(quality=70, long_side=1080),
    ],
    "JPEG q30": [Channel(quality=30)],
    "1080 px q70, then q50": [Channel(quality=70, long_side=1080), Channel(quality=50)],
    "800 px q80": [Channel(quality=80, long_side=800)],
}
RESAMPLERS = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS]


def random_cover(photo: Image.Image, long_side: int, random: np.random.Generator) -> Picture:
    """A crop between 3:2 and 4:3 that lies as the photo does, scaled down and never up."""
    shape = np.array([long_side, random.integers(round(long_side * 2 / 3), long_side * 3 // 4)])
    size = shape if photo.width >= photo.height else shape[::-1]
    crop = size * random.uniform(1, min(photo.size / size))
    corner = random.uniform(0, 1, 2) * (photo.size - crop)
    box = (*corner, *(corner + crop))
    return Picture(np.asarray(photo.resize(tuple(size.tolist()), Image.Resampling.LANCZOS, box)))


def outcome(stego: Picture, file: File, key: bytes) -> str:
    try:
        return "exact" if higan.reveal(stego, key=key).secret == file else "WRONG"
    except HiganError as error:
        return type(error).__name__


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photos larger than the covers")
    parser.add_argument("--trials", type=int, default=102)
    parser.add_argument("--long-side", type=int, default=1600)
    arguments = parser.parse_args()

    random = np.random.default_rng(1)
    key = random.bytes(32)
    paths = find_pictures([arguments.photos])
    outcomes: dict[str, Counter[str]] = {name: Counter() for name in TREATMENTS}
    sizes, psnrs = [], []
    for path, trials in zip(paths, np.array_split(range(arguments.trials), len(paths)), strict=True):
        photo = to_srgb(read_picture(path)).flattened().to_image()
        for trial in trials:
            cover = random_cover(photo, arguments.long_side, random)
            file = File(random.bytes(higan.capacity(cover)["robust"].file_bytes))
            stego = higan.hide(cover, file, key=key, method="robust").stego
            sizes.append(len(file.data))
            psnrs.append(psnr(cover.pixels, stego.pixels))
            saved = read_picture(Image.open(io.BytesIO(encode_picture(stego, "JPEG"))))
            for name, chain in TREATMENTS.items():
                received = saved
                for channel in chain:
                    varied = replace(channel, resample=RESAMPLERS[trial % 3], progressive=bool(trial % 2))
                    received = varied.apply(received)
                outcomes[name][outcome(received, file, key)] += 1

    print(f"{len(sizes)} stegos of {min(sizes):,} to {max(sizes):,} bytes")
    print(f"stego PSNR before JPEG: mean {np.mean(psnrs):.1f} dB, least {min(psnrs):.1f} dB")
    for name, counts in outcomes.items():
        print(f"{name:32}", ", ".join(f"{count} {kind}" for kind, count in counts.most_common()))


if __name__ == "__main__":
    main()
