"""Plot what speed.py measured, and print the ratios of docs/benchmarks.md.

python benchmarks/speed_chart.py TIMES.csv CHART.png
"""

import csv
import math
import sys
from pathlib import Path

from matplotlib.figure import Figure

LINES = {
    "file in a JPEG": ("command", "C0", "-"),
    "picture in a JPEG": ("command", "C1", "-"),
    "picture in a PNG": ("command", "C2", "-"),
    "robust": ("command", "C3", "-"),
    "neural": ("command", "C4", "-"),
    "steghide": ("command", "C0", ":"),
    "outguess": ("command", "C0", "--"),
    "stegano": ("library", "C2", ":"),
}
SMALL, ONE, TWELVE, LARGE = "512x512", "1024x1024", "4032x3024", "8064x6048"
FLOOR = "floor", "imports and one key"
# Each is a row over another.
RATIOS = {
    "File in a 12 MP JPEG, over steghide": ((TWELVE, "file in a JPEG"), (TWELVE, "steghide")),
    "The same, over OutGuess": ((TWELVE, "file in a JPEG"), (TWELVE, "outguess")),
    **{
        f"{what} of {size}, over Stegano (library)": ((size, what, "library"), (size, "stegano", "library"))
        for what in ("file in a PNG", "picture in a PNG")
        for size in (ONE, TWELVE, LARGE)
    },
    "Picture in a 512×512 JPEG, over imports and one key": ((SMALL, "picture in a JPEG"), (SMALL, *FLOOR)),
    "The same in a PNG": ((SMALL, "picture in a PNG"), (SMALL, *FLOOR)),
    "File in a 12 MP PNG, over Pillow's open and save": (
        (TWELVE, "file in a PNG"),
        (TWELVE, "floor", "Pillow: open and save a PNG"),
    ),
    "`neural` at 1 MP, over the paper's networks (library)": (
        (ONE, "neural", "library"),
        (ONE, "paper", "PyTorch"),
    ),
    "An ordinary 12 MP JPEG, over a stego": ((TWELVE, "ordinary JPEG"), (TWELVE, "file in a JPEG")),
    **{
        f"48 MP over 12: {what}": ((LARGE, what), (TWELVE, what))
        for what in ("file in a PNG", *list(LINES)[:5])
    },
    "40 covers over 4": ((ONE, "file across 40 covers"), (ONE, "file across 4 covers")),
}
COLUMNS = "hide_seconds", "reveal_seconds", "peak_megabytes"


def main():
    with Path(sys.argv[1]).open() as file:
        rows = {(row["size"], row["what"], row["through"]): row for row in csv.DictReader(file)}
    print("| Ratio | Hide | Reveal | Memory |\n| --- | --- | --- | --- |")
    for title, keys in RATIOS.items():
        over, under = (rows.get((*key, "command")[:3], {}) for key in keys)
        cells = (
            f"{float(over[name]) / float(under[name]):.2g}×" if over.get(name) and under.get(name) else ""
            for name in COLUMNS
        )
        print("|", " | ".join([title, *cells]), "|")

    figure = Figure(figsize=(10, 4.2), layout="constrained")
    for axes, column in zip(figure.subplots(1, 2, sharey=True), COLUMNS, strict=False):
        for what, (through, colour, style) in LINES.items():
            line = [row for key, row in rows.items() if key[1:] == (what, through)]
            megapixels = [math.prod(map(int, row["size"].split("x"))) / 1e6 for row in line]
            axes.loglog(
                megapixels, [float(row[column]) for row in line], style, marker=".", color=colour, label=what
            )
        axes.set(title=column.split("_")[0].capitalize(), xlabel="Megapixels")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Seconds")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    figure.savefig(sys.argv[2], dpi=100)


if __name__ == "__main__":
    main()
