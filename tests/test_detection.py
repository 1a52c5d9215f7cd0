import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from skimage import data

import higan
from higan.api.detection.lsb import replaced_share
from higan.pictures import Upload
from higan.pictures.jpeg import Jpeg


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


@pytest.mark.parametrize(
    ("options", "test"),
    [({"model": "paper"}, "network"), ({"key": bytes(32), "method": "neural"}, "signature")],
)
def test_the_networks_stegos_are_flagged_and_only_a_signature_is_certain(photo, options, test):
    cover = photo("coffee", 96, 96)
    stego = higan.hide(cover, photo("chelsea", 96, 96), **options).image
    before, after = map(higan.detect, (cover, stego))
    assert (before.flagged, before.test, before.reason) == (False, None, None)
    assert (after.flagged, after.test, after.certain) == (True, test, test == "signature")


@pytest.fixture(scope="module")
def camera_jpeg(tmp_path_factory):
    """Three megapixels of smooth and busy parts, from photos that were never JPEGs."""
    parts = [
        data.astronaut(),
        data.immunohistochemistry(),
        *(np.dstack([grey] * 3) for grey in (data.gravel(), data.camera())),
    ]
    strip = np.hstack(parts)
    path = tmp_path_factory.mktemp("camera") / "cover.jpg"
    Image.fromarray(np.vstack([np.roll(strip, (shift, shift), (0, 1)) for shift in (1, 3, 6)])).save(
        path, quality=92
    )
    return path


def changed(path, change, components=3):
    jpeg, random = Jpeg(path.read_bytes()), np.random.default_rng(0)
    for component in jpeg.components[:components]:
        draws = random.random(component.raster.shape)
        draws[::8, ::8] = 1
        component.raster[:] = change(component.raster, draws)
    return jpeg.to_bytes()


def test_nsf5_is_named(camera_jpeg):
    stego = changed(
        camera_jpeg, lambda values, draws: values - np.sign(values) * (draws < 0.04), components=1
    )
    assert higan.detect(Upload(stego, "a.jpg")).test == "nsf5"


def test_replaced_coefficients_are_named(camera_jpeg):
    stego = changed(camera_jpeg, lambda values, draws: values ^ ((draws < 0.1) & (values >> 1 != 0)))
    assert higan.detect(Upload(stego, "a.jpg")).test == "outguess"


@pytest.mark.parametrize(
    "command",
    [
        "steghide embed -p a -cf cover.jpg -ef secret -sf stego.jpg",
        "outguess -F- -i 2 -k a -d secret cover.jpg stego.jpg",
    ],
    ids=["steghide", "outguess"],
)
def test_the_command_names_the_real_tool(camera_jpeg, tmp_path, run, command):
    tool, *_ = arguments = command.split()
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    shutil.copy(camera_jpeg, tmp_path)
    (tmp_path / "secret").write_bytes(np.random.default_rng(0).bytes(camera_jpeg.stat().st_size // 40))
    subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
    rows = json.loads(run("detect", "cover.jpg", "stego.jpg", "--json").stdout)
    assert [(row["test"], row["certain"]) for row in rows] == [(None, False), (tool, False)]
    assert tool in run("detect", "stego.jpg").stdout.decode().lower()


@pytest.mark.parametrize(("quality", "scale"), [(75, 1), (85, 1), (97, 1), (90, 2)])
def test_saving_a_jpeg_again_is_not_flagged(camera_jpeg, quality, scale):
    again = io.BytesIO()
    Image.open(camera_jpeg).reduce(scale).save(again, "JPEG", quality=quality)
    assert not higan.detect(Upload(again.getvalue(), "a.jpg")).flagged


def test_the_default_jpeg_stego_is_not_flagged(camera_jpeg, photo):
    stego = higan.hide(camera_jpeg, photo("coffee"), key=bytes(32), format="jpg").to_bytes()
    assert not higan.detect(Upload(stego, "a.jpg")).flagged


@pytest.mark.parametrize("size", [(64, 64), (89, 89), (96, 3000), (3000, 96)])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_any_shape_of_jpeg_is_judged(photo, size, mode):
    file = io.BytesIO()
    Image.fromarray(photo("coffee", *size)).convert(mode).save(file, "JPEG")
    assert not higan.detect(Upload(file.getvalue(), "a.jpg")).flagged
