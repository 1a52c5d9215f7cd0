import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from higan.coding import polar


def freeze(n, count):
    mask = np.zeros(n, bool)
    mask[polar.reliability_order(n)[:count]] = True
    return mask


def test_transform_is_the_kronecker_power_and_its_own_inverse():
    matrix = np.ones((1, 1), int)
    for _ in range(5):
        matrix = np.kron([[1, 0], [1, 1]], matrix)
    bits = np.random.default_rng(0).integers(0, 2, (7, 32), np.uint8)
    assert (polar.transform(bits) == bits @ matrix % 2).all()
    assert (polar.transform(polar.transform(bits)) == bits).all()


def test_reliability_order_is_frozen():
    assert polar.reliability_order(16).tolist() == [0, 1, 2, 4, 8, 3, 5, 6, 9, 10, 12, 7, 11, 13, 14, 15]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 7), st.integers(1, 5), st.floats(0, 1), st.integers(0, 99))
def test_decoding_meets_any_frozen_bits(levels, blocks, share, seed):
    random = np.random.default_rng(seed)
    mask = random.random(1 << levels) < share
    wanted = random.integers(0, 2, (blocks, mask.sum()), np.uint8)
    llrs = random.normal(size=(blocks, len(mask))).astype(np.float32)
    assert (polar.transform(polar.decode(llrs, mask, wanted))[:, mask] == wanted).all()


@pytest.mark.parametrize("frozen", [0, 1, 7, 8])
def test_shortcuts_find_the_likeliest_codeword(frozen):
    mask = freeze(8, frozen)
    words = np.array(list(itertools.product([0, 1], repeat=8)), np.uint8)
    words = words[~polar.transform(words)[:, mask].any(axis=1)]
    llrs = np.random.default_rng(1).normal(size=(50, 8)).astype(np.float32)
    assert (polar.decode(llrs, mask) == words[(llrs @ words.T).argmin(axis=1)]).all()


def test_half_rate_code_corrects_noise():
    random = np.random.default_rng(2)
    mask = freeze(1024, 512)
    sent = polar.transform(random.integers(0, 2, (40, 1024), np.uint8) * ~mask)
    received = (1 - 2.0 * sent + random.normal(0, 0.65, sent.shape)).astype(np.float32)
    assert ((received < 0) != sent).mean() > 0.05
    assert (polar.decode(received, mask) == sent).all()
