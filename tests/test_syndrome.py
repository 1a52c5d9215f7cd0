import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from higan.coding import syndrome


def make(seed, blocks, length, count, levels=range(1, 255)):
    random = np.random.default_rng(seed)
    values = random.choice(np.array(levels, np.uint8), (blocks, length))
    costs = random.lognormal(0, 1, values.shape).astype(np.float32)
    return values, costs, random.integers(0, 2, (blocks, count), np.uint8)


def embed(values, costs, bits, leans=None):
    high_bits = syndrome.best_split(values, costs, bits.shape[1], leans)
    written = syndrome.embed(values, costs, bits, high_bits, leans)
    assert (syndrome.extract(written, bits.shape[1], high_bits) == bits).all()
    return written.astype(int) - values


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(1, 4), st.integers(1, 300), st.floats(0, 1), st.floats(0, 1), st.integers(0, 99))
def test_any_block_and_split_round_trips(blocks, length, high_share, low_share, seed):
    high_bits, low_bits = round(high_share * length), round(low_share * length)
    values, costs, bits = make(seed, blocks, length, high_bits + low_bits, [0, 1, 2, 127, 128, 254, 255])
    written = syndrome.embed(values, costs, bits, high_bits)
    assert (syndrome.extract(written, bits.shape[1], high_bits) == bits).all()
    assert np.abs(written.astype(int) - values).max() <= (3 if high_bits else 1)


@pytest.mark.parametrize(("length", "rate"), [(65536, 0.1), (32768, 0.45), (20000, 0.45), (8192, 1.0)])
def test_payload_is_within_15_percent_of_the_bound(length, rate):
    values, costs, bits = make(0, 2, length, int(rate * length))
    steps = embed(values, costs, bits)
    assert np.abs(steps).max() == 1
    # The ideal code that carries 1 / 0.85 of the payload must cost more.
    low, high = 0.0, 100.0
    for _ in range(25):
        steepness = (low + high) / 2
        odds = 2 * np.exp(-steepness * costs)
        ideal_cost = (costs * odds / (1 + odds)).mean()
        ideal_rate = (steepness * ideal_cost + np.log1p(odds).mean()) / np.log(2)
        low, high = (steepness, high) if ideal_rate > rate / 0.85 else (low, steepness)
    assert (costs * np.abs(steps)).mean() < ideal_cost


@pytest.mark.parametrize("layers", [1, 2])
def test_a_step_does_not_depend_on_parity(layers):
    values, costs, bits = make(1, 4, 16384, 7000)
    steps = (
        embed(values, costs, bits) if layers == 2 else syndrome.embed(values, costs, bits, 0) - 1.0 * values
    )
    for parity in (0, 1):
        taken = steps[(values % 2 == parity) & (steps != 0)]
        assert abs(taken.mean()) < 0.08


@pytest.mark.parametrize("layers", [1, 2])
def test_steps_follow_their_leans_whatever_the_parity(layers):
    values, costs, bits = make(4, 4, 16384, 7000)
    leans = np.random.default_rng(5).choice(np.float32([-0.5, 0.5]), values.shape)
    if layers == 2:
        steps = embed(values, costs, bits, leans)
    else:
        steps = syndrome.embed(values, costs, bits, 0, leans) - 1.0 * values
    for parity in (0, 1):
        taken = (steps * np.sign(leans))[(values % 2 == parity) & (steps != 0)]
        assert taken.mean() == pytest.approx(np.tanh(0.5), abs=0.08)


def test_dear_samples_are_left_alone():
    values, costs, bits = make(2, 2, 8192, 1500)
    dear = np.random.default_rng(3).random(values.shape) < 0.3
    costs[dear] = 1000
    assert not embed(values, costs, bits)[dear].any()


def test_saturated_samples_carry_a_full_bit():
    values, costs, bits = make(3, 2, 1000, 1000, [0, 255])
    assert np.abs(embed(values, costs, bits)).max() == 1
