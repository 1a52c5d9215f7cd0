"""What `robust` holds, how much it shows, and what it survives.

Usage: python benchmarks/robust.py PHOTOS [--trials 100] [--long-side 1600] [--only REGEX]
"""

import argparse
import math
import re
import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from robust_edits import WORDS, chain, crop_centre, crop_half, screenshot, then, trim

import higan
from higan.envelope.credentials import RawKey
from higan.envelope.payload import FILE_OVERHEAD, File
from higan.errors import NothingFoundError
from higan.methods import load_method
from higan.methods.base import Options
from higan.methods.robust.luma import cells
from higan.methods.robust.tiled import body, grids, writer
from higan.pictures import Picture, Upload, find_pictures, read_picture, to_srgb
from higan.pictures.channel import Channel
from higan.pictures.metrics import psnr

KEY, ROBUST = bytes(32), load_method("robust")
AS_SAVED = Channel(quality=98)  # as `hide` writes a JPEG of this size
Q75 = chain(Channel(quality=75))
HARSHEST = {
    "JPEG q30": chain(Channel(quality=30)),
    "WebP q75": chain(Channel("WEBP", 75)),
    "800 px q80": chain(Channel("JPEG", 80, 800)),
    "1080 px q70, then q50": chain(Channel("JPEG", 70, 1080), Channel(quality=50)),
}
MILDER = {
    "JPEG q70": chain(Channel(quality=70)),
    "JPEG q50": chain(Channel(quality=50)),
    "1280 px q80": chain(Channel("JPEG", 80, 1280)),
    "1080 px q70": chain(Channel("JPEG", 70, 1080)),
    "1280 px q80, then 1080 px q70": chain(Channel("JPEG", 80, 1280), Channel("JPEG", 70, 1080)),
}
FRAMES = {"screenshot": screenshot, "trimmed by up to 1%, then q75": then(trim, Q75)}
CROPS = {
    "cropped to half, then q75": then(crop_half, Q75),
    "cropped to 1:1 or 4:5 at 1080 px, then q75": then(crop_centre, Q75),
}
TO_640 = {"640 px q75": chain(Channel("JPEG", 75, 640))}


def stegos(cover, random, size=None):
    """Ever new stegos before JPEG, with their payloads: a file of so many bytes, or the largest."""
    carrier = ROBUST.prepare(cover, Options("BMP"))
    while True:
        file = File(random.bytes(size or carrier.file_bytes(carrier.max_bytes)))
        yield read_picture(Upload(carrier.write(file.pack(0), RawKey(KEY)).data, "stego")), file


def small_stegos(cover, random):
    return stegos(scaled_to(cover, random.integers(800, 1081)), random, 250)


def format_1_stegos(cover, random):
    """Full, at version 1.0.0's code rate. That moved each coefficient 87% of the way, and this all of it."""
    grid = grids.whole_grids(cover.size)[0]
    grid = replace(grid, profile=replace(grid.profile, code_rate=0.66))
    while True:
        file = File(random.bytes(body.room(grid) - FILE_OVERHEAD))
        yield Picture(writer.write(cover.pixels, grid, RawKey(KEY), file.pack(0))), file


PAYLOADS = {
    "full": (stegos, MILDER | HARSHEST | FRAMES),
    "250 bytes": (partial(stegos, size=250), CROPS | HARSHEST | {"screenshot": screenshot}),
    "250 bytes in 800 to 1080 px": (small_stegos, TO_640),
    "format 1": (format_1_stegos, FRAMES),
}


def scaled_to(picture, long_side):
    return picture.resized(tuple(round(side * long_side / max(picture.size)) for side in picture.size))


def smooth_change(cover, stego):
    """The RMS change of luma in 32×32 blocks that deviate by under 3 levels; NaN if there are none."""
    before, after = (cells(picture.pixels @ [0.299, 0.587, 0.114], 32) for picture in (cover, stego))
    changes = (after - before)[before.std(axis=2) < 3]
    return np.sqrt(np.mean(changes**2)) if changes.size else np.nan


def outcome(stego, file):
    """As `reveal` finds, but without trying the other methods first."""
    for read in (ROBUST.reveal, ROBUST.reveal_edited):
        try:
            return "exact" if read(stego, RawKey(KEY), Options()).secret == file else "WRONG"
        except higan.HiganError as error:
            failure = type(error).__name__
    return failure


