"""What `robust` holds and how it looks, and what survives recompression and resizing."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, JpegImagePlugin
from robust_helpers import KEY, NOTE, flat, full_stego, hide, landscape, largest_file, noted, photo, reveal
from skimage import data
from skimage.metrics import peak_signal_noise_ratio as psnr

import higan
from higan.envelope.payload import File
from higan.errors import CapacityError, DamagedError, NothingFoundError, WrongPassphraseError
from higan.pictures import Picture
from higan.pictures.channel import Channel

BILINEAR, BICUBIC, UNFILTERED = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, None


@pytest.mark.parametrize(
    "channels",
    [
        [Channel(quality=30, progressive=True)],
        [Channel("WEBP", 75)],
        [Channel("JPEG", 80, 800, BILINEAR)],
        [Channel("JPEG", 80, 1280, BICUBIC), Channel("JPEG", 70, 1080, BILINEAR)],
        [Channel("JPEG", 70, 1080, UNFILTERED), Channel(quality=55)],
    ],
)
def test_both_forms_survive_chat_apps(channels):
    assert reveal(full_stego().stego, *channels) == largest_file(landscape())
    assert reveal(noted().stego, *channels) == NOTE


def test_a_full_payload_leaves_the_sky_alone():
    change = (full_stego().stego.pixels - landscape().pixels.astype(float)) @ [0.299, 0.587, 0.114]
    assert len(largest_file(landscape()).data) > 4000
    assert np.sqrt(np.mean(change[:350] ** 2)) < 0.7 < 3 < np.sqrt(np.mean(change[450:] ** 2))


def test_skin_is_spared():
    skin, leaf = (222, 170, 145), (160, 200, 145)  # equally bright
    pores = np.random.default_rng(0).normal(0, 4, (225, 400, 1)).repeat(4, axis=0).repeat(4, axis=1)
    cover = Picture((np.repeat([skin, leaf], 800, axis=0) + pores).astype(np.uint8))
    change = (hide(cover, largest_file(cover)).stego.pixels - cover.pixels.astype(float)).mean(axis=2)
    assert change[:, :750].std() < 1.3 < 2.5 < change[:, 850:].std()


def test_a_picture_in_a_smooth_cover_is_told_why_it_shrank():
    assert "little texture" in hide(flat((1600, 900), "grey"), photo((300, 200))).notices[0]


def test_a_small_cover_survives_the_resize_that_it_promises():
    cover = landscape().resized((900, 600))
    hidden = hide(cover, photo((300, 200)))
    assert "resizing down to 720 pixels" in hidden.notices[0]
    assert (
        reveal(hidden.stego, Channel("JPEG", 80, 720, UNFILTERED)).picture.size
        == reveal(hidden.stego).picture.size
    )


def test_a_shorter_secret_changes_less():
    third = File(largest_file(landscape()).data[:1500])
    stegos = full_stego().stego, hide(landscape(), third).stego, noted().stego
    full, part, note = (psnr(landscape().pixels, stego.pixels) for stego in stegos)
    assert full + 2 < part and note > 40
    assert reveal(stegos[1], Channel("JPEG", 70, 1080)) == third


def test_hide_and_capacity_say_what_survives():
    assert "a crop that keeps half" in noted().notices[-1]
    assert "not cropping" in full_stego().notices[-1]
    assert higan.capacity(landscape())["robust"].summary.count("bytes through") == 2


def test_the_stego_is_an_ordinary_jpeg():
    assert JpegImagePlugin.get_sampling(Image.open(io.BytesIO(noted().to_bytes()))) == 2  # 4:2:0


def test_a_page_stays_white_and_keeps_its_secret():
    page = Image.new("RGB", (1280, 720), "white")
    ImageDraw.Draw(page).text(
        (20, 20), ("plain words on a white sheet " * 5 + "\n") * 32, "black", font_size=16
    )
    file = File(np.random.default_rng(0).bytes(100))
    stego = hide(Picture(np.asarray(page)), file).stego
    assert psnr(np.asarray(page), stego.pixels) > 35
    assert not np.ptp(stego.pixels, axis=2).any()
    assert reveal(stego, Channel("JPEG", 75, 1080, BILINEAR)) == file


def test_a_camera_photo_keeps_its_size():
    stego = hide(photo((2448, 3264)), NOTE).stego
    assert stego.size == (2448, 3264)
    assert reveal(stego, Channel(quality=55, long_side=1600)) == NOTE


@pytest.mark.parametrize("size", [(800, 600), (1070, 1600), (1601, 1600), (3000, 700)])
def test_a_note_survives_resizing_in_any_shape(size):
    assert reveal(hide(photo(size), NOTE).stego, Channel(quality=75, long_side=max(size) * 2 // 3)) == NOTE


def test_a_refusal_explains_why_a_smaller_cover_holds_more():
    file = largest_file(landscape().resized((1080, 720)))
    with pytest.raises(CapacityError, match="scaled to 1080 pixels this one holds more"):
        hide(landscape(), file)


@pytest.mark.parametrize("cover", [photo((256, 256)), flat((900, 600), "grey"), landscape()])
def test_a_recipient_gets_the_stated_bytes(cover):
    identity = higan.keygen()
    room = higan.capacity(cover, recipient=identity.recipient)["robust"].file_bytes
    file = File(np.random.default_rng(0).bytes(room), "n" * 60)
    stego = Channel(quality=80).apply(
        higan.hide(cover, file, recipient=identity.recipient, method="robust").stego
    )
    assert higan.reveal(stego, identity=identity).secret == file
    with pytest.raises(WrongPassphraseError):
        reveal(stego)


def test_a_small_cover_carries_a_picture_through_jpeg():
    cover, secret = photo((256, 256)), photo((256, 256), data.chelsea)
    hidden = higan.hide(cover, secret, key=KEY, method="robust")
    assert psnr(cover.pixels, hidden.stego.pixels) > 34
    assert psnr(secret.pixels, reveal(hidden.stego, Channel()).picture.resized(secret.size).pixels) > 29
    assert "not resizing" in hidden.notices[0]


def test_a_small_cover_carries_a_note_through_harsher_jpeg():
    assert reveal(hide(photo((300, 200)), NOTE).stego, Channel(quality=50)) == NOTE


@pytest.mark.parametrize("size", [(256, 256), (1200, 600)])
@pytest.mark.parametrize("colour", ["white", "black", "red", "blue", "yellow"])
def test_flat_and_saturated_covers_carry(size, colour):
    cover = flat(size, colour)
    assert reveal(hide(cover, largest_file(cover)).stego, Channel(quality=80)) == largest_file(cover)


def test_black_and_white_noise_carries():
    cover = Picture(np.random.default_rng(0).choice(np.uint8([0, 255]), (256, 256, 1)).repeat(3, axis=2))
    assert reveal(hide(cover, NOTE).stego, Channel(quality=70)) == NOTE


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(100, 1300), st.integers(100, 500), st.floats(0, 1))
def test_any_size_and_length_round_trips(width, height, share):
    cover = photo((width, height))
    content = largest_file(cover).data
    file = File(content[: round(share * len(content))])
    assert reveal(hide(cover, file).stego) == file


@pytest.mark.parametrize("size", [(20_000, 16), (40, 3000), (3000, 230), (3000, 300)])
def test_strips_carry(size):
    assert reveal(hide(photo(size), NOTE).stego, Channel()) == NOTE


@pytest.mark.parametrize("size", [(1, 1), (7, 5000), (48, 48)])
def test_tiny_pictures_hold_nothing(size):
    with pytest.raises(CapacityError):
        hide(photo(size), NOTE)
    with pytest.raises(NothingFoundError):
        reveal(photo(size))


def test_a_file_past_the_capacity_is_refused():
    with pytest.raises(CapacityError):
        hide(landscape(), File(np.random.default_rng(0).bytes(len(largest_file(landscape()).data) + 65)))


def test_a_transparent_cover_is_flattened():
    alpha = np.zeros((256, 256), np.uint8)
    alpha[:, 128:] = 255
    hidden = higan.hide(Picture(photo((256, 256)).pixels, alpha), NOTE, key=KEY, method="robust")
    assert hidden.stego.alpha is None and hidden.stego.pixels[:, :128].mean() > 245
    assert "white" in hidden.notices[0]
    assert reveal(hidden.stego) == NOTE


def test_a_wrong_passphrase_is_told_from_damage():
    with pytest.raises(WrongPassphraseError):
        reveal(full_stego().stego, Channel(quality=70), key=b"k" * 32)
    with pytest.raises(DamagedError):
        reveal(full_stego().stego, Channel(quality=40, long_side=700))
