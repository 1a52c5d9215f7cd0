"""Every kind of picture comes out as a viewer shows it."""

import struct
import zlib
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image
from skimage import data

from higan.pictures import Upload, find_pictures, read_picture

PHOTO = data.astronaut()[::8, ::8][:48]
GREY = PHOTO[..., 1]
ALPHA = np.tile(np.arange(64, dtype=np.uint8) * 4 + 3, (48, 1))


def saved(image, file_format, **options):
    buffer = BytesIO()
    image.save(buffer, file_format, **options)
    return Upload(buffer.getvalue(), "picture")


def tiff(array, **options):
    buffer = BytesIO()
    tifffile.imwrite(buffer, array, **options)
    return Upload(buffer.getvalue(), "picture")


def error(picture, expected):
    return np.abs(picture.pixels.astype(int) - np.atleast_3d(expected)).mean()


@pytest.mark.parametrize(
    ("file_format", "options", "lossy", "tolerance"),
    [
        ("PNG", {}, False, 0),
        ("BMP", {}, False, 0),
        ("GIF", {}, False, 5),
        ("TIFF", {"compression": "tiff_lzw"}, False, 0),
        ("TIFF", {"big_tiff": True}, False, 0),
        ("TIFF", {"compression": "jpeg", "quality": 95}, True, 5),
        ("WEBP", {"lossless": True}, False, 0),
        ("WEBP", {"lossless": True, "xmp": b"VP8 odd"}, False, 0),
        ("WEBP", {"quality": 95}, True, 6),
        ("WEBP", {"quality": 95, "icc_profile": b"VP8Lodd"}, True, 6),
        ("JPEG", {"quality": 95, "progressive": True}, True, 6),
        ("AVIF", {"quality": 95, "speed": 10}, False, 6),
    ],
)
def test_formats_are_told_by_content(tmp_path, file_format, options, lossy, tolerance):
    path = tmp_path / "фото 写真.GiF"
    path.write_bytes(saved(Image.fromarray(PHOTO), file_format, **options).data)
    picture = read_picture(path)
    assert (picture.file_format, picture.lossy) == (file_format, lossy)
    assert (picture.alpha, picture.notices) == (None, ())
    assert error(picture, PHOTO) <= tolerance


def test_heic_is_turned_once():
    exif, buffer = Image.Exif(), BytesIO()
    exif[0x0112] = 6
    pillow_heif.from_pillow(Image.fromarray(PHOTO)).save(buffer, quality=95, exif=exif.tobytes())
    picture = read_picture(Upload(buffer.getvalue(), "photo.heic"))
    assert (picture.file_format, picture.lossy) == ("HEIF", True)
    assert error(picture, np.rot90(PHOTO, -1)) < 6


