"""The report's charts, as PNG files."""

import io

from matplotlib.figure import Figure

from higan.lab.results import Result

ROLES = ("stego", "secret")
MAX_ERROR = 32  # levels


def error_histograms(results: list[Result]) -> bytes:
    """Fig. 7."""
    figure = _pair_of_axes("Absolute error, in 8-bit levels", "Share of samples")
    for axes, role in zip(figure.axes, ROLES, strict=True):
        for place, result in enumerate(results):
            if role in result.errors:
                shares = result.errors[role] / result.errors[role].sum()
                axes.plot(shares[: MAX_ERROR + 1], ".-", color=f"C{place}", label=_as_text(result.label))
    return _png(figure)


def learning_curves(results: list[Result]) -> bytes | None:
    """From the models' cards, through all the stages of each."""
    figure = _pair_of_axes("Training, in CPU minutes", "Validation PSNR, dB")
    for place, result in enumerate(results):
        minutes, rows, earlier = [], [], 0
        for stage in result.model.card["stages"] if result.model else ():
            minutes += [earlier + row["cpu_minutes"] for row in stage["history"]]
            rows += stage["history"]
            earlier = minutes[-1]
        for axes, role in zip(figure.axes, ROLES, strict=True):
            if rows and (name := f"validation/{role}_psnr") in rows[0]:
                curve = [row[name] for row in rows]
                axes.plot(minutes, curve, ".-", color=f"C{place}", label=_as_text(result.label))
    return _png(figure) if figure.axes[0].lines else None


def _pair_of_axes(across: str, up: str) -> Figure:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for axes, role in zip(figure.subplots(1, 2), ROLES, strict=True):
        axes.set(title=role.capitalize(), xlabel=across, ylabel=up)
        axes.grid(alpha=0.3)
    return figure


def _as_text(label: str) -> str:
    return label.replace("$", r"\$")  # else Matplotlib reads mathematics


def _png(figure: Figure) -> bytes:
    if figure.axes[0].lines:
        figure.axes[0].legend()
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=110)
    return file.getvalue()
