"""What `stealth` makes of a cover when the stego is lossless: its quiet limit, and its JPEG history."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from skimage import data

import higan
from higan.methods.stealth.pixels.export import export_size
from higan.methods.stealth.pixels.history import was_jpeg

KEY = bytes(range(32))
COFFEE = Image.fromarray(data.coffee())


def quiet_bytes(cover, **options):
    return higan.capacity(cover, format="png", **options)["stealth"].quiet_bytes


def hide(cover, size, **options):
    """Random bytes, which must come back."""
    secret = np.random.default_rng(size).bytes(size)
    hidden = higan.hide(cover, secret, key=KEY, format="png", **options)
    assert higan.reveal(hidden.stego, key=KEY).data == secret
    return hidden


def as_jpeg(image, quality=90):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file)


def page():
    image = Image.new("RGB", (640, 480), "white")
    for top in range(0, 480, 13):
        ImageDraw.Draw(image).text((4, top), "Meet at the pier at nine, and come alone. " * 4, fill="navy")
    return image


def gradient():
    y, x = np.mgrid[:300, :400]
    return Image.fromarray(np.dstack([0.37 * x + 0.1 * y, 0.61 * y, 0.4 * np.hypot(x, y)]).astype(np.uint8))


ARTIFICIAL = {
    "page": page(),
    "gradient": gradient(),
    "flat": Image.new("RGB", (300, 300), (90, 140, 200)),
    "checkerboard": Image.fromarray(data.checkerboard()),
    "palette": COFFEE.convert("P"),
    "black and white": COFFEE.convert("1"),
}


@pytest.mark.parametrize("name", ARTIFICIAL)
def test_a_picture_without_a_photos_noise_hides_nothing_quietly(name):
    cover = ARTIFICIAL[name]
    assert quiet_bytes(cover) == 0
    with pytest.raises(higan.DetectableError):
        hide(cover, 10)
    assert hide(cover, 10, allow_detectable=True).stego.size == cover.size


def test_the_limit_follows_texture_and_grows_more_slowly_than_the_pixels():
    assert 0 < quiet_bytes(COFFEE.filter(ImageFilter.GaussianBlur(0.8))) < quiet_bytes(COFFEE) / 2
    assert 3.5 < quiet_bytes(np.tile(COFFEE, (3, 3, 1))) / quiet_bytes(COFFEE) < 7


def test_flat_or_transparent_surroundings_add_nothing_to_the_limit():
    alone = quiet_bytes(COFFEE)
    framed = Image.new("RGB", (900, 600), "white")
    masked = Image.fromarray(np.tile(COFFEE, (2, 2, 1))).convert("RGBA")
    masked.putalpha(0)
    for cover in (framed, masked):
        cover.paste(COFFEE.convert(cover.mode), (100, 100))
        assert 0.8 * alone < quiet_bytes(cover) < 1.1 * alone


@pytest.mark.parametrize("cover", [COFFEE.crop((200, 100, 400, 300)), as_jpeg(COFFEE)])
def test_the_limit_leaves_room_for_a_recipient(cover):
    identity = higan.keygen()
    secret = np.random.default_rng(0).bytes(quiet_bytes(cover, recipient=identity.recipient))
    assert len(secret) == quiet_bytes(cover) - 16
    hidden = higan.hide(cover, secret, recipient=identity.recipient, format="png")
    assert higan.reveal(hidden.stego, identity=identity).data == secret


@pytest.mark.parametrize("quality", [25, 60, 90, 100])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_decoded_jpeg_is_known_however_it_is_cropped_and_turned(quality, mode):
    decoded = as_jpeg(COFFEE.convert(mode), quality).convert("RGB")
    pixels = np.asarray(decoded)
    assert all(map(was_jpeg, (pixels, np.rot90(pixels[3:, 5:]), pixels[101:300, 202:403][:, ::-1])))
    assert not was_jpeg(np.asarray(decoded.resize((576, 384), Image.Resampling.LANCZOS)))


@pytest.mark.parametrize("name", ["astronaut", "coffee", "camera", "brick", "colorwheel", "logo"])
def test_other_pictures_keep_their_size(name):
    cover = getattr(data, name)()
    assert hide(cover, 10, allow_detectable=True).stego.size == cover.shape[1::-1]


@pytest.mark.parametrize(
    ("given", "exported"),
    [((4032, 3024), (3840, 2880)), ((2448, 3264), (2250, 3000)), ((2048, 1536), (1920, 1440))],
)
def test_a_jpeg_goes_to_a_usual_size(given, exported):
    assert export_size(given) == exported


@pytest.mark.parametrize("as_pixels", [False, True])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_jpegs_stego_is_pillows_export_with_near_ties_rounded_the_other_way(as_pixels, mode):
    file = as_jpeg(COFFEE.convert(mode))
    cover, size = np.asarray(file) if as_pixels else file, (512, 341)
    hidden = hide(cover, quiet_bytes(cover) // 4)
    assert "block grid" in hidden.notices[0]
    assert not was_jpeg(hidden.stego.pixels)
    decoded = file.convert("RGB")
    exported = np.asarray(decoded.resize(size, Image.Resampling.LANCZOS))
    assert np.array_equal(hidden.cover.pixels, exported)

    steps = hidden.stego.pixels.astype(int) - exported
    assert np.abs(steps).max() == 1
    assert (steps == steps[..., :1]).all() == (mode == "L")
    narrowed = decoded.getchannel("G").resize((512, 400), Image.Resampling.LANCZOS)
    exact = np.asarray(narrowed.convert("F").resize(size, Image.Resampling.LANCZOS))
    misses = np.abs(hidden.stego.pixels[..., 1] - exact.clip(0, 255))[steps[..., 1] != 0]
    assert np.median(misses) < 0.7  # blind steps would give 1


@pytest.mark.parametrize("share", [0.15, 1])
def test_a_saturated_jpeg_holds_what_it_says(share):
    cover = as_jpeg(COFFEE.resize((140, 140)).point(lambda level: 6 * level - 500))
    size = int(share * higan.capacity(cover, format="png")["stealth"].file_bytes)
    hidden = hide(cover, size, allow_detectable=True)
    assert np.abs(hidden.stego.pixels.astype(int) - hidden.cover.pixels).max() == 1


def test_a_decoded_jpeg_with_transparency_is_scaled_too():
    cover = as_jpeg(COFFEE).convert("RGBA")
    cover.paste((0, 0, 0, 0), (0, 0, 100, 100))
    stego = hide(cover, 500).stego
    assert stego.size == (512, 341) and stego.alpha[0, 0] == 0
