import io
import stat
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from threadpoolctl import threadpool_info, threadpool_limits

import higan
from higan.pictures import Upload
from higan.pictures.metrics import psnr
from higan.work.blas import one_blas_thread

KEY = bytes(range(32))
METHODS = ["neural", "stealth", "robust"]


def resaved(image, file_format, **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return Upload(file.getvalue(), "resaved")


@pytest.mark.parametrize("file_format", ["png", "JPG"])
@pytest.mark.parametrize(
    ("as_bytes", "options"), [(False, {}), (True, {}), (False, {"rate": 1}), (False, {"exact": True})]
)
def test_stealth_is_the_default_for_every_secret_and_format(photo, textured, as_bytes, options, file_format):
    secret = b"noon" if as_bytes else photo("chelsea", *(8, 8) if "exact" in options else (48, 48))
    hidden = higan.hide(textured(), secret, key=KEY, format=file_format, **options)
    found = higan.reveal(Upload(hidden.to_bytes(), "stego"), key=KEY)
    assert hidden.method == found.method == "stealth"
    assert Image.open(io.BytesIO(hidden.to_bytes())).format == {"png": "PNG", "JPG": "JPEG"}[file_format]
    assert (found.image is None) == (as_bytes or "exact" in options)
    if as_bytes:
        assert found.data == secret


@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_describes_its_file_and_what_the_recipient_gets(photo, textured, method):
    secret, file_format = photo("chelsea", 120, 90), "png" if method == "neural" else "jpg"
    hidden = higan.hide(textured(), secret, key=KEY, method=method, format=file_format)
    saved = Image.open(io.BytesIO(hidden.to_bytes())).convert("RGB")
    got = higan.reveal(Upload(hidden.to_bytes(), "stego"), key=KEY).image
    assert np.array_equal(saved, hidden.image)
    assert hidden.psnr == psnr(np.array(textured()), np.array(saved))
    original = Image.fromarray(secret).resize(got.size, Image.Resampling.LANCZOS)
    assert (
        str(hidden.received)
        == f"a picture of {got.width}×{got.height}, at {psnr(np.array(original), np.array(got)):.1f} dB"
    )


@pytest.mark.parametrize(("made", "saved"), [("jpg", "png"), ("png", "jpg")])
def test_a_format_that_would_lose_the_secret_is_refused(textured, tmp_path, made, saved):
    with pytest.raises(higan.UsageError, match=f'lose its secret.*format="{saved}"'):
        higan.hide(textured(), b"noon", key=KEY, format=made).save(tmp_path / f"out.{saved}")
    assert not any(tmp_path.iterdir())
    path = higan.hide(textured(), b"noon", key=KEY, format=made, method="robust").save(
        tmp_path / f"out.{saved}"
    )
    assert higan.reveal(path, key=KEY).data == b"noon"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"passphrase": ""},
        {"passphrase": b"bytes"},
        {"key": b"short"},
        {"key": KEY, "passphrase": "both"},
        {"key": KEY, "method": "magic"},
        {"key": KEY, "method": "neural", "format": "jpg"},
        {"key": KEY, "method": "neural", "exact": True},
        {"key": KEY, "method": "robust", "rate": 1},
        {"key": KEY, "method": "stealth", "model": "keyed"},
        {"key": KEY, "format": "gif"},
        {"passphrase": "unwanted", "model": "paper"},
    ],
)
def test_contradictory_requests_are_refused(photo, options):
    with pytest.raises(higan.UsageError):
        higan.hide(photo("coffee"), photo("chelsea"), **options)


@pytest.mark.parametrize("method", METHODS)
def test_lossless_resaving_keeps_the_secret(photo, method):
    image = higan.hide(photo("coffee"), photo("chelsea", 96, 96), key=KEY, method=method).image
    expected = np.array(higan.reveal(image, key=KEY).image)
    for file in (
        resaved(image, "WEBP", lossless=True),
        resaved(image, "BMP"),
        resaved(image.convert("RGBA"), "PNG"),
    ):
        found = higan.reveal(file, key=KEY)
        assert np.array_equal(found.image, expected)
        assert not found.altered


