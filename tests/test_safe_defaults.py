"""What must not leak, be lost or mislead when nothing but the defaults is used."""

import io
import struct
import threading
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from cryptography.exceptions import UnsupportedAlgorithm
from PIL import AvifImagePlugin, Image, ImageDraw

import higan
from higan.envelope.payload import SecretPicture
from higan.methods import load_method
from higan.methods.base import Options
from higan.pictures import Upload, read_picture
from higan.pictures.picture import TURNS

KEY = bytes(range(32))
METHODS = ["neural", "stealth", "robust"]


def saved(image, file_format, name="picture", **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return Upload(file.getvalue(), name)


def there_and_back(cover, secret, **options):
    hidden = higan.hide(cover, secret, key=KEY, **options)
    return higan.reveal(Upload(hidden.to_bytes(), "stego"), key=KEY)


@pytest.mark.parametrize("turn", [None, Image.Transpose.ROTATE_90])
@pytest.mark.parametrize("first", ["neural", "robust", "paper"])
def test_a_stego_is_refused_as_a_cover(photo, textured, first, turn):
    lock = {} if first == "paper" else {"key": KEY}
    stego = higan.hide(textured(128, 96), photo("chelsea", 40, 30), method=first, **lock).image
    stego = stego.transpose(turn) if turn else stego
    for second in METHODS:
        with pytest.raises(higan.UsedCoverError, match=f"`{first}`.*original photo"):
            higan.hide(stego, photo("rocket", 12, 8), key=KEY, method=second)
    assert higan.capacity(stego)["stealth"].quiet_bytes == 0


@pytest.mark.parametrize("file_format", ["png", "jpg"])
@pytest.mark.parametrize("method", ["stealth", "robust"])
def test_hiding_over_stealth_leaves_only_the_new_secret(textured, method, file_format):
    old = higan.hide(textured(), b"OLD", key=bytes(32), format=file_format).to_bytes()
    new = higan.hide(Upload(old, "cover"), b"NEW", key=KEY, method=method, format=file_format)
    with pytest.raises(higan.HiganError):
        higan.reveal(Upload(new.to_bytes(), "stego"), key=bytes(32))


def deep_colour_png():
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", 1, 1, 16, 2),
        b"IDAT" + zlib.compress(b"\0\0\7\1\2\3\4"),
        b"IEND",
    ]
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return Upload(b"\x89PNG\r\n\x1a\n" + body, "deep.png")


def tiff(array):
    file = io.BytesIO()
    tifffile.imwrite(file, array, photometric="rgb" if array.ndim == 3 else None, metadata=None)
    return Upload(file.getvalue(), "deep.tif")


FRAMES = [Image.new("RGB", (4, 4), colour) for colour in ("red", "blue")]
TEN_BITS = np.arange(0, 1024, 64, dtype=np.uint16).reshape(4, 4)


@pytest.mark.parametrize(
    "file",
    [
        saved(Image.fromarray(TEN_BITS), "PNG"),
        deep_colour_png(),
        tiff(np.dstack([TEN_BITS] * 3)),
        tiff(TEN_BITS.astype(np.float32)),
        tiff(np.dstack([TEN_BITS] * 3).astype(np.float32)),
        *(
            saved(FRAMES[0], kind, save_all=True, append_images=FRAMES[1:])
            for kind in ("TIFF", "GIF", "PNG", "WEBP")
        ),
    ],
)
def test_what_8_bit_pixels_cannot_hold_goes_as_a_file(textured, file):
    assert there_and_back(textured(), file).data == file.data
    with pytest.raises(higan.UsageError, match=r"goes as the file.*leave the method out"):
        higan.hide(textured(), file, key=KEY, method="neural")


def test_such_an_image_in_memory_is_refused(textured):
    for exact in (False, True):
        with pytest.raises(higan.InputError, match="give its file"):
            higan.hide(textured(), Image.fromarray(TEN_BITS), key=KEY, exact=exact)


def test_phone_photos_stay_photos(photo, textured):
    image, heic = Image.fromarray(photo("chelsea", 64, 48)), io.BytesIO()
    deep = (np.asarray(image).astype(np.uint16) * 257).tobytes()
    pillow_heif.from_bytes("RGB;16", image.size, deep).save(heic)
    with_gain_map = saved(image, "MPO", save_all=True, append_images=[image.convert("L")])
    for file in (Upload(heic.getvalue(), "photo.heic"), with_gain_map):
        assert there_and_back(textured(), file).image.size == (64, 48)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("inks", [["white"], ["black"], ["white", "black"]])
def test_a_drawing_on_transparency_is_never_blank(textured, method, inks):
    drawing = Image.new("RGBA", (64, 32))
    for place, ink in enumerate(inks):
        ImageDraw.Draw(drawing).rectangle((8 + 32 * place, 8, 23 + 32 * place, 23), ink)
    found = there_and_back(textured(), drawing, method=method)
    for file_format in ("jpg", "bmp"):
        grey = np.array(Image.open(io.BytesIO(found.to_bytes(file_format))).convert("L"), int)
        assert all(abs(grey[16, 16 + 32 * place] - grey[2, 2]) > 100 for place in range(len(inks)))


@pytest.mark.parametrize("method", [*METHODS, "paper"])
def test_colours_that_were_erased_from_a_cover_do_not_go_out(photo, textured, method):
    cover = np.array(textured(160, 128).convert("RGBA"))
    cover[:32] = 255, 0, 0, 0
    lock = {} if method == "paper" else {"key": KEY}
    stego = higan.hide(cover, photo("chelsea", 16, 16), method=method, **lock).stego.pixels.astype(int)
    assert np.abs(stego[:24, :, 0] - stego[:24, :, 2]).mean() < 8


