"""Table 3: train detectors against each hider, and score them on other photos (docs/steganalysis.md).

    python benchmarks/security.py PHOTOS TEST_PHOTOS HIDER... [--detectors xunet ...] [--seeds 0 1 2]

A hider is a method, a control or a run. Stegos are made once for all its detectors, and finished work is
kept in --runs, so the command resumes. After changing a hider, delete its folder there.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

from higan.api.choices import needs_passphrase
from higan.errors import CapacityError
from higan.lab.batches import random_crop
from higan.lab.embedders import Embedder
from higan.lab.evaluation import Settings, evaluate
from higan.lab.photos import standard_photo
from higan.lab.recipe import load_recipe
from higan.lab.report import tables, write_report
from higan.lab.run import train
from higan.pictures import Picture, find_pictures

# The paper's networks are slow and their traces plain, so a few small stegos are enough.
FEW_STEGOS, SMALL_SIDE = 320, 128


def make_stegos(embedder, photos, folder):
    """Returns their side."""
    paths, side = find_pictures([photos]), 256
    if embedder.model and not needs_passphrase(embedder.model):
        paths, side = paths[:: max(len(paths) // FEW_STEGOS, 1)], SMALL_SIDE
    for number, pair in enumerate(zip(paths, paths[1:] + paths[:1], strict=True)):
        files = [folder / role / f"{number:05}.png" for role in ("covers", "stegos")]
        if not files[1].exists():
            random = np.random.default_rng(number)
            cover, secret = (Picture(random_crop(standard_photo(path), side, random).copy()) for path in pair)
            try:
                received = embedder.received(*embedder.hide(cover, secret))
            except CapacityError as error:
                print(f"skipped {pair[0]}: {error}")
                continue
            for file, picture in zip(files, received, strict=True):
                file.parent.mkdir(parents=True, exist_ok=True)
                picture.to_image().save(file, compress_level=1)
    return side


def trained_detectors(embedder, photos, runs, recipes, settings):
    """A run for each recipe under each of the settings."""
    label = Path(embedder.name).name
    folder, detectors = runs / label, []
    side = make_stegos(embedder, photos, folder)
    for name, changes in itertools.product(recipes, settings):
        recipe = load_recipe(name, changes, {"size": side})
        run = folder / f"{name}-on-{label}-{recipe.seed}"
        if not (run / "model").exists():
            train(folder / "covers", run, recipe, against=folder / "stegos")
        detectors.append(str(run))
    return detectors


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
    parser.add_argument("--rate", type=float, help="as in `higan evaluate`")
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
    for name in options.hiders:
        embedder, seeds = Embedder(name, options.rate), [{"seed": seed} for seed in options.seeds]
        detectors = trained_detectors(embedder, options.photos, options.runs, options.detectors, seeds)
        if not options.no_score:
            detectors = list(dict.fromkeys(detectors + options.also))
            results = evaluate(options.test_photos, [embedder], detectors, Settings())
            write_report(results, options.runs / Path(name).name, force=True)
            print(*(table.as_markdown() for table in tables(results)), sep="\n\n", flush=True)
            logits.append(list(results[0].logits.values()))
    if options.paired:
        print_gap(*logits)


if __name__ == "__main__":
    main()
