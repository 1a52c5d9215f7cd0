import numpy as np
import pytest
from PIL import Image
from skimage import data

import higan
from higan.api.detection import replaced_share


def with_lsb(pixels, share=1.0):
    random = np.random.default_rng(0)
    replaced = pixels & 0xFE | random.integers(2, size=pixels.shape, dtype=np.uint8)
    return np.where(random.random(pixels.shape) < share, replaced, pixels)


def with_grain(pixels, deviation):
    grain = np.random.default_rng(1).normal(0, deviation, pixels.shape)
    return (pixels + grain).round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("share", [0, 0.3, 0.7, 1])
def test_the_replaced_share_is_a_close_lower_bound(photo, share):
    assert share - 0.12 < replaced_share(with_lsb(photo("chelsea"), share)) < share + 0.03


def test_lsb_in_a_third_of_the_samples_is_flagged(photo):
    assert higan.detect(with_lsb(photo("chelsea"), 1 / 3)).flagged


@pytest.mark.parametrize("name", ["coffee", "chelsea", "astronaut", "rocket"])
def test_grain_is_not_taken_for_lsb(photo, name):
    grainy = with_grain(photo(name), 1)
    assert not higan.detect(grainy).flagged
    assert higan.detect(with_lsb(grainy)).flagged


@pytest.mark.parametrize("sign", [1, -1])
def test_a_scanners_faint_checkerboard_is_not_flagged(photo, sign):
    board = sign * (-1) ** np.indices((256, 256)).sum(0)[..., None] * [0.2, 0, 0.25]
    scan = photo("coffee") + board + np.random.default_rng(3).random((256, 256, 1))
    assert not higan.detect(scan.clip(0, 255).astype(np.uint8)).flagged


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((64, 64, 3), 255, np.uint8),
        np.full((16, 900, 3), 127, np.uint8),
        np.dstack([data.page()] * 3),
        np.where(np.arange(64) % 8, 245, 230).astype(np.uint8)[:, None, None] + np.zeros((64, 3), np.uint8),
        np.asarray(Image.fromarray(data.camera()).convert("1").convert("RGB")),
        np.random.default_rng(2).integers(256, size=(16, 16, 3), dtype=np.uint8),
    ],
    ids=["white", "grey strip", "text", "ruled", "dithered", "noise"],
)
def test_drawings_and_noise_show_no_replaced_bits(pixels):
    assert replaced_share(pixels) < 0.2


@pytest.mark.parametrize("options", [{"model": "paper"}, {"key": bytes(32)}], ids=["paper", "neural"])
def test_the_networks_stegos_are_flagged(photo, options):
    cover = photo("coffee", 96, 96)
    stego = higan.hide(cover, photo("chelsea", 96, 96), **options).image
    assert [higan.detect(picture).flagged for picture in (cover, stego)] == [False, True]