def test_av1_has_higans_size_limit_and_not_pillows(photo, textured, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100_000)  # which caps AVIF at half of it
    secret = Image.fromarray(photo("chelsea", 20, 15)).resize((320, 240), Image.Resampling.BICUBIC)
    assert there_and_back(textured(), secret, rate=0.45).image.size == (320, 240)
    assert read_picture(saved(secret, "AVIF", speed=10)).size == (320, 240)
    assert Image.MAX_IMAGE_PIXELS == 100_000


def test_a_pillow_without_avif_is_named(photo, textured, monkeypatch):
    stego, avif = higan.hide(textured(), photo("chelsea"), key=KEY).image, saved(textured(), "AVIF", speed=10)
    monkeypatch.setattr(AvifImagePlugin, "SUPPORTED", False)
    for call in (
        lambda: higan.hide(textured(), photo("chelsea"), key=KEY),
        lambda: higan.hide(avif, b"noon", key=KEY),
        lambda: higan.reveal(stego, key=KEY),
    ):
        with pytest.raises(higan.UnsupportedError, match="no AVIF support"):
            call()


def test_a_cryptography_without_argon2_is_named(textured, monkeypatch):
    def refuse(**_):
        raise UnsupportedAlgorithm("this version of OpenSSL does not support argon2id")

    monkeypatch.setattr("higan.envelope.credentials.Argon2id", refuse)
    for call in (
        lambda: higan.hide(textured(), b"noon", passphrase="p"),
        lambda: higan.reveal(textured(), passphrase="p"),
    ):
        with pytest.raises(higan.UnsupportedError, match="no Argon2id"):
            call()


@pytest.mark.parametrize("method", METHODS)
def test_a_turned_mirrored_or_tagged_stego_opens(photo, textured, method):
    stego = higan.hide(textured(210, 150), photo("chelsea", 24, 16), key=KEY, method=method).image
    expected = np.array(higan.reveal(stego, key=KEY).image)
    for orientation, turn in TURNS.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        for edited in (stego.transpose(turn), saved(stego, "PNG", exif=exif)):
            found = higan.reveal(edited, key=KEY)
            assert np.array_equal(found.image, expected)
            assert not found.altered


@pytest.mark.parametrize("method", ["neural", "stealth"])
def test_a_lossless_heif_opens(photo, textured, method):
    stego, heic = higan.hide(textured(), photo("chelsea", 24, 16), key=KEY, method=method).image, io.BytesIO()
    pillow_heif.from_pillow(stego).save(heic, quality=-1, chroma=444, matrix_coefficients=0)
    assert higan.reveal(Upload(heic.getvalue(), "stego.heic"), key=KEY).method == method


def test_nothing_found_gives_the_likely_causes_and_a_way_on(textured):
    with pytest.raises(higan.NothingFoundError, match=r"key is wrong.*no secret.*re-saved.*sent as a file"):
        higan.reveal(saved(textured(), "JPEG"), key=KEY)


@pytest.mark.parametrize("name", ["coffee", "chelsea", "astronaut", "rocket"])
def test_the_papers_model_finds_nothing_in_a_photo(photo, name):
    with pytest.raises(higan.NothingFoundError, match="did not make this picture"):
        higan.reveal(photo(name, 96, 96), model="paper")


@pytest.mark.parametrize("size", [(64, 48), (33, 17), (8, 8)])
@pytest.mark.parametrize("colour", ["black", "white", "darkgreen", "maroon"])
def test_every_paper_stego_opens(photo, colour, size):
    for cover in (photo("coffee", *size), Image.new("RGB", size, "black")):
        options = Options(model="paper")
        secret = SecretPicture(read_picture(Image.new("RGB", size, colour)))
        stego = load_method("paper").hide(read_picture(cover), secret, None, options).data
        assert higan.reveal(Upload(stego, "stego"), model="paper").image.size == size


def test_a_paper_stego_given_a_passphrase_points_to_its_model(photo):
    stego = higan.hide(photo("coffee", 96, 96), photo("chelsea"), model="paper").image
    with pytest.raises(higan.NothingFoundError, match="--model paper"):
        higan.reveal(stego, key=KEY)


def test_an_opened_input_is_never_replaced(photo, textured, tmp_path):
    path = tmp_path / "input.png"
    textured().save(path)
    with Image.open(path) as image, path.open("rb") as file, path.open("rb") as unnamed:
        for cover, secret in [(image, b"noon"), (textured(), file), (Image.open(unnamed), b"noon")]:
            with pytest.raises(higan.OutputError, match="also an input"):
                higan.hide(cover, secret, key=KEY).save(path, force=True)


@pytest.mark.parametrize("words", ["meet me at six", "swordfish", "swordfish " * 99, "sword\0fish"])
def test_words_given_as_a_path_stay_out_of_the_error(textured, words):
    for secret in (words, [words]):
        with pytest.raises(higan.InputError, match=r"higan\.Text") as failure:
            higan.hide(textured(), secret, key=KEY)
        assert words[:5] not in str(failure.value)


def test_failed_calls_leave_no_threads(tmp_path):
    before = threading.active_count()
    for cover in [tmp_path / "missing.png"] * 100 + [Upload(b"words", "cover.png")]:
        with pytest.raises(higan.InputError):
            higan.hide(cover, b"noon", passphrase="p")
    assert threading.active_count() == before


def test_a_jpeg_stego_given_as_pixels_asks_for_its_file(textured):
    stego = higan.hide(textured(), b"noon", key=KEY, format="jpg").to_bytes()
    with pytest.raises(higan.NothingFoundError, match="JPEG's file"):
        higan.reveal(Image.open(io.BytesIO(stego)), key=KEY)
