import contextlib
import zlib
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from skimage import data
from skimage.metrics import peak_signal_noise_ratio as psnr

from higan.coding import av1
from higan.envelope.payload import FILE_OVERHEAD, File, Kind, SecretPicture, unpack
from higan.envelope.payload.picture import SIDE_LIMIT
from higan.errors import CapacityError, DamagedError, HiganError, InputError, NewerVersionError
from higan.pictures import Picture

PHOTO = Picture(data.chelsea()).resized((192, 128))
NAMES = st.none() | st.text(st.characters(exclude_characters="\0"), min_size=1, max_size=30)


def pack_picture(picture, budget):
    return SecretPicture(picture).pack(budget)


def cutout(hidden_colour):
    alpha = np.zeros((128, 192), np.uint8)
    alpha[20:100, 40:150] = 255
    return Picture(np.where(alpha[..., None], PHOTO.pixels, np.uint8(hidden_colour)), alpha)


@settings(derandomize=True, deadline=None)
@given(st.binary(max_size=300), st.integers(1, 20), NAMES)
def test_files_come_back_with_their_names(content, repeats, name):
    file = File(content * repeats, name)
    assert unpack(File.pack(file)) == file


@pytest.mark.parametrize("size", [1000, 3_000_000])
def test_files_are_compressed_only_when_it_helps(size):
    noise = np.random.default_rng(0).bytes(size)
    assert len(File.pack(File(noise))) == size + FILE_OVERHEAD
    assert len(File.pack(File(noise[: size // 2] + bytes(size // 2)))) < 0.6 * size


@pytest.mark.parametrize("name", ["a\0b", "a" * 2000])
def test_impossible_names_are_refused(name):
    with pytest.raises(InputError):
        File.pack(File(b"", name))


@pytest.mark.parametrize(("budget", "least_psnr"), [(1400, 30), (6000, 37)])
def test_a_photo_fills_its_budget_at_full_size(budget, least_psnr):
    packed = pack_picture(PHOTO, budget)
    assert 0.88 * budget < len(packed) <= budget
    assert psnr(PHOTO.pixels, unpack(packed).picture.pixels) > least_psnr


def test_a_large_photo_is_scaled():
    photo = Picture(data.astronaut())
    packed = pack_picture(photo, 1000)
    found = unpack(packed).picture
    assert found.size < photo.size
    assert psnr(photo.pixels, found.resized(photo.size).pixels) > 20


def test_lossless_when_it_fits():
    page = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(page).text((10, 10), "Meet at the pier at nine", fill="navy")
    for picture, budget in [(Picture(np.asarray(page)), 3000), (PHOTO, 70_000)]:
        assert np.array_equal(unpack(pack_picture(picture, budget)).picture.pixels, picture.pixels)


def test_grey_stays_grey():
    grey = Picture(np.repeat(PHOTO.pixels[..., 1:2], 3, axis=2))
    found = unpack(pack_picture(grey, 1500)).picture.pixels
    assert np.ptp(found, axis=2).max() == 0
    assert psnr(grey.pixels, found) > 30


@pytest.mark.parametrize("budget", [1500, 70_000])
def test_alpha_is_kept_and_what_it_hides_is_not(budget):
    packed = pack_picture(cutout((255, 0, 0)), budget)
    assert packed == pack_picture(cutout((0, 255, 9)), budget)
    error = unpack(packed).picture.flattened().pixels - cutout(0).flattened().pixels.astype(int)
    assert error.std() < 5


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 70), st.integers(1, 70), st.booleans(), st.integers(-5, 900))
def test_any_picture_fits_or_is_refused(width, height, transparent, budget):
    picture = (cutout(0) if transparent else PHOTO).resized((width, height))
    try:
        packed = pack_picture(picture, budget)
    except CapacityError:
        assert budget < 200
    else:
        assert len(packed) <= budget
        assert unpack(packed).picture.size <= picture.size


def test_a_strip_longer_than_the_codecs_take_is_scaled():
    assert unpack(pack_picture(PHOTO.resized((40_000, 4)), 200_000)).picture.size[0] <= SIDE_LIMIT


def test_an_unknown_kind_is_a_newer_version():
    with pytest.raises(NewerVersionError):
        unpack(bytes([max(Kind) + 1, 0]))


def test_decompression_is_capped(monkeypatch):
    bomb = bytes([Kind.DEFLATED_FILE]) + zlib.compress(bytes(1_000_001), wbits=-15)
    assert len(unpack(bomb).data) == 1_000_000
    monkeypatch.setattr("higan.envelope.payload.file.FILE_LIMIT", 900_000)
    with pytest.raises(DamagedError):
        unpack(bomb)


@pytest.mark.parametrize(
    "huge", [bytes([Kind.LOSSLESS, 0x2F, 255, 255, 255, 15]), bytes([Kind.LOSSY, 9, 0x38, 0x3F, *[255] * 9])]
)
def test_sizes_are_checked_before_decoding(huge):
    with pytest.raises(DamagedError) as raised:
        unpack(huge)
    assert str(raised.value.__cause__) == "over the limit"


@cache
def samples():
    small = cutout(0).resized((48, 32))
    pictures = [(PHOTO, 300), (small, 500), (small, 9000)]
    return [File.pack(File(b"ab" * 99, "a")), *(pack_picture(*case) for case in pictures)]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.integers(0, 3),
    st.lists(st.tuples(st.integers(0, 80), st.integers(0, 255)), max_size=3),
    st.integers(0, 600),
)
def test_only_higan_errors_escape(which, edits, length):
    mutated = bytearray(samples()[which])
    for position, value in edits:
        mutated[position % len(mutated)] = value
    for candidate in (mutated, mutated[:length]):
        with contextlib.suppress(HiganError):
            assert isinstance(unpack(bytes(candidate)), File | SecretPicture)


def test_a_gradient_goes_exactly():
    ramp = np.indices((256, 256), np.uint8)[[0, 1, 0]].transpose(1, 2, 0).copy()
    assert np.array_equal(unpack(pack_picture(Picture(ramp), 2000)).picture.pixels, ramp)


@pytest.mark.parametrize("transparent", [False, True])
def test_a_large_photo_is_fitted_by_a_sample(monkeypatch, transparent):
    pixels = np.tile(np.hstack([data.astronaut(), data.immunohistochemistry()]), (3, 2, 1))
    alpha = np.where(np.arange(2048) < 300, 0, np.full((1536, 1), 255)).astype(np.uint8)
    photo, areas, encode = Picture(pixels, alpha if transparent else None), [], av1.encode

    def counting(image, *settings):
        areas.append(image.width * image.height * (image.mode == "RGB"))
        return encode(image, *settings)

    monkeypatch.setattr(av1, "encode", counting)
    packed = pack_picture(photo, 150_000)
    found = unpack(packed).picture
    assert 0.88 * 150_000 < len(packed) <= 150_000
    assert found.size == photo.size
    assert psnr(photo.flattened().pixels, found.flattened().pixels) > 28
    assert areas.count(2048 * 1536) <= 2
