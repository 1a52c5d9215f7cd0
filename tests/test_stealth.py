import io
import re
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

import higan
from higan.envelope.credentials import RawKey
from higan.envelope.keys import PUBLIC
from higan.envelope.payload import File, SecretPicture, unpack
from higan.errors import (
    CapacityError,
    DamagedError,
    NewerVersionError,
    NothingFoundError,
    UsageError,
)
from higan.methods import load_method
from higan.methods.base import Options
from higan.methods.stealth import blocks
from higan.methods.stealth.pixels import message
from higan.methods.stealth.pixels import sites as field_sites
from higan.methods.stealth.pixels.costs import fixed_costs
from higan.methods.stealth.pixels.steps import Steps
from higan.models import load_model
from higan.models.tiles import padded
from higan.pictures import Picture, read_picture

KEY = bytes(range(32))
NOTE = File(b"meet at noon", "note.txt")
ASTRONAUT, COFFEE = Image.fromarray(data.astronaut()), Image.fromarray(data.coffee())


def photo(size=(128, 128), mode="RGB", source=COFFEE):
    return Picture(np.asarray(source.resize(size, Image.Resampling.BILINEAR).convert(mode).convert("RGB")))


def noise(size, name=None):
    return File(np.random.default_rng(size).bytes(size), name)


def hide(cover, secret, rate=None):
    return higan.hide(cover, secret, key=KEY, rate=rate, allow_detectable=True)


def reveal(stego):
    secret = higan.reveal(stego, key=KEY).secret
    return secret.picture if isinstance(secret, SecretPicture) else secret


def capacity(cover):
    return load_method("stealth").capacity(cover, Options())


def steps(written):
    return written.stego.pixels.astype(int) - written.cover.pixels


def psnr(first, second):
    return 10 * np.log10(255**2 / np.mean((first.pixels.astype(float) - second.pixels) ** 2))


def saved(picture, file_format, mode=None, **options):
    file = io.BytesIO()
    picture.to_image().convert(mode).save(file, file_format, **options)
    return read_picture(Image.open(file))


def test_only_the_passphrase_finds_a_file():
    cover = photo()
    written = higan.hide(cover, NOTE, passphrase="right")
    assert higan.reveal(written.stego, passphrase="right").secret == NOTE
    assert written.notices == ()
    with pytest.raises(NothingFoundError) as wrong:
        higan.reveal(written.stego, passphrase="wrong")
    with pytest.raises(NothingFoundError) as clean:
        higan.reveal(cover, passphrase="right")
    assert repr(wrong.value) == repr(clean.value)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 150), st.integers(1300, 9000), st.sampled_from(["RGB", "L", "1"]), st.floats(0, 1))
def test_any_cover_holds_any_file_within_its_capacity(width, area, mode, share):
    cover = photo((width, -(-area // width)), mode)
    secret = noise(int(share * capacity(cover).file_bytes), "a usual name.bin")
    assert reveal(hide(cover, secret).stego) == secret


@pytest.mark.parametrize(("mode", "least_rate"), [("RGB", 3), ("L", 1), ("1", 0.9)])
def test_capacity_is_exact(mode, least_rate):
    cover = photo((160, 130), mode)
    room = capacity(cover)
    assert 8 * room.file_bytes >= least_rate * 160 * 130
    secret = noise(room.file_bytes)
    assert reveal(hide(cover, secret).stego) == secret
    name = "".join(map(chr, np.random.default_rng(0).integers(48, 123, 64)))
    assert bool(hide(cover, noise(room.quiet_bytes, name)).notices) == (mode == "1")  # dither is never quiet
    assert "quiet limit" in hide(cover, noise(room.quiet_bytes + 1, name)).notices[0]
    hide(cover, noise(room.file_bytes, name))
    with pytest.raises(CapacityError):
        hide(cover, noise(room.file_bytes + 1, name))


@pytest.mark.parametrize("side", [32, 100])
def test_a_refusal_names_both_sizes_and_a_cover_that_works(side):
    cover, secret = photo((side, side)), noise(9000, "big.bin")
    with pytest.raises(CapacityError, match=f"9,009 bytes.* {capacity(cover).file_bytes:,}") as refusal:
        hide(cover, secret)
    width, height = map(int, re.search(r"(\d+)×(\d+)", str(refusal.value)).groups())
    assert width < 200
    assert reveal(hide(photo((width, height)), secret).stego) == secret


@pytest.mark.parametrize(("rate", "stego_db", "secret_db"), [(None, 56.5, 28), (2, 55.5, 36)])
def test_a_picture_fills_its_rate(rate, stego_db, secret_db):
    cover, secret = photo((256, 256), source=ASTRONAUT), photo((256, 256))
    written = hide(cover, secret, rate)
    assert np.abs(steps(written)).max() == 1
    assert psnr(written.stego, cover) > stego_db
    assert psnr(reveal(written.stego).resized(secret.size), secret) > secret_db
    assert any("quiet limit" in notice for notice in written.notices) == (rate == 2)


def test_channels_move_together_and_in_texture_at_a_low_rate():
    pixels = photo(mode="L").pixels.clip(1, 230) + np.uint8([20, 10, 0])
    pixels[:, :48] = 90, 140, 200
    moved = steps(hide(Picture(pixels), noise(400)))
    assert (moved == moved[..., :1])[:, 50:].all()
    assert np.count_nonzero(moved[:, :40]) < 0.02 * np.count_nonzero(moved)


def test_a_smooth_channel_stays_still():
    pixels = photo(mode="L").pixels.clip(1, 254)
    pixels[..., 2] = 7
    red, green, blue = steps(hide(Picture(pixels), noise(400))).transpose(2, 0, 1)
    assert (red == green).all() and green.any()
    assert np.count_nonzero(blue) < 0.01 * np.count_nonzero(green)


def test_grey_stays_grey_beside_coloured_transparent_pixels():
    alpha = np.where(np.arange(128) % 4, 255, 0).astype(np.uint8)[None].repeat(128, 0)
    pixels = np.where(alpha[..., None], photo(mode="L").pixels, photo(source=ASTRONAUT).pixels)
    moved = steps(hide(Picture(pixels, alpha), noise(400)))
    assert moved.any() and (moved == moved[..., :1]).all()


@pytest.mark.parametrize("size", [20, 2000])
def test_grey_stays_grey(size):
    secret = noise(size)
    assert reveal(saved(hide(photo(mode="L"), secret).stego, "PNG", "L")) == secret


@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 0), (255, 0, 0), (0, 255, 90)])
@pytest.mark.parametrize("share", [0.3, 1])
def test_saturated_covers_move_by_one_level(colour, share):
    pixels = np.full((96, 96, 3), colour, np.uint8)
    pixels[:4] = photo((96, 4), "L").pixels
    secret = noise(int(share * capacity(Picture(pixels)).file_bytes), "n" * 64)
    written = hide(Picture(pixels), secret)
    assert np.abs(steps(written)).max() == 1
    assert reveal(written.stego) == secret


