from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from skimage import data

from higan.lab.features import dctr, juniward, ridge
from higan.pictures.dct import BASIS, to_levels
from higan.pictures.jpeg import Jpeg


def luma_of(pixels):
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=85)
    return Jpeg(file.getvalue()).components[0], np.asarray(Image.open(file))


def test_levels_are_the_decoders():
    luma, decoded = luma_of(data.brick()[:64, :96])
    assert np.abs(to_levels(luma.coefficients * luma.table[:, None, None]) + 128 - decoded).max() < 1


def test_dctr_follows_its_definition():
    plane = np.random.default_rng(0).normal(0, 4, (40, 48)).astype(np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(plane[:-1, :-1], (8, 8))
    bins = np.abs(np.einsum("yxij,i,j->yx", windows, BASIS[2], BASIS[5]) / 2).round().clip(0, 4).astype(int)
    merged = np.concatenate([bins[down::8, 4::8].ravel() for down in (3, 5)])
    expected = np.bincount(merged, minlength=5) / len(merged)
    assert dctr.dctr(plane, 2).reshape(8, 8, 5, 5, 5)[2, 5, 3, 4] == pytest.approx(expected)


def test_juniward_changes_texture_by_single_steps():
    pixels = data.grass()[:128, :128].copy()
    pixels[:, 64:] = 100
    luma, _ = luma_of(pixels)
    steps = juniward.embed(luma.coefficients, luma.table) - luma.coefficients
    assert set(np.unique(steps)) == {-1, 0, 1} and not steps[..., 10:].any()
    assert 3 < juniward.CONTROL_RATE * np.count_nonzero(luma.coefficients[1:]) / np.count_nonzero(steps) < 8


@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0.35, 0.65), (1, 0.95, 1)])
def test_held_out_scores_find_a_shift_and_only_a_shift(shift, low, high):
    covers, stegos = np.random.default_rng(0).normal(size=(2, 256, 50)).astype(np.float32)
    stegos += shift
    scores = ridge.held_out_scores(covers, stegos, np.arange(256) // 4)
    assert low <= ridge.accuracy(scores[1])[0] <= high
    weights, bias = ridge.fit(covers, stegos)
    assert np.mean(stegos @ weights + bias > 0) > low
