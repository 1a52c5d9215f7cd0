"""Bad input gets one line that names the file, and nothing else escapes."""

import struct
import subprocess
import sys
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from higan.errors import InputError
from higan.pictures import NotAPictureError, Upload, read_picture, to_srgb

PHOTO = data.astronaut()[::16, ::16]
KINDS = ["PNG", "JPEG", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "TIFF", "float TIFF", "deflated TIFF"]


@cache
def sample(kind):
    buffer = BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(Image.fromarray(PHOTO)).save(buffer)
    elif kind.endswith(" TIFF"):
        pixels = PHOTO / np.float32(255) if kind == "float TIFF" else PHOTO
        tifffile.imwrite(buffer, pixels, photometric="rgb", compression="zlib")
    else:
        Image.fromarray(PHOTO).save(buffer, kind)
    return buffer.getvalue()


def animated_png(width, height):
    """A tiny file with a huge canvas, which Pillow fills while opening it."""
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8, 6),
        b"acTL" + struct.pack(">II", 2, 0),
        b"fcTL" + struct.pack(">5I2H2B", 0, width, height, 0, 0, 1, 1, 1, 0),
        b"IDAT" + zlib.compress(bytes(100)),
    ]
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + body


def refusal(source):
    with pytest.raises(InputError) as caught:
        read_picture(source)
    assert "\n" not in str(caught.value)
    return caught.value


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("kept", [0.05, 0.5, 0.9])
def test_a_truncated_picture_is_not_a_plain_file(kind, kept, capfd):
    error = refusal(Upload(sample(kind)[: int(len(sample(kind)) * kept)], "cut\noff"))
    assert not isinstance(error, NotAPictureError)
    assert str(error).startswith("cut?off is a truncated")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"BMW cars, listed by year of make and model\n" * 9,
        b"GIF89a is the second version of the format.\n" * 9,
        b"II* is a grade of listed building\n",
        b"\0\0\0\x18ftypisom\0\0\0\0isommp42",
        b"RIFF\0\0\0\0WAVEfmt ",
        b"P6 1 1 255 abc",
        b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n",
    ],
)
def test_other_files_are_not_pictures_unless_named_as_one(content):
    assert isinstance(refusal(Upload(content, "notes.txt")), NotAPictureError)
    assert not isinstance(refusal(Upload(content, "photo.JPG")), NotAPictureError)


def test_a_camera_raw_file_is_not_taken_for_its_preview():
    buffer = BytesIO()
    tifffile.imwrite(buffer, PHOTO, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    assert isinstance(refusal(Upload(buffer.getvalue(), "photo.dng")), NotAPictureError)


def test_paths_that_hold_no_picture(tmp_path):
    (tmp_path / "empty.png").touch()
    for name, cause in [("empty.png", "is empty"), ("gone.png", "does not exist"), ("", "is a folder")]:
        assert f"{tmp_path / name} {cause}" in str(refusal(tmp_path / name))


@pytest.mark.parametrize(
    "source",
    [np.zeros((4, 4)), np.zeros((4, 4, 2), "u1"), np.zeros(4, "u1"), np.zeros((0, 4), "u1"), b"", None],
)
def test_objects_that_are_no_picture(source):
    assert not isinstance(refusal(source), NotAPictureError)


def test_heic_without_the_extra_names_it(monkeypatch):
    file = Upload(sample("HEIF"), "photo")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    error = refusal(file)
    assert "[heic]" in str(error)
    assert not isinstance(error, NotAPictureError)


@pytest.mark.parametrize(
    "content",
    [
        animated_png(11000, 11000),
        animated_png(2**31 - 1, 2**31 - 1),
        b"GIF89a" + struct.pack("<HH", 11000, 11000) + sample("GIF")[10:],
        sample("BMP")[:18] + struct.pack("<II", 11000, 11000) + sample("BMP")[26:],
        sample("JPEG").replace(b"\x08\0\x20\0\x20", b"\x08\xf0\0\xf0\0"),
    ],
    ids=["png", "vast png", "gif", "bmp", "jpeg"],
)
def test_too_many_pixels(content):
    assert "over the limit of 120 megapixels" in str(refusal(Upload(content, "huge")))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_refusing_takes_little_memory_and_few_plugins():
    script = """
import re, sys
from higan.pictures import Upload, read_picture
try:
    read_picture(Upload(sys.stdin.buffer.read(), "huge"))
except Exception:
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    print(*[name for name in sys.modules if name.endswith("ImagePlugin")])
"""
    output = subprocess.check_output([sys.executable, "-c", script], input=animated_png(13000, 13000))
    peak_kb, *plugins = output.split()
    assert int(peak_kb) < 200_000
    assert plugins == [b"PIL.PngImagePlugin"]


def test_threads_neither_leak_warnings_nor_change_the_filters(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)  # Pillow now warns as it does at 100 megapixels
    files = [Upload(sample("TIFF"), "scan")] * 100
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(4) as pool:
        before = list(warnings.filters)
        assert all(np.array_equal(picture.pixels, PHOTO) for picture in pool.map(read_picture, files))
        assert warnings.filters == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@settings(derandomize=True, deadline=None, max_examples=40)
@given(changes=st.dictionaries(st.integers(0, 300), st.integers(0, 255), min_size=1, max_size=4))
def test_fuzzed_headers(kind, changes):
    content = bytearray(sample(kind))
    for place, value in changes.items():
        content[place] = value
    try:
        picture = to_srgb(read_picture(Upload(bytes(content), "fuzzed.png")))
    except InputError as error:
        assert "fuzzed.png" in str(error)
    else:
        assert (picture.pixels.dtype, picture.pixels.shape[2:]) == (np.uint8, (3,))
