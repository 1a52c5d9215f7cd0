"""Does the adversarial term buy security? Equal forks of one warm-up, each judged (docs/paper.md).

    python benchmarks/adversarial.py PHOTOS TEST_PHOTOS CHART.png [--steps 20 --pairs 4]

It takes hours of CPU; --steps tries the chain. Finished work is kept in --runs, so the command resumes.
"""

import argparse
import json
from pathlib import Path

from higan.lab.embedders import Embedder  # first, so that Matplotlib leaves no cache
from higan.lab.evaluation import Settings, evaluate
from higan.lab.recipe import load_recipe
from higan.lab.report import Table
from higan.lab.run import train
from higan.models import load_model

# isort: split
from matplotlib.figure import Figure
from security import trained_detectors

GAMMAS = (1, 16, 64)  # the paper's, and two heavier
DISCRIMINATORS = {"table-1": False, "per-channel": True}
FORKS = [("table-1", 0), *((name, gamma) for name in DISCRIMINATORS for gamma in GAMMAS)]
COLUMNS = {
    "Adversarial share of the loss": ".0%",
    "Stego dB": ".2f",
    "Secret dB": ".2f",
    "Its own discriminator's accuracy": ".0%",
    "Flagged by Xu-Net, trained on Deep Steganography": ".0%",
    "Flagged by SRNet, likewise": ".0%",
    "A fresh ColourNet's accuracy": ".1%",
}


def trained(options, name, recipe, settings=None, init=None):
    run = options.runs / name
    train(options.photos, run, load_recipe(recipe, settings or {}, options.length), init=init)
    return run


def measured(options, fork, transferred):
    """The values of `COLUMNS`."""
    if not (file := fork / "measured.json").exists():
        embedder = Embedder(str(fork))
        fresh = trained_detectors(
            embedder, options.photos, options.runs / "detectors", ["colournet"], [options.length]
        )
        (result,) = evaluate(
            options.test_photos, [embedder], transferred + fresh, Settings(max_pairs=options.pairs)
        )
        stage, means = load_model(fork, "plain").card["stages"][-1], result.means()
        last, (*old, new) = stage["history"][-1], result.verdicts.values()
        share = stage["recipe"]["gamma"] * last.get("train/adversarial_loss", 0) / last["train/loss"]
        flagged = [verdicts.stegos_flagged for verdicts in old]
        qualities, own = (means["stego_psnr"], means["secret_psnr"]), last["train/discriminator_accuracy"]
        file.write_text(json.dumps([share, *qualities, own, *flagged, new.accuracy]))
    return json.loads(file.read_text())


def plot(rows, chart):
    figure = Figure(figsize=(11, 6), layout="constrained")
    for axes, (place, column) in zip(figure.subplots(2, 3).flat, list(enumerate(COLUMNS))[1:], strict=True):
        for name in DISCRIMINATORS:
            forks = [FORKS[0], *((name, gamma) for gamma in GAMMAS)]
            axes.plot(
                [str(gamma) for _, gamma in forks], [rows[fork][place] for fork in forks], "o-", label=name
            )
        axes.set_title(column, fontsize=10)
        axes.set_xlabel("γ")
        if COLUMNS[column].endswith("%"):
            axes.set_ylim(-0.03, 1.03)
            axes.yaxis.set_major_formatter("{x:.0%}")
        axes.grid(alpha=0.3)
    figure.axes[0].legend(title="Discriminator")
    figure.savefig(chart, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("photos", "test_photos", "chart"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs/adversarial"))
    parser.add_argument("--steps", type=int, help="for every run, in place of its recipe's length")
    parser.add_argument("--pairs", type=int, help="score only so many")
    options = parser.parse_args()
    options.length = {"steps": options.steps} if options.steps else {}

    baluja = Embedder(str(trained(options, "baluja", "baluja-cpu")))
    transferred = trained_detectors(
        baluja, options.photos, options.runs / "detectors", ["xunet", "srnet"], [options.length]
    )
    warm_up, rows = trained(options, "warm-up", "higan-cpu-warm-up"), {}
    for name, gamma in FORKS:
        settings = {"gamma": gamma, "per_channel_discriminator": DISCRIMINATORS[name]}
        fork = trained(options, f"{name}-gamma-{gamma}", "higan-fork", settings, init=warm_up)
        rows[name, gamma] = measured(options, fork, transferred)
    plot(rows, options.chart)
    cells = [[name, str(gamma), *map(format, row, COLUMNS.values())] for (name, gamma), row in rows.items()]
    print(Table("The adversarial term", ["Discriminator", "γ", *COLUMNS], cells).as_markdown())


if __name__ == "__main__":
    main()
