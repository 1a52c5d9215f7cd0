"""Finding a stego that was cropped, turned or screenshotted, in either format."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageDraw
from robust_helpers import KEY, NOTE, flat, full_stego, hide, landscape, largest_file, noted, photo, reveal

from higan.envelope.credentials import RawKey
from higan.envelope.payload import unpack
from higan.errors import NothingFoundError, WrongPassphraseError
from higan.methods import load_method
from higan.methods.robust.tiled import grids, writer
from higan.pictures import Picture, Upload, read_picture
from higan.pictures.channel import Channel
from higan.work import reporting_to

has_signature = load_method("robust").has_signature


@cache
def stego_and_secret(kind):
    if kind == "crop-proof":
        return noted().stego, NOTE
    if kind == "full":
        return full_stego().stego, largest_file(landscape())
    if kind == "fixed blocks":
        return hide(photo((400, 300)), NOTE).stego, NOTE
    # Format 1's scalable grid, which `hide` no longer chooses.
    (grid,) = grids.whole_grids(landscape().size)
    grid = replace(grid, profile=replace(grid.profile, code_rate=0.6))
    return Picture(writer.write(landscape().pixels, grid, RawKey(KEY), NOTE.pack(5000))), NOTE


def cropped(picture, left, top, right, bottom):
    return Picture(picture.pixels[top:bottom, left:right])


def screenshot(picture, size, corner, paper, ink):
    screen = Image.new("RGB", size, paper)
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, size[0], 140), "teal")
    for top in range(180, size[1], 150):
        draw.rounded_rectangle((30, top, 800, top + 90), 30, "grey")
        draw.text((60, top + 20), "Where did you take that picture?", ink, font_size=40)
    screen.paste(picture.resized((1000, 667)).to_image(), corner)
    return Picture(np.asarray(screen))


@pytest.mark.parametrize("kind", ["full", "crop-proof", "scalable"])
@pytest.mark.parametrize(
    "screen", [((1170, 2532), (131, 1203), "white", "black"), ((3840, 2160), (2502, 77), "black", "white")]
)
def test_a_screenshot_gives_the_secret(kind, screen):
    stego, secret = stego_and_secret(kind)
    shot = screenshot(stego, *screen)
    assert reveal(shot, Channel(quality=85)) == secret
    assert load_method("robust").has_signature(shot)


@pytest.mark.parametrize("kind", ["full", "scalable"])
@pytest.mark.parametrize("box", [(16, 10, -16, -10), (0, 3, -5, None)])
def test_a_trimmed_stego_gives_the_secret(kind, box):
    stego, secret = stego_and_secret(kind)
    assert reveal(cropped(stego, *box), Channel()) == secret


@pytest.mark.parametrize("kind", ["full", "scalable", "fixed blocks"])
@pytest.mark.parametrize("orientation", [2, 6, 7])
def test_a_turned_stego_gives_the_secret_and_bears_the_signature(kind, orientation):
    stego, secret = stego_and_secret(kind)
    assert has_signature(stego.turned(orientation))
    assert reveal(stego.turned(orientation)) == secret


@pytest.mark.parametrize("box", [(0, 0, 1600, 534), (797, 0, 1600, 1067), (333, 301, 1466, 1056)])
def test_a_note_survives_any_half(box):
    half = cropped(noted().stego, *box)
    assert has_signature(half)
    assert reveal(half, Channel()) == NOTE


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_jpeg_is_read_without_decoding_its_colours(orientation):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    stored = noted().stego.resized((3301, 2201)).turned(8 if orientation == 6 else 1)
    stored.to_image().save(file, "JPEG", exif=exif)
    stego = read_picture(Upload(file.getvalue(), "large.jpg"), lazy=True)
    assert has_signature(stego)
    assert unpack(load_method("robust").extract(stego, RawKey(KEY))) == NOTE
    assert "pixels" not in vars(stego)


def test_a_note_survives_a_crop_that_is_enlarged_and_turned():
    portrait = cropped(noted().stego, 373, 0, 1227, 1067).resized((1080, 1350))
    assert reveal(portrait.turned(8), Channel()) == NOTE


def test_a_wrong_passphrase_is_told_in_a_crop():
    with pytest.raises(WrongPassphraseError):
        reveal(cropped(noted().stego, 300, 200, 1500, 1000), key=b"k" * 32)


def test_only_an_edited_stego_is_searched():
    labels = set()
    with reporting_to(lambda label, done, total: labels.add(label)):
        reveal(noted().stego, Channel(quality=70, long_side=1080))
        assert "Searching the picture" not in labels
        reveal(cropped(noted().stego, 300, 200, 1500, 1000))
        assert "Searching the picture" in labels


@pytest.mark.parametrize(
    "picture",
    [
        landscape(),
        photo((600, 400)),
        flat((900, 512), "white"),
        screenshot(landscape(), (1170, 2532), (131, 1203), "white", "black"),
    ],
)
def test_an_innocent_picture_is_not_blamed_on_the_passphrase(picture):
    assert not has_signature(picture)
    with pytest.raises(NothingFoundError) as raised:
        reveal(picture)
    assert raised.type is NothingFoundError
