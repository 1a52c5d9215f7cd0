import shutil
import subprocess
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

import higan
from higan.errors import CapacityError, DamagedError, DetectableError, NothingFoundError
from higan.methods.stealth.jpeg.costs import levels
from higan.pictures import Upload
from higan.pictures.jpeg import Jpeg

KEY = bytes(range(32))


def saved(pixels, quality=90, **options):
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=quality, **options)
    return file.getvalue()


def noise(count):
    return np.random.default_rng(count).bytes(count)


def hide(cover, secret, **options):
    cover = Upload(cover, "cover.jpg") if isinstance(cover, bytes) else cover
    return higan.hide(cover, secret, key=KEY, format="jpg", **options).to_bytes()


def reveal(stego):
    return higan.reveal(Upload(stego, "stego.jpg"), key=KEY).data


def capacity(cover):
    return higan.capacity(Upload(cover, "cover.jpg") if isinstance(cover, bytes) else cover, format="jpg")[
        "stealth"
    ]


def luma(file):
    return Jpeg(file).components[0]


def steps(cover, stego):
    return luma(stego).modes - luma(cover).modes


def test_the_quiet_limit_is_exact_and_only_luma_moves_by_one(photo):
    cover = saved(photo("coffee", 400, 300))
    quiet = capacity(cover).quiet_bytes
    assert 500 < quiet == capacity(cover).quiet_bytes
    stego = hide(cover, noise(quiet))
    assert reveal(stego) == noise(quiet) and np.abs(steps(cover, stego)).max() == 1
    assert len(stego) == pytest.approx(len(cover), rel=0.01)
    for before, after in zip(Jpeg(cover).components[1:], Jpeg(stego).components[1:], strict=True):
        assert np.array_equal(before.raster, after.raster)
    with pytest.raises(DetectableError):
        hide(cover, noise(quiet + 100))


