"""How often the shipped detector flags unseen photos and their stegos (docs/steganalysis.md).

python benchmarks/detector.py PHOTOS...
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import higan
from higan.lab.embedders import Embedder
from higan.pictures import Picture, find_pictures, read_picture
from higan.pictures.channel import Channel

LARGEST_STEGO = 1024  # the middle of a larger photo stands for it


def resized(pixels, resample):
    return np.asarray(Image.fromarray(pixels).resize((256, 256), resample))


def stego(name, pixels):
    top, left = (max(side - LARGEST_STEGO, 0) // 2 for side in pixels.shape[:2])
    cover = np.ascontiguousarray(pixels[top : top + LARGEST_STEGO, left : left + LARGEST_STEGO])
    return Embedder(name).hide(Picture(cover), Picture(cover[::-1, ::-1].copy()))[1]


def flags(pixels):
    photos = {
        "Untouched": pixels,
        "256 px, bilinear": resized(pixels, Image.Resampling.BILINEAR),
        "256 px, Lanczos": resized(pixels, Image.Resampling.LANCZOS),
        "JPEG q85": Channel("JPEG", 85).apply(Picture(pixels)),
        "LSB": stego("lsb", pixels),
        "`neural`": stego("neural", pixels),
    }
    return {name: higan.detect(photo).flagged for name, photo in photos.items()}


def main():
    for number, folder in enumerate(map(Path, sys.argv[1:])):
        rows = [flags(read_picture(path).flattened().pixels) for path in find_pictures([folder])]
        if number == 0:
            print("| Photos | " + " | ".join(rows[0]) + " |\n" + "| --- " * (len(rows[0]) + 1) + "|")
        counts = (str(sum(row[name] for row in rows)) for name in rows[0])
        print(f"| {len(rows)} {folder.name} | " + " | ".join(counts) + " |", flush=True)


if __name__ == "__main__":
    main()
