"""Headers that are sound but lie, and the parts of the formats that must be exact."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from robust_helpers import KEY, landscape, photo, reveal

from higan.envelope.credentials import RawKey
from higan.errors import DamagedError, NewerVersionError, WrongPassphraseError
from higan.methods.robust.canvas import codes, layout, levels
from higan.methods.robust.canvas.plans import Planner
from higan.methods.robust.modulation import Part, modulate
from higan.methods.robust.tiled import grids, header
from higan.pictures import Picture


@settings(derandomize=True, deadline=None, max_examples=30)
@given(arrays(np.intp, array_shapes(min_dims=2, max_dims=2, max_side=40), elements=st.integers(0, 5)))
def test_levels_come_back(cells):
    assert np.array_equal(levels.unpack(levels.pack(cells), *cells.shape), cells)


@pytest.mark.parametrize(("bit_count", "message_bytes"), [(96, 0), (1001, 3), (20_000, 1400)])
def test_a_body_comes_back(bit_count, message_bytes):
    message = np.random.default_rng(0).bytes(message_bytes)
    llrs = 1 - 2 * codes.encode_body(message, bit_count).astype(np.float32)
    assert codes.decode_body(llrs, message_bytes) == message
    assert codes.decode_body(llrs, bit_count // 8) is None


@pytest.mark.parametrize(("flipped", "mended"), [(0.05, True), (0.1, False)])
def test_a_body_is_corrected_up_to_its_room(flipped, mended):
    random = np.random.default_rng(0)
    message = random.bytes(codes.body_room(30_000, 0.7))  # flipping 5% leaves 0.71 of each bit
    bits = codes.encode_body(message, 30_000) ^ (random.random(30_000) < flipped)
    assert codes.decode_body(0.47 - 0.94 * bits.astype(np.float32), len(message)) == (
        message if mended else None
    )


def forged_tiles(body_bytes, tiles, version=1):
    """A picture with a sound header, and no body."""
    cover = photo((256, 256))
    grid = grids.fixed_grids(cover.size)[0]
    sealer = RawKey(KEY).sealer(header.SCHEME._replace(version=version))
    bits = header.encode(
        grid, header.Header(sealer.keys, body_bytes, np.arange(header.TILES) < tiles), sealer
    )
    return Picture(modulate(cover.pixels, grid, [Part(header.sites(grid), bits, 1)], caution=1))


@pytest.mark.parametrize(("body_bytes", "tiles"), [(0, 100), (2**24 - 1, 100), (50, 0), (50, 100)])
def test_a_tile_header_that_lies_is_damage(body_bytes, tiles):
    with pytest.raises(DamagedError):
        reveal(forged_tiles(body_bytes, tiles))


def test_an_unknown_version_is_told():
    with pytest.raises(NewerVersionError):
        reveal(forged_tiles(50, 100, version=2))


def forged_canvas(choose_plan, envelope):
    """The pilots and the header alone."""
    cover = landscape()
    plan = choose_plan(Planner(cover.pixels, layout.blocks_within(cover.size)))
    return Picture(modulate(cover.pixels, layout.whole_grid(cover.size), plan.parts(envelope)[:2], caution=0))


@pytest.mark.parametrize("packed", [b"\0\0", b"\xff" * 24, b"\x01\x01", b"\x28\x28\x01"])
def test_levels_that_lie_are_damage(packed):
    stego = forged_canvas(
        lambda planner: replace(planner.full(planner.levels(1), 0.3), packed_levels=packed), b"!"
    )
    with pytest.raises(DamagedError):
        reveal(stego)


def test_an_envelope_too_short_to_open_is_not_a_crash():
    with pytest.raises(WrongPassphraseError):
        reveal(forged_canvas(lambda planner: planner.crop_proof(layout.FORMS[0], 0.8), b"short"))