@pytest.mark.parametrize("method", METHODS)
def test_saving_a_transparent_cover_without_alpha_keeps_the_secret(photo, tmp_path, method):
    cover = np.dstack([photo("coffee"), np.tile(np.arange(256) * 4, (256, 1)).clip(0, 255).astype(np.uint8)])
    hidden = higan.hide(cover, photo("chelsea", 40, 30), key=KEY, method=method, format="bmp")
    path = hidden.save(tmp_path / "stego.bmp")
    assert np.array_equal(Image.open(path), hidden.image)
    assert "over white" in hidden.notices[0]
    found = higan.reveal(path, key=KEY)
    assert (found.image.size, found.altered) == ((40, 30), False)


@pytest.mark.parametrize("method", METHODS)
def test_colours_under_a_secrets_transparent_pixels_never_show(photo, method):
    secret = np.dstack([photo("chelsea", 64, 64), np.full((64, 64), 255, np.uint8)])
    secret[:, :32] = (0, 0, 255, 0)
    found = higan.reveal(higan.hide(photo("coffee"), secret, key=KEY, method=method).image, key=KEY)
    red, _, blue = np.array(found.image.convert("RGB"), int)[:, :24].mean((0, 1))
    assert blue - red < 30


def test_another_format_holds_the_same_picture_or_is_refused(photo):
    hidden = higan.hide(photo("coffee"), photo("chelsea", 40, 30), key=KEY)
    for extension in ("png", "webp", "bmp", "tiff"):
        assert np.array_equal(Image.open(io.BytesIO(hidden.to_bytes(extension))), hidden.image)
    cutout = np.dstack([photo("coffee"), np.tri(256, k=99, dtype=np.uint8) * 255])
    with pytest.raises(higan.UsageError, match="transparency"):
        higan.hide(cutout, b"noon", key=KEY).to_bytes("bmp")


def test_saving_guards_files(photo, tmp_path):
    cover, stego = tmp_path / "cover.png", tmp_path / "stego.png"
    Image.fromarray(photo("coffee")).save(cover)
    hidden = higan.hide(cover, photo("chelsea"), key=KEY)
    with pytest.raises(higan.OutputError, match="input"):
        hidden.save(cover, force=True)
    with pytest.raises(higan.UsageError, match="JPEG"):
        hidden.save(tmp_path / "stego.jpg")
    hidden.save(stego)
    with pytest.raises(higan.OutputError, match="exists"):
        hidden.save(stego)
    revealed = higan.reveal(stego, key=KEY).save(tmp_path)
    assert stat.S_IMODE(revealed.stat().st_mode) == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cover.png", "secret.png", "stego.png"]


def test_a_stored_name_stays_inside_the_folder(photo, tmp_path):
    stego = higan.hide(photo("coffee"), Upload(b"text", "../../.profile"), key=KEY).image
    assert higan.reveal(stego, key=KEY).save(tmp_path) == tmp_path / "profile"
    with pytest.raises(higan.OutputError, match="name of your own"):
        higan.reveal(stego, key=KEY).save(tmp_path, force=True)


def test_one_lazily_opened_image_can_be_cover_and_secret(photo):
    image = Image.open(io.BytesIO(resaved(Image.fromarray(photo("coffee")), "PNG").data))
    assert higan.hide(image, image, key=KEY).psnr > 45


def test_a_damaged_picture_is_not_hidden_as_a_file(photo):
    whole = resaved(Image.fromarray(photo("chelsea")), "PNG")
    with pytest.raises(higan.InputError, match=r"truncated.*--exact"):
        higan.hide(photo("coffee"), Upload(whole.data[:2000], "cut"), key=KEY)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    passphrase=st.text(min_size=1, max_size=20).map(lambda text: text + "é"),
    data=st.binary(max_size=100),
    mode=st.sampled_from(["RGB", "RGBA", "L", "LA", "P", "1", "CMYK"]),
    method=st.sampled_from(["stealth", "robust"]),
)
def test_any_passphrase_mode_and_payload(photo, passphrase, data, mode, method):
    cover = Image.fromarray(photo("coffee", 260, 190)).convert(mode)
    hidden = higan.hide(cover, data, passphrase=passphrase, method=method, allow_detectable=True)
    stego = Upload(hidden.to_bytes(), "stego")
    assert higan.reveal(stego, passphrase=unicodedata.normalize("NFD", passphrase)).data == data


