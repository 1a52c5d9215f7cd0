"""Plain J-UNIWARD (Holub, Fridrich and Denemark 2014): the control that a JPEG detector must catch."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from higan.pictures.dct import BASIS, to_levels
from higan.work.arrays import Floats

# Daubechies' wavelet with eight vanishing moments.
_HIGH = np.array([
    -0.0544158422, 0.3128715909, -0.6756307363, 0.5853546837, 0.0158291053, -0.2840155430, -0.0004724846,
    0.1287474266, 0.0173693010, -0.0440882539, -0.0139810279, 0.0087460940, 0.0048703530, -0.0003917404,
    -0.0006754494, -0.0001174768,
], np.float32)  # fmt: skip
_LOW = _HIGH[::-1] * np.array([1, -1] * 8, np.float32)
_SIGMA = 2**-6
CONTROL_RATE = 0.4  # bits a non-zero AC coefficient


def costs(coefficients: NDArray[np.int16], table: Floats) -> Floats:
    """Of a step either way, for coefficients[64, rows, columns] under table[64]."""
    steps = table.astype(np.float32)[:, None, None]
    levels = np.pad(to_levels(coefficients * steps).round().clip(-128, 127), 15, "symmetric")
    total = np.zeros(coefficients.shape, np.float32)
    for down, across in ((_LOW, _HIGH), (_HIGH, _LOW), (_HIGH, _HIGH)):
        weights = np.reciprocal(
            np.abs(_filtered(_filtered(levels, down).T.copy(), across)) + _SIGMA
        )  # [x, y]
        spread = _spread(_spread(weights, across).transpose(2, 1, 0).copy(), down)  # [row, u, v, column]
        total += spread.transpose(1, 2, 0, 3).reshape(total.shape)
    return total * steps


def embed(
    coefficients: NDArray[np.int16], table: Floats, rate: float = CONTROL_RATE, seed: Generator | None = None
) -> NDArray[np.int16]:
    """The stego's coefficients, simulated at the entropy bound."""
    step_costs = costs(coefficients, table)
    sample = step_costs.ravel()[:: step_costs.size // 2**16 | 1]
    wanted = rate * np.count_nonzero(coefficients[1:]) / coefficients.size

    def chances(values: Floats, log_lambda: float) -> Floats:
        return 1 / (2 + np.exp(np.minimum(values * np.float32(2**log_lambda), 50)))

    log_lambda = 0.0
    for halving in range(16):
        each = chances(sample, log_lambda)
        bits = -np.mean(2 * each * np.log2(each) + (1 - 2 * each) * np.log2(1 - 2 * each))
        log_lambda += np.sign(bits - wanted) * 8 / 2**halving
    each, draws = (
        chances(step_costs, log_lambda),
        np.random.default_rng(seed).random(step_costs.shape, np.float32),
    )
    return coefficients + (draws < each) - (draws > 1 - each)


def _filtered(plane: Floats, taps: Floats) -> Floats:
    """Correlated down the first axis, which loses 15 rows."""
    return sliding_window_view(plane, len(taps), axis=0) @ taps


def _spread(weights: Floats, taps: Floats) -> Floats:
    """[blocks, frequency, ...]: the weights of the 23 residuals that a step moves, by how far it does."""
    impacts = np.abs([np.correlate(wave, taps, "full") for wave in BASIS])
    windows = sliding_window_view(weights.reshape(len(weights), -1), 23, axis=0)[::8]
    return (impacts @ windows.transpose(0, 2, 1)).reshape(len(windows), 8, *weights.shape[1:])
