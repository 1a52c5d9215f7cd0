"""A stego's file looks like any other: the cover's kind of JPEG, as `jpegtran` writes it, or Pillow's PNG."""

import contextlib
import io

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, JpegImagePlugin

import higan
from higan.pictures import Upload
from higan.pictures.jpeg import QUALITY, Jpeg

KEY, NOTE = bytes(range(32)), np.random.default_rng(0).bytes(120)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def saved(image, file_format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, file_format, **{"quality": 90} | options)
    return file.getvalue()


def hide(cover, **options):
    cover = Upload(cover, "cover") if isinstance(cover, bytes) else cover
    return higan.hide(cover, NOTE, key=KEY, **{"format": "jpg"} | options).to_bytes()


def reveal(stego):
    return higan.reveal(Upload(stego, "stego"), key=KEY).data


def form(data):
    image = Image.open(io.BytesIO(data))
    sampling = image.mode == "RGB" and [layer[1:3] for layer in image.layer]
    return image.size, image.mode, image.quantization, sampling, "progressive" in image.info


@pytest.mark.parametrize(
    ("mode", "options", "transcoding", "flags"),
    [
        ("RGB", {}, None, []),
        ("RGB", {"optimize": True}, None, ["-optimize"]),
        ("RGB", {"progressive": True}, None, ["-progressive"]),
        ("RGB", {"subsampling": "4:4:4"}, None, []),
        ("RGB", {"subsampling": "4:2:2"}, None, []),
        ("RGB", {"subsampling": "4:2:2"}, ["-transpose"], []),  # 4:4:0
        ("RGB", {"restart_marker_rows": 1}, None, []),
        ("RGB", {"restart_marker_blocks": 1, "subsampling": "4:4:4"}, None, ["-restart", "1B"]),
        ("RGB", {"qtables": "web_high", "quality": -1}, None, []),
        ("RGB", {}, ["-grayscale"], []),
        ("L", {}, None, []),
        ("L", {"progressive": True, "subsampling": "4:2:0"}, None, ["-progressive"]),
    ],
)
def test_a_jpeg_keeps_its_form_and_jpegtran_reproduces_it(textured, tool, mode, options, transcoding, flags):
    cover = saved(textured(331, 247).convert(mode), **options)
    cover = tool("jpegtran", *transcoding, stdin=cover) if transcoding else cover
    stego = hide(cover)
    assert form(stego) == form(cover)
    assert len(stego) == pytest.approx(len(cover), rel=0.04)
    assert tool("jpegtran", "-copy", "all", *flags, stdin=stego) == stego
    steps = [
        after.raster - before.raster
        for before, after in zip(Jpeg(cover).components, Jpeg(stego).components, strict=True)
    ]
    assert max(np.abs(step).max() for step in steps) == 1
    for edit in (["-optimize"], ["-progressive"], ["-restart", "2"]):
        assert reveal(tool("jpegtran", "-copy", "none", *edit, stdin=stego)) == NOTE


def test_other_covers_become_an_ordinary_jpeg(textured, tool):
    image, heic = textured(331, 247), io.BytesIO()
    pillow_heif.from_pillow(image).save(heic, quality=90)
    covers = [
        np.asarray(image),
        saved(image, "PNG"),
        heic.getvalue(),
        saved(image.convert("CMYK")),
        saved(image, keep_rgb=True),
    ]
    for stego in map(hide, covers):
        assert stego[:600] == saved(image, quality=QUALITY)[:600]
        assert JpegImagePlugin.get_sampling(Image.open(io.BytesIO(stego))) == 2
        assert tool("jpegtran", "-copy", "all", stdin=stego) == stego
        assert reveal(stego) == NOTE


def test_a_png_is_what_pillow_saves(textured):
    stego = hide(textured(), format="png")
    assert stego == saved(Image.fromarray(np.asarray(Image.open(io.BytesIO(stego)))), "PNG")


@pytest.mark.parametrize("output", ["jpg", "png", "webp"])
@pytest.mark.parametrize("kind", ["JPEG", "MPO", "WEBP"])
@pytest.mark.parametrize("keep", [False, True])
def test_only_orientation_and_profile_are_kept_unless_asked(textured, tool, keep, kind, output):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "my camera"
    exif.get_ifd(0x8825)[1] = "N"
    frames = {"save_all": True, "append_images": [textured(64, 48)]} if kind == "MPO" else {}
    cover = saved(
        textured(), kind, exif=exif, xmp=b"my address", comment="my words", icc_profile=PROFILE, **frames
    )
    stego = hide(cover + b"my trailer" * (kind == "JPEG"), format=output, keep_metadata=keep)
    image = Image.open(io.BytesIO(stego))
    own_coefficients = output == "jpg" and kind != "WEBP"
    assert (image.info["icc_profile"], image.getexif().get(0x0112, 1)) == (
        PROFILE,
        6 if own_coefficients else 1,
    )
    assert (image.width > image.height) == own_coefficients
    assert [b"my camera" in stego, b"my address" in stego, bool(image.getexif().get_ifd(0x8825))] == [
        keep
    ] * 3
    assert (b"my words" in stego) == (keep and own_coefficients)
    assert b"my trailer" not in stego and b"MPF" not in stego[:3000]
    assert reveal(stego) == NOTE
    if output == "jpg":
        assert tool("jpegtran", "-copy", "all", stdin=stego) == stego


def test_a_jpeg_opens_after_a_new_orientation_tag_or_a_lossless_turn(textured, tool):
    stego, exif = hide(saved(textured())), Image.Exif()
    exif[0x0112] = 8
    segment = exif.tobytes()
    assert (
        reveal(stego[:2] + b"\xff\xe1" + (2 + len(segment)).to_bytes(2, "big") + segment + stego[2:]) == NOTE
    )
    for turn in (["-rotate", "90"], ["-rotate", "180"], ["-flip", "horizontal"], ["-transverse"]):
        assert reveal(tool("jpegtran", "-perfect", *turn, stdin=stego)) == NOTE


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.booleans(), st.dictionaries(st.integers(2, 1500), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_jpeg_gives_a_stego_or_a_clear_error(textured, progressive, changes):
    cover = bytearray(saved(textured(96, 80), progressive=progressive, comment="x"))
    for place, value in changes.items():
        cover[place] = value
    with contextlib.suppress(higan.HiganError):
        assert reveal(hide(bytes(cover), allow_detectable=True)) == NOTE