@pytest.mark.parametrize("size", [20, 2500])
def test_only_opaque_pixels_carry(size):
    alpha = np.random.default_rng(0).choice(np.array([0, 254, 255, 255], np.uint8), (128, 128))
    secret = noise(size)
    written = hide(replace(photo(), alpha=alpha), secret)
    assert (written.stego.alpha == alpha).all()
    assert not steps(written)[alpha < 255].any()
    assert reveal(written.stego.with_pixels(written.stego.pixels * (alpha == 255)[..., None])) == secret


@pytest.mark.parametrize("cover", [photo((1, 1)), replace(photo(), alpha=np.full((128, 128), 254, np.uint8))])
def test_too_few_pixels_are_refused(cover):
    for verb in (capacity, lambda cover: hide(cover, NOTE)):
        with pytest.raises(CapacityError, match="too small"):
            verb(cover)
    with pytest.raises(NothingFoundError):
        reveal(cover)


@pytest.mark.parametrize(("file_format", "mode"), [("PNG", "RGBA"), ("BMP", "RGB"), ("WEBP", "RGB")])
def test_a_lossless_copy_reveals(file_format, mode):
    assert reveal(saved(hide(photo(), NOTE).stego, file_format, mode, lossless=True)) == NOTE


@pytest.mark.parametrize("size", [10, 200_000])
def test_a_large_cover_is_written_from_top_to_bottom(size):
    cover = Picture(np.random.default_rng(0).integers(0, 256, (900, 1000, 3), np.uint8))
    written = hide(cover, noise(size))
    assert reveal(written.stego) == noise(size)
    assert steps(written).reshape(4, -1).any(axis=1).all()


def test_costs_have_no_seams_between_strips():
    pixels = np.random.default_rng(0).integers(0, 256, (200, 5000, 3), np.uint8)
    for in_strips, whole in zip(fixed_costs(pixels), fixed_costs(pixels[:, :100]), strict=True):
        assert np.allclose(in_strips[:, :50], whole[:, :50])


def test_learned_costs_have_no_seams_between_tiles():
    pixels, model = photo((600, 301)).pixels, load_model("costs", "costs")
    whole = model.graphs["costs"](cover=padded(pixels, model.multiple)[None])[0, :301]
    learned = Steps(np.float32(1), None).learned(pixels, model)
    assert np.allclose(np.dstack([learned.costs, learned.polarities]), whole, rtol=1e-3, atol=1e-3)


def test_steps_add_less_noise_than_blind_ones():
    def roughness(pixels):
        return np.log1p(np.abs(np.diff(np.diff(pixels.mean(2), 2, axis=0), 2, axis=1))).mean()

    written = hide(photo((256, 256)), noise(3500))
    cover, stego = written.cover.pixels, written.stego.pixels
    blind = cover + steps(written) * np.random.default_rng(0).choice([-1, 1], (256, 256, 1))
    added, added_blindly = (roughness(pixels) - roughness(cover) for pixels in (stego, blind))
    assert abs(added) < added_blindly / 2


