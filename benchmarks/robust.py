"""What `robust` holds, how much it shows, and what it survives.

Usage: python benchmarks/robust.py PHOTOS [--trials 100] [--long-side 1600] [--only WORD]
"""

import argparse
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from robust_edits import WORDS, chain, crop_centre, crop_half, screenshot, then, trim, turn

import higan
from higan.envelope.payload import File
from higan.methods import load_method
from higan.methods.base import Options
from higan.methods.robust.luma import cells
from higan.pictures import Picture, find_pictures, read_picture, to_srgb
from higan.pictures.channel import Channel
from higan.pictures.metrics import psnr

KEY = bytes(32)
Q75 = chain(Channel(quality=75))
CHAINS = {
    "JPEG q70": chain(Channel(quality=70)),
    "JPEG q50": chain(Channel(quality=50)),
    "JPEG q30": chain(Channel(quality=30)),
    "WebP q75": chain(Channel("WEBP", 75)),
    "1280 px q80": chain(Channel("JPEG", 80, 1280)),
    "1080 px q70": chain(Channel("JPEG", 70, 1080)),
    "800 px q80": chain(Channel("JPEG", 80, 800)),
    "1280 px q80, then 1080 px q70": chain(Channel("JPEG", 80, 1280), Channel("JPEG", 70, 1080)),
    "1080 px q70, then q50": chain(Channel("JPEG", 70, 1080), Channel(quality=50)),
    "screenshot": screenshot,
    "trimmed by up to 1%, then q75": then(trim, Q75),
    "turned or mirrored, then q75": then(turn, Q75),
}
CROPS = {
    "cropped to half, then q75": then(crop_half, Q75),
    "cropped to 1:1 or 4:5 at 1080 px, then q75": then(crop_centre, Q75),
    "cropped to half, turned, then 800 px q75": then(crop_half, turn, chain(Channel("JPEG", 75, 800))),
    "640 px q75": chain(Channel("JPEG", 75, 640)),
}
PAYLOADS = {"full": (None, CHAINS), "250 bytes": (250, CHAINS | CROPS)}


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


def survival(name, covers, arguments):
    size, edits = PAYLOADS[name]
    edits = {edit: edits[edit] for edit in edits if arguments.only in f"{name}: {edit}"}
    random, figures, outcomes = np.random.default_rng(1), defaultdict(list), defaultdict(Counter)
    for cover, trials in zip(covers, np.array_split(range(arguments.trials), len(covers)), strict=True):
        if not (edits and trials.size):
            continue
        file = File(random.bytes(size or load_method("robust").capacity(cover, Options()).file_bytes))
        stego = higan.hide(cover, file, key=KEY, method="robust", format="jpeg").stego
        figures["bytes"].append(len(file.data))
        figures["dB of the JPEG"].append(psnr(cover.pixels, stego.pixels))
        figures["dB if that JPEG held nothing"].append(
            psnr(cover.pixels, Channel(quality=98).apply(cover).pixels)
        )
        figures["RMS in smooth areas"].append(smooth_change(cover, stego))
        for edit in [*edits] * trials.size:
            outcomes[edit][outcome(edits[edit](stego, random), file)] += 1
    for figure, values in figures.items():
        spread = ", ".join(f"{value:.2f}" for value in np.nanpercentile(values, [0, 10, 50, 90, 100]))
        print(f"{name}: {figure} (least, 10%, median, 90%, most): {spread}")
    for edit, counts in outcomes.items():
        print(
            f"{name}: {edit:44}",
            ", ".join(f"{count} {kind}" for kind, count in counts.most_common()),
            flush=True,
        )


def text_page():
    page, random = Image.new("RGB", (1280, 720), "white"), np.random.default_rng(1)
    lines = (" ".join(random.choice(WORDS, 26)) for _ in range(32))
    ImageDraw.Draw(page).multiline_text((20, 20), "\n".join(lines), "black", font_size=16)
    cover, file = Picture(np.asarray(page)), File(random.bytes(100))
    stego = higan.hide(cover, file, key=KEY, method="robust", format="jpeg").stego
    tint = np.ptp(stego.pixels, axis=2).max()
    print(f"page: {psnr(cover.pixels, stego.pixels):.1f} dB, and the channels differ by {tint} at most")
    print("page:", Counter(outcome(edit(stego, random), file) for edit in (CHAINS | CROPS).values()))


def innocence(paths):
    """On whole camera files, in seconds of processor time."""
    seconds, alarms = defaultdict(list), Counter()
    for path in paths:
        photo, start = read_picture(path), time.process_time()
        alarms["signature"] += load_method("robust").has_signature(photo)
        middle = time.process_time()
        alarms["reveal"] += outcome(photo, None) != "NothingFoundError"
        if photo.pixels.size >= 3 * 12e6:
            seconds["signature"].append(middle - start)
            seconds["reveal"].append(time.process_time() - middle)
    for name, values in seconds.items():
        print(f"innocent: {name}: {alarms[name]} false alarms; from 12 MP up, {np.median(values):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of camera photos")
    parser.add_argument("--trials", type=int, default=100, help="for each row, spread over the photos")
    parser.add_argument("--long-side", type=int, default=1600)
    parser.add_argument("--only", default="", help="the rows whose names hold this")
    arguments = parser.parse_args()

    paths, covers = find_pictures([arguments.photos]), []
    for path in paths:
        photo = to_srgb(read_picture(path)).flattened()
        covers.append(
            photo.resized(tuple(round(side * arguments.long_side / max(photo.size)) for side in photo.size))
        )
    for name in PAYLOADS:
        survival(name, covers, arguments)
    if arguments.only in "page":
        text_page()
    if arguments.only in "innocent":
        innocence(paths)


if __name__ == "__main__":
    main()