@pytest.mark.parametrize("file_format", ["PNG", "TIFF", "WEBP", "JPEG", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(file_format, orientation):
    turned = PHOTO.transpose(1, 0, 2) if orientation > 4 else PHOTO
    down, across = [(1, 1), (1, -1), (-1, -1), (-1, 1)][(orientation - 1) % 4]
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"quality": 95, "speed": 10} if file_format != "TIFF" else {}
    file = saved(Image.fromarray(PHOTO), file_format, exif=exif, **options)
    for source in (file, Image.open(BytesIO(file.data))):
        assert error(read_picture(source), turned[::down, ::across]) < 6


def test_a_callers_image_is_turned_with_its_alpha_but_not_changed():
    image = Image.fromarray(np.dstack([PHOTO, ALPHA]))
    image.getexif()[0x0112] = 8
    assert np.array_equal(read_picture(image).alpha, np.rot90(ALPHA))
    assert (image.size, image.mode, image.getexif()[0x0112]) == ((64, 48), "RGBA", 8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12"])
@pytest.mark.parametrize("file_format", ["PNG", "JPEG"])
def test_damaged_exif_is_ignored(file_format, exif):
    assert read_picture(saved(Image.fromarray(PHOTO), file_format, exif=exif)).size == (64, 48)


@pytest.mark.parametrize("mode", ["RGBX", "RGBA", "RGBa", "CMYK", "YCbCr", "HSV", "LAB"])
def test_colour_modes(mode):
    picture = read_picture(Image.fromarray(PHOTO).convert("RGBA" if mode == "RGBa" else "RGB").convert(mode))
    assert picture.alpha is None
    assert error(picture, PHOTO) < 1.5


@pytest.mark.parametrize("mode", ["1", "L", "LA", "La", "P", "PA", "I", "F"])
def test_grey_modes(mode):
    drawing = (GREY > 128) * np.uint8(255)
    picture = read_picture(Image.fromarray(drawing).convert("LA" if mode == "La" else "L").convert(mode))
    assert picture.alpha is None
    assert error(picture, drawing) == 0


DEEP = GREY.astype(np.uint16) * 257
UNIT = PHOTO / 255


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (saved(Image.fromarray(DEEP), "PNG"), GREY),
        (saved(Image.fromarray(PHOTO).convert("CMYK"), "TIFF"), PHOTO),
        (Image.fromarray(DEEP.astype(np.int32)), GREY),
        (tiff(DEEP, byteorder=">"), GREY),
        (tiff(65535 - DEEP, photometric="miniswhite"), GREY),
        (tiff(PHOTO.astype(np.uint16) * 257), PHOTO),
        (tiff(UNIT[..., 1].astype(np.float32)), GREY),
        (tiff(UNIT.astype(np.float32), photometric="rgb", rowsperstrip=5), PHOTO),
        (tiff(UNIT.astype(np.float16), photometric="rgb", byteorder=">", compression="zlib"), PHOTO),
        (tiff(UNIT, photometric="rgb", extratags=[(274, "H", 1, 3)]), PHOTO[::-1, ::-1]),
        (Image.fromarray(np.array([[np.nan, -1, 0.2, 3]], np.float32)), np.array([[0, 0, 51, 255]])),
    ],
)
def test_deep_samples(source, expected):
    assert error(read_picture(source), expected) == 0


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key"),
    [
        (1, 0, b"\x80", [1]),
        (2, 0, b"\x90", [2]),
        (4, 0, b"\x73", [7]),
        (8, 0, b"\x07\x77", [7]),
        (16, 0, b"\x12\x34\x12\x35", [0x1234]),
        (8, 2, bytes([1, 2, 3, 1, 2, 4]), [1, 2, 3]),
        (16, 2, b"\x12\x34" * 3 + b"\x34\x34" * 3, [0x1234] * 3),
    ],
)
def test_a_transparent_colour_at_every_depth(depth, colour_type, row, key):
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", 2, 1, depth, colour_type),
        b"tRNS" + struct.pack(f">{len(key)}H", *key),
        b"IDAT" + zlib.compress(b"\0" + row),
        b"IEND",
    ]
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    assert read_picture(Upload(b"\x89PNG\r\n\x1a\n" + body, "key.png")).alpha.tolist() == [[0, 255]]


def test_palette_alpha():
    image = Image.frombytes("P", (3, 1), bytes([0, 1, 2]))
    image.putpalette(range(9))
    picture = read_picture(saved(image, "PNG", transparency=bytes([0, 100, 255])))
    assert picture.alpha.tolist() == [[0, 100, 255]]
    assert picture.pixels.ravel().tolist() == list(range(9))


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP", "TIFF", "AVIF", "MPO"])
def test_the_first_frame_is_used(file_format):
    first, second = Image.new("RGB", (16, 16), "red"), Image.new("RGB", (16, 16), "blue")
    file = saved(first, file_format, save_all=True, append_images=[second])
    for source in (file, Image.open(BytesIO(file.data))):
        picture = read_picture(source)
        assert error(picture, np.asarray(first)) < 3
        assert picture.file_format == file_format.replace("MPO", "JPEG")
        assert ["only the first" in notice for notice in picture.notices] == [True] * (file_format != "MPO")
    assert read_picture(file).lossy == (file_format in ("WEBP", "MPO"))


def test_arrays_are_copied():
    array = np.dstack([PHOTO, ALPHA])
    picture = read_picture(array[:, ::-1])
    array[:] = 0
    assert error(picture, PHOTO[:, ::-1]) == 0
    assert np.array_equal(picture.alpha, ALPHA[:, ::-1])
    tall = np.tile(GREY, (200, 1))  # several bands
    assert error(read_picture(tall), tall) == 0


def test_folders_expand_in_name_order(tmp_path):
    for name in ["b.JPG", "a/z.png", "a/notes.txt", "c.png/d.heic", "._b.JPG", ".cache/t.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_pictures([tmp_path, str(tmp_path / "b.JPG"), tmp_path / "named"])
    assert found == [tmp_path / name for name in ["a/z.png", "b.JPG", "c.png/d.heic", "named"]]
