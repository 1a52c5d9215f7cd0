"""What is written holds the pixels exactly, and nothing else."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from higan.errors import OutputError, UsageError
from higan.pictures import Picture, Upload, encode_picture, output_format, read_picture, resizing

PHOTO = data.astronaut()[::8, ::8]


@pytest.mark.parametrize("file_format", ["PNG", "WEBP", "BMP", "TIFF"])
@settings(derandomize=True, deadline=None, max_examples=30)
@given(height=st.integers(1, 70), width=st.integers(1, 70), grey=st.booleans(), transparent=st.booleans())
def test_lossless_formats_are_exact(file_format, height, width, grey, transparent):
    random = np.random.default_rng([height, width])
    pixels = random.integers(0, 256, (height, width, 3), np.uint8)
    if grey:
        pixels = pixels[..., [0, 0, 0]]
    if transparent:
        pixels = np.dstack([pixels, random.choice(np.array([0, 99, 255], np.uint8), (height, width))])
    picture = read_picture(pixels)
    back = read_picture(Upload(encode_picture(picture, file_format), "out"))
    expected = picture if file_format != "BMP" else picture.flattened()
    assert np.array_equal(back.pixels, expected.pixels)
    assert np.array_equal(back.alpha, expected.alpha)
    assert not back.lossy


@pytest.mark.parametrize("file_format", ["PNG", "BMP", "TIFF", "JPEG"])
def test_only_a_wholly_grey_picture_is_stored_as_grey(file_format):
    pixels = PHOTO[..., [0, 0, 0]]
    assert Image.open(BytesIO(encode_picture(Picture(pixels), file_format))).mode == "L"
    pixels[5, 5, 2] ^= 1
    assert Image.open(BytesIO(encode_picture(Picture(pixels), file_format))).mode == "RGB"


@pytest.mark.parametrize("file_format", ["PNG", "WEBP", "BMP", "TIFF", "JPEG"])
def test_no_metadata_is_carried_over(file_format):
    exif, buffer = Image.Exif(), BytesIO()
    exif[0x010E] = "my address"
    Image.fromarray(PHOTO).save(buffer, "JPEG", exif=exif, comment="my address", xmp=b"my address")
    picture = read_picture(Upload(buffer.getvalue(), "photo"))
    written = encode_picture(picture, file_format)
    assert written == encode_picture(Picture(picture.pixels), file_format)
    assert not any(word in written.lower() for word in (b"my address", b"higan", b"pillow"))


@pytest.mark.parametrize(("file_format", "longest"), [("WEBP", 16383), ("JPEG", 65500)])
def test_a_formats_own_limit(file_format, longest):
    line = np.zeros((1, longest + 1, 3), np.uint8)
    assert read_picture(Upload(encode_picture(Picture(line[:, 1:]), file_format), "out")).size == (longest, 1)
    with pytest.raises(OutputError, match=str(longest)):
        encode_picture(Picture(line), file_format)


def test_the_extension_chooses_the_format():
    names = ["a b.PNG", Path("x.y/out.WebP"), ".tif", "jpeg", "a.png.bmp"]
    assert [output_format(name) for name in names] == ["PNG", "WEBP", "TIFF", "JPEG", "BMP"]
    for name in ["a.gif", "a.avif", "a.heic", "a", "", "a.png/b"]:
        with pytest.raises(UsageError, match=r"use \.png"):
            output_format(name)


@pytest.mark.parametrize("size", [(1777, 1333), (301, 7), (2500, 2100), (50, 1)])
def test_a_resize_in_bands_has_no_seams(photo, size, monkeypatch):
    monkeypatch.setattr(resizing, "THREADS", 3)
    image = Image.fromarray(np.tile(photo("astronaut", 512, 512) // 2 + 64, (5, 5, 1)))  # clear of clipping
    expected = np.asarray(image.resize(size, Image.Resampling.LANCZOS), np.int16)
    assert np.abs(np.asarray(resizing.lanczos(image, size)) - expected).max() <= 2
