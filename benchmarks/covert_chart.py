"""Plot detection against bytes, from what covert_jpeg.py measured.

python benchmarks/covert_chart.py FIGURES.csv CHART.png
"""

import csv
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

LINES = {
    "stealth": ("higan", "o-"),
    "juniward": ("plain J-UNIWARD, from HStego's rule up", "o-"),
    "steghide": ("steghide", "s"),
    "outguess": ("OutGuess", "x"),
}


def main():
    with Path(sys.argv[1]).open() as file:
        rows = [
            row for row in csv.DictReader(file) if (row["covers"], row["detector"]) == ("one-table", "DCTR")
        ]
    rows.sort(key=lambda row: int(row["median_bytes"]))
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for hider, (label, style) in LINES.items():
        line = [row for row in rows if row["hider"].replace("control", "juniward").startswith(hider)]
        sizes, middle, low, high = (
            [float(row[name]) for row in line] for name in ("median_bytes", "accuracy", "low", "high")
        )
        (drawn,) = axes.plot(sizes, middle, style, label=label)
        axes.vlines(sizes, low, high, drawn.get_color(), alpha=0.4)
    (default,) = (row for row in rows if row["hider"] == "stealth")
    place = int(default["median_bytes"]), float(default["accuracy"])
    axes.annotate("the quiet limit", place, (10, -6), textcoords="offset points")
    axes.axhline(0.5, color="grey", linestyle=":", label="chance")
    axes.set(xscale="log", xlabel="Bytes in the median photo", ylabel="A retrained detector's accuracy")
    axes.set_xticks(
        ticks := [5_000, 10_000, 20_000, 50_000, 100_000], [f"{tick // 1000} kB" for tick in ticks]
    )
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(alpha=0.3)
    axes.legend(loc="center left")
    figure.savefig(sys.argv[2], dpi=110)


if __name__ == "__main__":
    main()