def test_four_threads_at_once(photo):
    def round_trip(number):
        secret, key = photo("chelsea", 40 + number, 40), bytes([number]) * 32
        stego = higan.hide(photo("coffee"), secret, key=key, method=METHODS[number % 3]).image
        return psnr(secret, np.array(higan.reveal(stego, key=key).image))

    with ThreadPoolExecutor(4) as pool:
        assert min(pool.map(round_trip, range(12))) > 28


@pytest.mark.parametrize("file_format", ["png", "jpg"])
def test_the_quiet_limit_is_what_goes_by_default(textured, file_format):
    def hide(size, **options):
        file = Upload(
            np.random.default_rng(0).bytes(size), "".join(map(chr, range(58, 122))).replace("\\", "0")
        )
        return higan.hide(textured(), file, key=KEY, format=file_format, **options)

    holds = higan.capacity(textured(), format=file_format)["stealth"]
    assert 100 < holds.quiet_bytes < holds.file_bytes
    assert not any("quiet limit" in notice for notice in hide(holds.quiet_bytes).notices)
    with pytest.raises(higan.DetectableError, match=f"{holds.quiet_bytes:,} quietly.*--allow-detectable"):
        hide(holds.quiet_bytes + 1)
    for way_on in ({"allow_detectable": True}, {"rate": 0.45}):
        assert "quiet limit" in hide(holds.quiet_bytes + 1, **way_on).notices[-1]
    assert hide(holds.file_bytes, allow_detectable=True).received.exact
    with pytest.raises(higan.CapacityError, match="this cover holds"):
        hide(holds.file_bytes + 1, allow_detectable=True)


@pytest.mark.parametrize("file_format", ["png", "jpg"])
def test_a_page_of_text_hides_nothing_quietly(photo, file_format):
    page = Image.new("RGB", (640, 480), "white")
    ImageDraw.Draw(page).multiline_text(
        (9, 9), "The quick brown fox jumps over the lazy dog. " * 2 + "\nAnd again\n" * 14, "black"
    )
    for secret in (b"meet at noon", photo("chelsea")):
        with pytest.raises(higan.DetectableError, match="too little texture"):
            higan.hide(page, secret, key=KEY, format=file_format)
        hidden = higan.hide(page, secret, key=KEY, format=file_format, allow_detectable=True)
        assert higan.reveal(Upload(hidden.to_bytes(), "page"), key=KEY).method == "stealth"


def test_robust_holds_what_capacity_says(textured):
    most = higan.capacity(textured())["robust"].file_bytes
    data = np.random.default_rng(0).bytes(2 * most)
    assert (
        higan.reveal(higan.hide(textured(), data[:most], key=KEY, method="robust").image, key=KEY).data
        == data[:most]
    )
    with pytest.raises(higan.CapacityError):
        higan.hide(textured(), data, key=KEY, method="robust")


def test_the_papers_model_works_at_any_size_and_says_that_it_is_public(photo):
    cover = photo("coffee", 131, 97)
    hidden = higan.hide(cover, photo("chelsea", 131, 97), model="paper")
    found = higan.reveal(hidden.image, model="paper")
    assert "anyone with its weights" in hidden.notices[0]
    assert hidden.psnr > 30
    assert psnr(photo("chelsea", 131, 97), np.array(found.image)) > 29


def test_the_detector_flags_loud_methods_and_leaves_photos_alone(photo):
    cover = photo("rocket", 300, 200)
    lsb = cover & 0xFE | np.random.default_rng(0).integers(2, size=cover.shape, dtype=np.uint8)
    neural = higan.hide(cover, photo("chelsea", 300, 200), key=KEY, method="neural").image
    paper = higan.hide(cover[:96, :96], photo("chelsea"), model="paper").image
    assert [higan.detect(picture).flagged for picture in (cover, lsb, neural, paper)] == [
        False,
        True,
        True,
        True,
    ]
    assert higan.detect(higan.hide(cover, b"noon", key=KEY, method="robust").image).score == 1


def test_blas_has_one_thread_until_the_last_caller_leaves():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}
