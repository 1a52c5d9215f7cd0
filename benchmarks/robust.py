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
from robust_edits import WORDS, chain, crop_centre, crop_half, screenshot, then, trim, turn

import higan
from higan.envelope.credentials import RawKey
from higan.envelope.payload import FILE_OVERHEAD, File
from higan.methods import load_method
from higan.methods.base import Options
from higan.methods.robust.luma import cells
from higan.methods.robust.tiled import body, grids, writer
from higan.pictures import Picture, find_pictures, read_picture, to_srgb
from higan.pictures.channel import Channel
from higan.pictures.metrics import psnr

KEY = bytes(32)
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
TURNS = {"turned or mirrored, then q75": then(turn, Q75)}
CROPS = {
    "cropped to half, then q75": then(crop_half, Q75),
    "cropped to 1:1 or 4:5 at 1080 px, then q75": then(crop_centre, Q75),
}
TO_640 = {"640 px q75": chain(Channel("JPEG", 75, 640))}


def hidden(cover, random, size=None):
    """The stego before JPEG, and its secret: so many bytes, or all that the cover holds."""
    file = File(random.bytes(size or load_method("robust").capacity(cover, Options()).file_bytes))
    return higan.hide(cover, file, key=KEY, method="robust", format="bmp").stego, file


def hidden_in_a_small_cover(cover, random):
    return hidden(scaled_to(cover, random.integers(800, 1081)), random, 250)


def hidden_as_by_version_1(cover, random):
    """Full, at that version's code rate. It moved each coefficient 87% of the way, and this all of it."""
    grid = grids.whole_grids(cover.size)[0]
    grid = replace(grid, profile=replace(grid.profile, code_rate=0.66))
    file = File(random.bytes(body.room(grid) - FILE_OVERHEAD))
    return Picture(writer.write(cover.pixels, grid, RawKey(KEY), file.pack(0))), file


PAYLOADS = {
    "full": (hidden, MILDER | HARSHEST | FRAMES | TURNS),
    "250 bytes": (partial(hidden, size=250), HARSHEST | CROPS | {"screenshot": screenshot}),
    "250 bytes in 800 to 1080 px": (hidden_in_a_small_cover, TO_640),
    "format 1": (hidden_as_by_version_1, FRAMES),
}


def scaled_to(picture, long_side):
    return picture.resized(tuple(round(side * long_side / max(picture.size)) for side in picture.size))


def smooth_change(cover, stego):
    """The RMS change of luma in 32×32 blocks that deviate by under 3 levels; NaN if there are none."""
    before, after = (cells(picture.pixels @ [0.299, 0.587, 0.114], 32) for picture in (cover, stego))
    changes = (after - before)[before.std(axis=2) < 3]
    return np.sqrt(np.mean(changes**2)) if changes.size else np.nan


def outcome(stego, file):
    try:
        return "exact" if higan.reveal(stego, key=KEY).secret == file else "WRONG"
    except higan.HiganError as error:
        return type(error).__name__


def survival(name, photos, arguments):
    """Each trial has a stego of its own. The photos take turns, and lie another way in each round."""
    hide, edits = PAYLOADS[name]
    edits = {edit: edits[edit] for edit in edits if re.search(arguments.only, f"{name}: {edit}")}
    random, figures, outcomes = np.random.default_rng(1), defaultdict(list), defaultdict(Counter)
    for trial in range(arguments.trials if edits else 0):
        lap, number = divmod(trial, len(photos))
        cover = Picture(np.ascontiguousarray(photos[number].turned(1 + lap % 4).pixels))
        lossless, file = hide(cover, random)
        stego = AS_SAVED.apply(lossless)
        if lap == 0 and stego.size == cover.size:
            figures["bytes"].append(len(file.data))
            figures["dB before JPEG"].append(psnr(cover.pixels, lossless.pixels))
            figures["dB of the JPEG"].append(psnr(cover.pixels, stego.pixels))
            figures["dB if that JPEG held nothing"].append(psnr(cover.pixels, AS_SAVED.apply(cover).pixels))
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


def innocence(paths):
    """On whole camera files, in seconds of processor time."""
    seconds, alarms = defaultdict(list), Counter()
    checks = {
        "signature": load_method("robust").has_signature,
        "reveal": lambda photo: outcome(photo, None) != "NothingFoundError",
    }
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
    photos = [scaled_to(to_srgb(read_picture(path)).flattened(), arguments.long_side) for path in paths]
    for name in PAYLOADS:
        survival(name, photos, arguments)
    if re.search(arguments.only, "page"):
        text_page()
    if re.search(arguments.only, "innocent"):
        innocence(paths)


if __name__ == "__main__":
    main()
