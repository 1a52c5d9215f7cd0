"""Table 3: train detectors against each hider, and score them on other photos (docs/steganalysis.md).

    python benchmarks/security.py PHOTOS TEST_PHOTOS HIDER... [--detectors xunet ...] [--seeds 0 1 2]

A hider is a method, a control or a run. Stegos are made once for all its detectors, and finished work is
kept in --runs, so the command resumes. After changing a hider, delete its folder there.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from higan.api.choices import needs_passphrase
from higan.errors import CapacityError
from higan.lab.embedders import Embedder
from higan.lab.evaluation import Settings, evaluate
from higan.lab.photos import random_crop, standard_photo
from higan.lab.recipe import load_recipe
from higan.lab.report import tables, write_report
from higan.lab.run import train
from higan.pictures import find_pictures

# The paper's networks are slow and their traces plain, so a few small stegos are enough.
FEW_STEGOS, SMALL_SIDE = 320, 128


def make_stegos(hider, photos, folder):
    """Returns their side."""
    paths, side = find_pictures([photos]), 256
    if hider.model and not needs_passphrase(hider.model):
        paths, side = paths[:: max(len(paths) // FEW_STEGOS, 1)], SMALL_SIDE
    for number, pair in enumerate(zip(paths, paths[1:] + paths[:1], strict=True)):
        files = [folder / role / f"{number:05}.png" for role in ("covers", "stegos")]
        if not files[1].exists():
            random = np.random.default_rng(number)
            cover, secret = (random_crop(standard_photo(path), side, random).copy() for path in pair)
            try:
                stego = hider.hide(cover, secret)
            except CapacityError as error:
                print(f"skipped {pair[0]}: {error}")
                continue
            for file, pixels in zip(files, (cover, stego), strict=True):
                file.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(hider.sent(pixels).pixels).save(file, compress_level=1)
    return side


def print_gap(first, second):
    """Each is [detectors, pairs, 2] of logits, on the same photos. The interval resamples the photos."""
    right = [(np.array(logits) > 0) == [False, True] for logits in (first, second)]
    gaps = right[0].mean((0, 2)) - right[1].mean((0, 2))
    draws = np.random.default_rng(0).choice(gaps, (10_000, len(gaps))).mean(1)
    low, high = np.percentile(draws, [2.5, 97.5])
    print(f"Mean accuracy {right[0].mean():.1%} against {right[1].mean():.1%}: {low:+.1%} to {high:+.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("test_photos", type=Path)
    parser.add_argument("hiders", nargs="+")
    parser.add_argument("--detectors", nargs="+", default=["xunet", "colournet"], help="recipes to train")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--also", nargs="+", default=[], help="finished detectors to score as well")
    parser.add_argument("--runs", type=Path, default=Path("runs/security"))
    parser.add_argument("--no-score", action="store_true", help="only train")
    parser.add_argument("--paired", action="store_true", help="compare two hiders, photo by photo")
    options = parser.parse_args()
    if len({Path(name).name for name in options.hiders}) < len(options.hiders):
        parser.error("each hider needs a name of its own")
    if options.paired and (len(options.hiders) != 2 or options.no_score):
        parser.error("--paired scores two hiders")

    logits = []
    for hider in map(Embedder, options.hiders):
        label = Path(hider.name).name
        folder, detectors = options.runs / label, []
        side = make_stegos(hider, options.photos, folder)
        for name in options.detectors:
            for seed in options.seeds:
                run = folder / f"{name}-on-{label}-{seed}"
                if not (run / "model").exists():
                    recipe = load_recipe(name, {"seed": seed, "size": side})
                    train(folder / "covers", run, recipe, against=folder / "stegos")
                detectors.append(str(run))
        if not options.no_score:
            detectors = list(dict.fromkeys(detectors + options.also))
            results = evaluate(options.test_photos, [hider], detectors, Settings())
            write_report(results, folder, force=True)
            print(*(table.as_markdown() for table in tables(results)), sep="\n\n", flush=True)
            logits.append(list(results[0].logits.values()))
    if options.paired:
        print_gap(*logits)


if __name__ == "__main__":
    main()