def test_two_stegos_of_one_secret_differ():
    first, second = (steps(hide(photo(), NOTE)) for _ in range(2))
    assert np.count_nonzero(first * second) < np.count_nonzero(first) / 2


def test_a_changed_body_is_damage():
    stego = hide(photo(), noise(500)).stego
    pixels = stego.pixels.reshape(-1, 3).copy()
    keys = (
        RawKey(KEY)
        .opener(message.SCHEME, message.read_field(pixels, field_sites.salt_sites(len(pixels)), 16))
        .keys
    )
    pixels[np.flatnonzero(field_sites.body_mask(len(pixels), keys))[5000]] ^= 1
    with pytest.raises(DamagedError):
        reveal(Picture(pixels.reshape(stego.pixels.shape)))


def with_header(version, *fields):
    pixels = photo((48, 48)).pixels.reshape(-1, 3).copy()
    sealer = RawKey(KEY).sealer(message.SCHEME._replace(version=version))
    keys, costs = sealer.keys, Steps(np.ones(len(pixels), np.float32), None)
    header = sealer.header(message.HEADER.pack(*fields))
    message.write_field(pixels[:, 1], costs, field_sites.salt_sites(len(pixels)), keys.salt)
    message.write_field(pixels[:, 1], costs, field_sites.header_sites(len(pixels), keys), header)
    return Picture(pixels.reshape(48, 48, 3))


def test_a_newer_version_is_named():
    with pytest.raises(NewerVersionError):
        reveal(with_header(2, 1, 40, 100))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.sampled_from([0, 1, 1, 3, 3, 255]),
    st.integers(0, 1500) | st.integers(0, 2**32 - 1),
    st.integers(0, 6000) | st.integers(0, 2**16 - 1),
)
def test_a_header_that_lies_is_damage(channels, byte_count, high_bits):
    with pytest.raises(DamagedError):
        reveal(with_header(1, channels, byte_count, high_bits))


def test_the_layout_uses_no_sample_twice():
    layout = blocks.BlockLayout.of(PUBLIC, 100_003, 9000)
    sites = layout.sites(range(layout.blocks))
    assert len(np.unique(sites)) == sites.size > 99_990


@pytest.mark.parametrize("rate", [0, -1, 4.5, 10**400, float("nan"), float("inf"), "2", True])
def test_a_bad_rate_is_refused(rate):
    with pytest.raises(UsageError, match="rate"):
        hide(photo(), photo(), rate)


def test_a_rate_too_low_for_a_picture_is_refused():
    with pytest.raises(CapacityError, match="needs more than"):
        hide(photo(), photo(), 0.001)


def specified_syndrome(bits, count):
    depth = (len(bits) - 1).bit_length()
    real = np.array([j for j in range(1 << depth) if int(f"{j:0{depth}b}"[::-1], 2) < len(bits)])
    weights = 0
    for b in range(depth):
        counts = (real >> b & 1) | (2 * count > len(bits)) & ~np.isin(real | 1 << b, real)
        weights += counts * int(2 ** (32 + b / 4))
    chosen = sorted(real[np.argsort(weights, kind="stable")[:count]])
    ones = real[bits == 1]
    return [np.count_nonzero(ones & i == i) % 2 for i in chosen]


@pytest.mark.parametrize("size", [200, 3500])
def test_a_reader_written_from_the_specification_agrees(size):
    pixels = hide(photo((110, 90)), noise(size)).stego.pixels.reshape(-1, 3)
    count, length = len(pixels), 256

    def field(keys, parity, bit_count):
        turns = keys.stream("stealth/field turns", 4 * length).view("<u4")
        sites = (2 * keys.order("stealth/field runs", length) + parity) * count // (2 * length)
        sites += turns % (count // (2 * length))
        return sites, np.packbits(specified_syndrome(pixels[sites, 1] & 1, bit_count)).tobytes()

    salt_sites, salt = field(PUBLIC, 0, 128)
    opener = RawKey(KEY).opener(message.SCHEME, salt)
    keys = opener.keys
    header_sites, header = field(keys, 1, 192)
    channels, byte_count, high = struct.unpack(">BIH", opener.header(header))
    body = np.delete(pixels, [*salt_sites, *header_sites], axis=0)
    samples = body.ravel() if channels == 3 else body[:, 1]
    total, bit_count = len(samples), 8 * byte_count
    longest = next(1 << d for d in range(13, 19) if bit_count << d >= 8192 * total)
    block_count = -(-total // longest)
    m, k = total // block_count, -(-bit_count // block_count)
    turns, bits = keys.stream("stealth/turns", 4 * m).view("<u4").astype(int), []
    for b in range(block_count):
        block = samples[keys.order("stealth/runs", m) * total // m + (turns + b) % (total // m)]
        bits += specified_syndrome(block >> 1 & 1, high) + specified_syndrome(block & 1, k - high)
    payload = opener.body(np.packbits(bits[:bit_count]).tobytes())
    assert unpack(payload) == noise(size)
