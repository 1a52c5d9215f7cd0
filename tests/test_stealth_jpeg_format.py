import struct
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data
from test_stealth import specified_syndrome
from test_stealth_jpeg import KEY, hide, luma, noise, saved

import higan
from higan.envelope.credentials import RawKey
from higan.envelope.keys import PUBLIC
from higan.envelope.payload import unpack
from higan.envelope.sealing import Scheme
from higan.errors import DamagedError, NewerVersionError
from higan.methods.stealth.jpeg import message
from higan.pictures import Upload


def specified_upright(x):
    odd, candidates = (-1) ** np.arange(8), []
    for transpose, flip, flop in product((False, True), repeat=3):
        y = x.transpose(1, 0, 3, 2) if transpose else x
        y = y[:, :, ::-1] * odd[:, None, None, None] if flip else y
        y = y[:, :, :, ::-1] * odd[:, None, None] if flop else y
        rows, columns = y.shape[2:]
        places = [
            r * columns + c
            for r, c in np.ndindex(rows, columns)
            if min(r, rows - 1 - r) % 4 == 0 == min(c, columns - 1 - c) % 4
        ]
        candidates.append(([rows, *y.ravel()[places]], y, places))
    return min(candidates, key=lambda candidate: candidate[0])[1:]


def words(keys, purpose, count):
    return keys.stream(purpose, 4 * count).view("<u4").astype(int)


@pytest.mark.parametrize(("shape", "size", "grouped"), [((100, 131), 500, False), ((1100, 1000), 30, True)])
def test_a_reader_written_from_the_specification_agrees(shape, size, grouped):
    cover = saved(np.tile(data.gravel(), (3, 3))[: shape[0], : shape[1]])
    x, landmarks = specified_upright(luma(hide(cover, noise(size), allow_detectable=True)).modes)
    values, n = x.ravel().copy(), x[0, 0].size
    field = min(max(n, 384), 16384)
    modes = np.array([1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27])
    p = PUBLIC.order("stealth-jpeg/field runs", 2 * field) * 15 * n // (2 * field)
    p += words(PUBLIC, "stealth-jpeg/field turns", 2 * field) % (15 * n // (2 * field))
    reserved = [*(modes[p // n] * n + p % n), *landmarks]
    end = 64 * n - len(reserved)
    for i, place in enumerate(reserved):
        values[place], values[end + i] = values[end + i], values[place]

    salt = np.packbits(specified_syndrome(values[end:][:field] % 2, 128)).tobytes()
    header = np.packbits(specified_syndrome(values[end + field :][:field] % 2, 192)).tobytes()
    opener = RawKey(KEY).opener(Scheme("stealth-jpeg", 2), salt)
    g, byte_count, high = struct.unpack(">BIH", opener.header(header))
    total, bit_count = end // g, 8 * byte_count
    samples = (
        sum(values[j * total + (np.arange(total) + j * (382 * total // 1000)) % total] for j in range(g)) % 4
    )

    used = min(total, max(1 << 18, 128 * bit_count))
    longest = next((1 << d for d in range(13, 19) if bit_count << d >= 8192 * used), 1 << 18)
    block_count = -(-used // longest)
    m, k, bits = used // block_count, -(-bit_count // block_count), []
    starts, turns = opener.keys.order("stealth/runs", m) * total // m, words(opener.keys, "stealth/turns", m)
    for b in range(block_count):
        block = samples[starts + (turns + b) % (total // m)]
        bits += specified_syndrome(block >> 1, high) + specified_syndrome(block & 1, k - high)
    assert unpack(opener.body(np.packbits(bits[:bit_count]).tobytes())).data == noise(size)
    assert (g > 1) == grouped


@pytest.mark.parametrize("side", [64, 256])
def test_a_recipients_longer_salt_fits_beside_the_most(photo, side):
    cover, identity = Upload(saved(photo("coffee", side, side)), "cover.jpg"), higan.keygen()
    options = {"format": "jpg", "recipient": identity.recipient}
    secret = noise(higan.capacity(cover, **options)["stealth"].file_bytes)
    stego = higan.hide(cover, secret, allow_detectable=True, **options).to_bytes()
    assert higan.reveal(Upload(stego, "stego.jpg"), identity=identity).data == secret


def with_header(version, *fields):
    """A stego whose header says this, under a good seal."""
    credential, modes = RawKey(KEY), luma(saved(data.gravel()[:96, :128])).modes
    sealer = credential.sealer(message.SCHEME._replace(version=version))
    lie = sealer.header(message.HEADER.pack(*fields))
    credential.sealer, sealer.header = lambda scheme: sealer, lambda fields: lie
    turn = message.upright_turns(modes)[0]
    message.write(modes, turn, np.ones((2, *modes.shape), np.float32), b"", credential, 0)
    return modes


def test_a_newer_version_is_named():
    with pytest.raises(NewerVersionError):
        message.read(with_header(3, 1, 40, 100), RawKey(KEY))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.sampled_from([0, 1, 1, 2, 255]),
    st.integers(17, 3000) | st.integers(17, 2**32 - 1) | st.integers(0, 15),
    st.integers(0, 6000) | st.integers(0, 2**16 - 1),
)
def test_a_header_that_lies_is_damage(size, byte_count, high_bits):
    with pytest.raises(DamagedError):
        message.read(with_header(2, size, byte_count, high_bits), RawKey(KEY))