def survival(name, covers, arguments):
    """Each trial has a stego of its own, with a fresh secret and salt."""
    make, edits = PAYLOADS[name]
    edits = {edit: edits[edit] for edit in edits if re.search(arguments.only, f"{name}: {edit}")}
    random, figures, outcomes = np.random.default_rng(1), defaultdict(list), defaultdict(Counter)
    shares = np.array_split(range(arguments.trials if edits else 0), len(covers))
    for cover, trials in zip(covers, shares, strict=True):
        for trial, (lossless, file) in zip(trials, make(cover, random), strict=False):
            stego = AS_SAVED.apply(lossless)
            if trial == trials[0] and stego.size == cover.size:
                figures["bytes"].append(len(file.data))
                figures["dB before JPEG"].append(psnr(cover.pixels, lossless.pixels))
                figures["dB of the JPEG"].append(psnr(cover.pixels, stego.pixels))
                figures["dB of the cover's JPEG"].append(psnr(cover.pixels, AS_SAVED.apply(cover).pixels))
                figures["RMS in the JPEG's smooth areas"].append(smooth_change(cover, stego))
            for edit in edits:
                outcomes[edit][result := outcome(edits[edit](stego, random), file)] += 1
                if result != "exact":
                    print(f"{name}: {edit}: trial {trial}, {len(file.data)} bytes: {result}", flush=True)
    for figure, values in figures.items():
        spread = ", ".join(f"{value:.2f}" for value in np.nanpercentile(values, [0, 10, 50, 90, 100]))
        print(f"{name}: {figure} (least, 10%, median, 90%, most): {spread}")
    for edit, counts in outcomes.items():
        tally = ", ".join(f"{count} {kind}" for kind, count in counts.most_common())
        print(f"{name}: {edit:44} {tally}", flush=True)


def text_page():
    page, random = Image.new("RGB", (1280, 720), "white"), np.random.default_rng(1)
    lines = (" ".join(random.choice(WORDS, 26)) for _ in range(32))
    ImageDraw.Draw(page).multiline_text((20, 20), "\n".join(lines), "black", font_size=16)
    cover, file = Picture(np.asarray(page)), File(random.bytes(100))
    stego = higan.hide(cover, file, key=KEY, method="robust", format="jpeg").stego
    tint = np.ptp(stego.pixels, axis=2).max()
    print(f"page: {psnr(cover.pixels, stego.pixels):.1f} dB, and the channels differ by {tint} at most")
    for name, edit in (MILDER | HARSHEST | FRAMES | CROPS).items():
        print(f"page: {name:44} {outcome(edit(stego, random), file)}")


def finds_something(photo):
    try:
        return bool(higan.reveal(photo, passphrase="any"))
    except higan.HiganError as error:
        return type(error) is not NothingFoundError


def innocence(paths):
    """On whole camera files, in seconds of processor time."""
    seconds, alarms = defaultdict(list), Counter()
    checks = {"signature": ROBUST.has_signature, "reveal": finds_something}
    for path, name in product(paths, checks):
        photo, start = read_picture(path, lazy=True), time.process_time()
        alarms[name] += checks[name](photo)
        if 10e6 <= math.prod(photo.size) <= 16e6:
            seconds[name].append(time.process_time() - start)
    for name in checks:
        print(f"innocent: {name}: {alarms[name]} false alarms")
        if values := seconds[name]:
            print(
                f"  {len(values)} of 10 to 16 MP: median {np.median(values):.2f} s, most {max(values):.2f} s"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of camera photos")
    parser.add_argument("--trials", type=int, default=100, help="for each row, spread over the photos")
    parser.add_argument("--long-side", type=int, default=1600)
    parser.add_argument("--only", default="", help="the rows whose names match this")
    arguments = parser.parse_args()

    paths = find_pictures([arguments.photos])
    covers = [scaled_to(to_srgb(read_picture(path)).flattened(), arguments.long_side) for path in paths]
    for name in PAYLOADS:
        survival(name, covers, arguments)
    if re.search(arguments.only, "page"):
        text_page()
    if re.search(arguments.only, "innocent"):
        innocence(paths)


if __name__ == "__main__":
    main()
