"""An evaluation as tables, as a CSV file, and as one self-contained page with the paper's figures."""

import base64
import csv
import io
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from higan.files import check_output, make_folder, write_file
from higan.lab import charts
from higan.lab.results import Result
from higan.pictures import Picture, encode_picture
from higan.pictures.metrics import amplified_residual

PAGE_FILE, CSV_FILE = "report.html", "pairs.csv"
RESIDUAL_GAINS = (5, 10, 20)
SIGNED = (
    "Public signatures are left out: {} bears that of `{}`, by which `higan detect` finds it for certain."
)

# Heading: metric, format.
QUALITY = {
    "Stego dB": ("stego_psnr", ".2f"),
    "Stego SSIM": ("stego_ssim", ".3f"),
    "Secret dB": ("secret_psnr", ".2f"),
    "Secret SSIM": ("secret_ssim", ".3f"),
    "Refused": ("refused", ".0%"),
    "Decoded": ("decoded", ".0%"),
    "Residual correlation": ("residual_correlation", ".3f"),
}
DETAILS = {
    "Stego luma dB": ("stego_luma_psnr", ".2f"),
    "Secret luma dB": ("secret_luma_psnr", ".2f"),
    "Stego MS-SSIM": ("stego_ms_ssim", ".4f"),
    "Secret MS-SSIM": ("secret_ms_ssim", ".4f"),
    "Stego RMSE": ("stego_rmse", ".2f"),
    "Stego MAE": ("stego_mae", ".2f"),
    "Secret RMSE": ("secret_rmse", ".2f"),
    "Secret MAE": ("secret_mae", ".2f"),
    "Hide s": ("hide_seconds", ".3f"),
    "Reveal s": ("reveal_seconds", ".3f"),
}


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str = ""

    def as_markdown(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.headings, *self.rows, strict=True)]
        lines = [self.headings, ["-" * width for width in widths], *self.rows]
        text = ("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
        return "\n".join([self.title, "", *text, "", self.note]).rstrip()


# As Fu et al. (2020) print it.
PUBLISHED = Table(
    "The paper's own Table 2, on its ImageNet photos",
    ["Hider", *list(QUALITY)[:4]],
    [
        ["Deep Steganography", "28.41", "0.92", "28.06", "0.92"],
        ["Duan", "36.71", "0.95", "36.97", "0.96"],
        ["HIGAN", "30.95", "0.94", "29.67", "0.94"],
    ],
)


def tables(results: list[Result]) -> list[Table]:
    def means(title: str, columns: dict[str, tuple[str, str]]) -> Table:
        rows = [
            [result.label, *(format(mean[n], spec) if n in mean else "–" for n, spec in columns.values())]
            for result, mean in zip(results, map(Result.means, results), strict=True)
        ]
        return Table(title, ["Hider", *columns], rows)

    quality = means(f"Quality (Table 2), the mean of {len(results[0].rows)} pairs", QUALITY)
    detection = [
        [
            *(result.label, detector, f"{verdicts.stegos_flagged:.0%}", f"{verdicts.covers_flagged:.0%}"),
            *verdicts.with_intervals(),
        ]
        for result in results
        for detector, verdicts in result.verdicts.items()
    ]
    headings = ["Hider", "Detector", "Stegos flagged", "Covers flagged", "Accuracy", "AUC"]
    signed = " ".join(SIGNED.format(result.label, result.signature) for result in results if result.signature)
    security = (
        [Table("Detection (Table 3), with 95% intervals", headings, detection, signed)] if detection else []
    )
    details = means("Luma, MS-SSIM, pixel error in 8-bit levels, and time", DETAILS)
    conditions = [[name.capitalize(), _in_words(value)] for name, value in results[0].conditions.items()]
    return [quality, details, *security, Table("Conditions", ["Condition", "Value"], conditions)]


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name.replace('_', ' ')} {part}" for name, part in value.items() if part)
    return "–" if value is None else str(value)


def check_report(folder: Path, *, force: bool) -> None:
    make_folder(folder)
    for name in (PAGE_FILE, CSV_FILE):
        check_output(folder / name, force=force)


def write_report(results: list[Result], folder: Path, *, force: bool) -> Path:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("higan.lab", "."), autoescape=True)
    first, *others = tables(results)
    curves = charts.learning_curves(results)
    page = environment.get_template("report.html").render(
        tables=[first, PUBLISHED, *others],
        grids={result.label: _grid(result) for result in results},
        histograms=_embedded(charts.error_histograms(results)),
        curves=curves and _embedded(curves),
    )
    write_file(folder / CSV_FILE, _csv(results), force=force)
    write_file(folder / PAGE_FILE, page.encode(), force=force)
    return folder / PAGE_FILE


def _grid(result: Result) -> dict[str, str]:
    """Rows of Figs. 3–6, by caption."""
    trials, rows = result.examples, {}
    for role in (
        ("cover", "stego", "secret", "revealed")
        if any("revealed" in t for t in trials)
        else ("cover", "stego")
    ):
        rows[role.capitalize()] = [trial.get(role, 0 * trial["cover"]) for trial in trials]
    for gain in RESIDUAL_GAINS:
        rows[f"Residual ×{gain}"] = [amplified_residual(t["cover"], t["stego"], gain) for t in trials]
    strips = {name: Picture(np.hstack(row)) for name, row in rows.items() if row}
    return {name: _embedded(encode_picture(strip, "PNG")) for name, strip in strips.items()}


def _embedded(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _csv(results: list[Result]) -> bytes:
    def inert(value: object) -> object:
        """A spreadsheet would run a file name that looks like a formula."""
        return f"./{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value

    rows = [{"hider": result.label} | row for result in results for row in result.rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows({name: inert(value) for name, value in row.items()} for row in rows)
    return text.getvalue().encode(errors="replace")
