"""nsF5 and F5: they shrink coefficients at random, so that busy blocks have too many zeros.

Cameras round in many ways, and some make as many zeros. So each frequency's counts are explained by every
known way of rounding, with and without shrinkage, and the better explanation wins.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from higan.api.detection.histograms import MAX_VALUE, Counts

Reals = NDArray[np.float64]

SIZES = np.arange(4)  # the magnitudes that are fitted
SIGNS = np.where(SIZES, 1, 2)  # zero is counted as both +0 and −0
RATES: Reals = np.linspace(0, 0.1, 21)  # of non-zero coefficients that shrink; 0.2 bits on each take 0.031
CLEAN_RATE, STEGO_RATE, MAX_RATE = 0.011, 0.019, 0.089  # over the last, it is an encoder's dead zone
# The precision of an encoder's DCT in levels, which way it breaks a tie, and how common it is.
ENCODERS = np.array(
    [(1 / 256, 1, 0.35), (1 / 8, 1, 0.15), (1 / 8, -1, 0.03), (1, 1, 0.2), (1, -1, 0.04), (1, 0, 0.02)]
)
# The bins of encoders that round so as to save bytes: mozjpeg shuns 2 and 4, and FFmpeg has a dead zone.
THRIFTY = np.array(
    [[zero, 1, 1 - shun, 1 + shun, 1] for zero in (1, 1.08, 1.16, 1.25, 1.4) for shun in (0.05, 0.1, 0.16)]
    + [[1.25, 1, 1, 1, 1]] * 5
)
MIN_COUNT = 30  # in a bin
MISFIT = 1e-3  # the likelihood of a frequency that nothing explains, as an earlier compression leaves many
BIAS = 0.016  # of the calibration: its deviation in each bin, and in the curvature


def shrinkage_evidence(counts: Counts, calibrated: Counts, table: NDArray[np.int32]) -> float:
    """The log odds that a component was shrunk; 0 where that cannot be told."""
    rows = [
        _likelihoods(seen, expected, float(step))
        for seen, expected, step in zip(_busy(counts), _busy(calibrated), table[1:].clip(1), strict=True)
        if min(seen.mean(), expected.min()) >= MIN_COUNT
    ]
    if not rows:
        return 0.0
    logs = np.log(np.array(rows) + MISFIT).sum(0) + np.log([*ENCODERS[:, 2], 0.2, 0.2])  # [rate, encoder]
    if RATES[logs.max(axis=1).argmax()] > MAX_RATE:
        return 0.0
    by_rate = np.logaddexp.reduce(logs, axis=1)
    return max(float(by_rate[RATES > STEGO_RATE].max() - by_rate[RATES < CLEAN_RATE].max()), 0.0)


def _busy(counts: Counts) -> Reals:
    """[frequency, magnitude] at the highest activity, where a photo's own histogram is smooth at zero."""
    values = counts[:, :, -1].sum(1, dtype=np.float64)
    return (values[:, MAX_VALUE:] + values[:, MAX_VALUE::-1])[:, : len(SIZES) + 1]


def _likelihoods(seen: Reals, expected: Reals, step: float) -> Reals:
    """[rate, encoder]: `ENCODERS`, then one with a scaled DCT, then a thrifty one."""
    seen = seen[:-1] + 0.5
    # The histogram's height is free, and its curvature nearly known.
    covariance = (
        np.diag(SIGNS / seen + SIGNS / expected[:-1] + BIAS**2) + 100 + np.outer(*[BIAS * SIZES**2] * 2)
    )

    def fits(widths: Reals, rates: Reals = RATES) -> Reals:
        before, rates = widths * expected, rates[:, None, None]
        after = before[:, :-1] * (1 - rates * (SIZES > 0)) + rates * SIGNS * before[:, 1:]
        errors = np.log(seen / after)
        return np.exp(-(errors @ np.linalg.inv(covariance) * errors).sum(-1) / 2)

    plain = fits(np.array([_widths(precision / step, tie) for precision, tie, _ in ENCODERS]))
    # A scaled DCT (Arai, Agui and Nakajima) has another precision at each frequency.
    scaled = fits(_any_widths()).mean(1, keepdims=True)
    thrifty = fits(THRIFTY, np.zeros(1)).mean() * (RATES == 0)[:, None]
    return np.hstack([0.7 * plain + 0.3 * scaled, 0.4 * plain[:, :1] + 0.6 * scaled, thrifty])


@cache
def _widths(spacing: float, tie: float = 1) -> Reals:
    """How many multiples of `spacing` round to each magnitude. Ties go out (1), in (−1) or to even (0)."""
    values = np.arange(-int(1 / spacing) - 1, int(7 / spacing)) * spacing
    sizes = np.rint(np.abs(values) + tie * 1e-6).astype(int)
    widths = np.bincount(sizes[(values >= 0) | (sizes == 0)])[: len(SIZES) + 1]
    return widths / widths.mean()


@cache
def _any_widths() -> Reals:
    return np.unique([_widths(spacing) for spacing in np.arange(0.22, 1, 0.003)], axis=0)
