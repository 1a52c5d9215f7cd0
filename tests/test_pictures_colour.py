"""Colour profiles, built here so that the right answer is known."""

import itertools
import struct
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms
from skimage import data

from higan.pictures import Upload, encode_picture, read_picture, to_srgb

PHOTO = data.astronaut()[::16, ::16]
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED = SRGB.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")


def profile_of_one_tag(space, connection, tag, body):
    header = struct.pack(">I4xI4s4s4s12x4s", 144 + len(body), 2 << 24, b"scnr", space, connection, b"acsp")
    return (header + SRGB[40:128]) + struct.pack(">I4sII", 1, tag, 144, len(body)) + body


def read(image, profile):
    buffer = BytesIO()
    image.save(buffer, "TIFF", icc_profile=profile)
    return read_picture(Upload(buffer.getvalue(), "picture"))


def distance(picture, expected):
    return np.abs(picture.pixels.astype(int) - expected).max()


def test_an_rgb_profile_is_kept_until_asked():
    picture = read(Image.fromarray(np.dstack([PHOTO, PHOTO[..., 0]])), SWAPPED)
    assert (picture.profile, distance(picture, PHOTO)) == (SWAPPED, 0)
    converted = to_srgb(picture)
    assert converted.profile is None
    assert distance(converted, PHOTO[..., ::-1]) <= 1
    assert np.array_equal(converted.alpha, PHOTO[..., 0])


@pytest.mark.parametrize("file_format", ["PNG", "WEBP", "TIFF", "BMP", "JPEG"])
def test_the_profile_is_written_where_promised(file_format):
    grey = Image.fromarray(PHOTO[..., 0]).convert("RGB")  # stored as grey, it could not take an RGB profile
    back = read_picture(Upload(encode_picture(read(grey, SWAPPED), file_format), "out"))
    assert back.profile == (SWAPPED if file_format != "BMP" else None)


@pytest.mark.parametrize("profile", [SRGB, SWAPPED[:200], b"nonsense"], ids=["srgb", "cut", "nonsense"])
def test_srgb_and_damaged_profiles_change_nothing(profile):
    picture = to_srgb(read(Image.fromarray(PHOTO), profile))
    assert (picture.profile, distance(picture, PHOTO)) == (None, 0)


def test_a_profile_too_long_for_a_png_is_applied():
    picture = read(Image.fromarray(PHOTO), SWAPPED + bytes(2_000_000))
    assert distance(read_picture(Upload(encode_picture(picture, "PNG"), "out")), PHOTO[..., ::-1]) <= 1


def test_a_grey_profile_is_applied_and_only_to_grey():
    linear = profile_of_one_tag(b"GRAY", b"XYZ ", b"kTRC", b"curv" + bytes(8))
    picture = read(Image.new("L", (2, 2), 128), linear)
    assert picture.profile is None
    assert distance(picture, 188) <= 1
    assert distance(read(Image.fromarray(PHOTO), linear), PHOTO) == 0


def test_a_cmyk_profile_is_applied():
    # Inks of which only the black shows.
    corners = b"".join(bytes([255 - 255 * ink[3], 128, 128]) for ink in itertools.product((0, 1), repeat=4))
    identity, ramp = struct.pack(">9I", *(np.eye(3, dtype=int).ravel() << 16)), bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + ramp * 4 + corners + ramp * 3
    picture = read(
        Image.new("CMYK", (2, 2), (255, 0, 0, 0)), profile_of_one_tag(b"CMYK", b"Lab ", b"A2B0", table)
    )
    assert picture.profile is None
    assert distance(picture, 255) <= 2
