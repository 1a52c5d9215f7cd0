import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from higan.coding.correction import protect, recover


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.binary(min_size=1, max_size=200), st.integers(0, 5000))
def test_any_length_round_trips(message, spare_bits):
    bits = protect(message, 8 * len(message) + spare_bits)
    assert bits.size == 8 * len(message) + spare_bits
    assert recover(1 - 2 * bits.astype(np.float32), len(message)) == message


@pytest.mark.parametrize(
    ("length", "rate", "noise"), [(1024, 0.4, 0.7), (33_000, 0.66, 0.62), (60_000, 0.1, 1.6)]
)
def test_corrects_gaussian_noise(length, rate, noise):
    random = np.random.default_rng(length)
    message = random.bytes(int(length * rate / 8))
    bits = protect(message, length)
    llrs = random.normal(1 - 2.0 * bits, noise).astype(np.float32)
    assert np.mean((llrs < 0) != bits) > 0.05
    assert recover(llrs, len(message)) == message


def test_fills_in_unknown_bits():
    random = np.random.default_rng(0)
    message = random.bytes(500)
    llrs = (1 - 2.0 * protect(message, 10_000)) * (random.random(10_000) > 0.4)
    assert recover(llrs.astype(np.float32), len(message)) == message


def test_the_code_never_changes():
    bits = np.concatenate([protect(bytes(range(200)) * 3, length) for length in (4800, 7001, 70_000)])
    assert hashlib.sha256(bits.tobytes()).hexdigest()[:16] == "2da83b61ee5d95a9"
