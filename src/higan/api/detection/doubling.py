"""steghide, OutGuess and JSteg: they turn a coefficient of 1 into 2, even where a photo has no twos.

Restoring the whole file's histogram, as the first two do, does not mend that.
"""

import numpy as np

from higan.api.detection.histograms import MAX_VALUE, Counts

QUIET = 0.03  # ones for each zero, at most
CHOSEN_SHARE = 1 / 3  # of the quiet ones
MAX_SHARE = 0.15  # over what steghide can hold; a second compression can double nearly every one


def doubled_shares(counts: Counts) -> tuple[float, float]:
    """The least share of ones that became twos: of both signs (steghide), and of −1 alone (OutGuess).

    `counts` stacks the components' histograms.
    """
    (least_positive, most_positive), (least_negative, _) = (_bounds(counts, sign) for sign in (1, -1))
    both, negative = min(least_positive, least_negative), least_negative - 2 * most_positive
    return max(both, 0) * (both < MAX_SHARE), max(negative, 0)


def _bounds(counts: Counts, sign: int) -> tuple[float, float]:
    halves = np.moveaxis(counts[..., MAX_VALUE::sign][..., :4], 2, 0).reshape(2, -1, 4)
    # One half of the rows chooses the cells with the fewest twos, and the other counts, free of that bias.
    purest = [counted[_purest(choosing)] for choosing, counted in (halves, halves[::-1])]
    _, ones, twos, threes = np.concatenate(purest).sum(0).tolist()
    natural = (ones * threes) ** 0.5  # a photo's own tail has threes to go with its twos
    return (twos - natural - 3 * twos**0.5) / (ones + 30), (twos + 1) / (ones + 1)


def _purest(cells: Counts) -> Counts:
    zeros, ones, twos, threes = cells.T
    quiet = np.flatnonzero((ones > 0) & (ones < QUIET * zeros))
    order = quiet[np.argsort((twos + 3 * threes + 1)[quiet] / ones[quiet], kind="stable")]
    return order[np.cumsum(ones[order]) - ones[order] <= CHOSEN_SHARE * ones[order].sum()]