@pytest.mark.parametrize("side", [64, 200])
@pytest.mark.parametrize("name", ["flat", "stripes", "photo"])
def test_any_cover_holds_its_most_in_single_steps(photo, name, side):
    stripes = np.tile(np.uint8([255, 0, 0, 255]), (side, side // 4))  # the largest coefficient there is
    pixels = {
        "flat": np.zeros((side, side), np.uint8),
        "stripes": stripes,
        "photo": photo("camera", side, side),
    }
    cover = saved(pixels[name], 100)
    secret = noise(capacity(cover).file_bytes)
    stego = hide(cover, secret, allow_detectable=True)
    assert reveal(stego) == secret and np.abs(steps(cover, stego)).max() == 1


def test_a_tiny_cover_is_refused_and_holds_nothing(photo):
    cover = saved(photo("coffee", 56, 64))
    with pytest.raises(CapacityError, match="too small"):
        hide(cover, b"a", allow_detectable=True)
    with pytest.raises(NothingFoundError):
        reveal(cover)


@pytest.mark.skipif(not shutil.which("jpegtran"), reason="needs jpegtran")
@pytest.mark.parametrize("shape", ["wide", "square", "symmetric", "odd", "one odd side"])
def test_the_secret_survives_every_lossless_edit(photo, shape):
    pixels = photo("coffee", 160 if shape == "square" else 208, 160)
    pixels = pixels[: 150 if "odd" in shape else None, : 203 if shape == "odd" else None]
    if shape == "symmetric":
        pixels = np.hstack([pixels, pixels[:, ::-1]])
    stego = hide(saved(pixels), noise(60), allow_detectable=True)
    turns = ["-rotate 90", "-rotate 180", "-rotate 270", "-flip horizontal", "-flip vertical", "-transpose"]
    for edit in [*turns, "-transverse", "-progressive", "-optimize", "-grayscale"]:
        edited = subprocess.run(["jpegtran", *edit.split()], input=stego, capture_output=True)
        assert reveal(edited.stdout) == noise(60), edit


def test_the_secret_survives_a_mirror_of_wide_coding_units(photo, tool):
    cover = tool("cjpeg", "-sample", "4x1", stdin=b"P6 208 160 255\n" + photo("coffee", 208, 160).tobytes())
    stego = hide(cover, noise(60), allow_detectable=True)
    assert reveal(tool("jpegtran", "-flip", "horizontal", stdin=stego)) == noise(60)


def test_one_changed_coefficient_is_damage(photo):
    stego = Jpeg(hide(saved(photo("coffee")), noise(300)))
    stego.components[0].modes[4, 4, 9, 9] += 1
    with pytest.raises(DamagedError):
        reveal(stego.to_bytes())


@pytest.mark.parametrize("count", [20, 3000])
@pytest.mark.parametrize("turns", range(4))
def test_changes_keep_to_texture_and_off_the_overhang(count, turns):
    pixels = np.tile(data.grass(), (2, 2))[:900, :1020].copy()
    pixels[:, :512] = 120
    changed = steps(cover := saved(np.rot90(pixels, turns)), hide(cover, noise(count))).any((0, 1))
    assert not changed[-1].any() and not changed[:, -1].any()
    assert changed.any() and not np.rot90(changed, -turns)[:, :62].any()


@pytest.mark.parametrize("turns", range(4))
def test_changes_lean_towards_the_unrounded_photo(turns):
    pixels = np.rot90(data.camera(), turns).copy()
    cover = saved(pixels, 92)
    exact = luma(saved(pixels, 100)).modes / luma(cover).table.reshape(8, 8, 1, 1)
    taken = steps(cover, hide(np.dstack([pixels] * 3), noise(3000)))
    assert np.sum(taken * (exact - luma(cover).modes)) > 0.08 * np.count_nonzero(taken)


@pytest.mark.parametrize("turns", range(4))
def test_as_many_coefficients_shrink_as_grow(turns):
    cover = saved(np.rot90(data.camera(), turns), 85)
    stego = hide(cover, noise(6000), allow_detectable=True)
    growth = np.abs(luma(stego).coefficients[1:]) - np.abs(luma(cover).coefficients[1:])
    assert abs(growth.sum()) < 0.06 * np.count_nonzero(growth)  # blind steps give 0.25


def test_the_finest_table_still_decodes_to_nearly_whole_levels():
    def traces(file):
        return np.cos(2 * np.pi * levels(luma(file).modes, luma(file).table)).mean(0)

    cover = saved(np.tile(data.gravel(), (2, 2)), 100)
    quiet = capacity(cover).quiet_bytes
    stego = hide(cover, noise(quiet))
    changed = steps(cover, stego).any((0, 1)).ravel()
    assert 500 < quiet < capacity(saved(np.tile(data.gravel(), (2, 2)), 95)).quiet_bytes / 5
    assert abs((traces(stego) - traces(cover))[changed].mean()) < 0.025  # blind steps take off 0.07


@pytest.mark.parametrize("quality", [75, 92])
@pytest.mark.parametrize(("paper", "ink"), [(255, 0), (235, 40), (30, 210), (128, 128)])
def test_text_and_flat_colour_hide_nothing_quietly(paper, ink, quality):
    page = Image.new("L", (640, 480), paper)
    ImageDraw.Draw(page).text(
        (5, 5), ("Pack my box with five dozen liquor jugs. " * 3 + "\n") * 30, ink, font_size=13
    )
    assert capacity(saved(np.asarray(page), quality)).quiet_bytes == 0


def test_the_limit_grows_more_slowly_than_the_pixels():
    small, large = (capacity(saved(np.tile(data.camera(), (n, n)))).quiet_bytes for n in (2, 6))
    assert 3 < large / small < 7.5


def test_a_cover_compressed_twice_keeps_the_gaps_in_its_histograms():
    once = saved(np.tile(data.gravel(), (2, 2)), 70)
    cover = saved(np.asarray(Image.open(BytesIO(once))), 92)
    before, after = (
        luma(file).coefficients[1:] for file in (cover, hide(cover, noise(capacity(cover).quiet_bytes)))
    )
    assert capacity(cover).quiet_bytes > 500
    assert np.sum((before == 0) & (after != 0)) < 0.05 * np.sum(before != after)


def test_a_short_message_finds_the_one_busy_corner_of_a_large_cover():
    pixels = np.full((2048, 2560), 120, np.uint8)
    pixels[-1024:, -1024:] = np.tile(data.grass(), (2, 2))
    stego = hide(cover := saved(pixels), noise(200))
    changed = steps(cover, stego).any((0, 1))
    assert reveal(stego) == noise(200) and changed.sum() == changed[-130:, -130:].sum() > 0
