from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data
from skimage.metrics import peak_signal_noise_ratio as psnr

import higan
from higan.envelope.credentials import RawKey
from higan.envelope.payload import File, SecretPicture
from higan.errors import (
    CapacityError,
    DamagedError,
    NewerVersionError,
    NothingFoundError,
    WrongPassphraseError,
)
from higan.methods import robust
from higan.methods.robust import body, header, writer
from higan.pictures import Picture
from higan.pictures.channel import Channel

KEY = bytes(32)
BILINEAR, BICUBIC = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC
NOTE = File(b"Meet at the pier at nine.", "note.txt")


def photo(size, source=data.coffee):
    return Picture(source()).resized(size)


def flat(size, colour):
    return Picture(np.asarray(Image.new("RGB", size, colour)))


def largest_file(cover):
    return File(np.random.default_rng(0).bytes(higan.capacity(cover)["robust"].file_bytes))


def hide(cover, secret):
    return higan.hide(cover, secret, key=KEY, method="robust")


def reveal(stego, *channels, key=KEY):
    for channel in channels:
        stego = channel.apply(stego)
    secret = higan.reveal(stego, key=key).secret
    return secret.picture if isinstance(secret, SecretPicture) else secret


@cache
def full_photo():
    cover = photo((1600, 1067), data.rocket)
    return hide(cover, largest_file(cover))


@pytest.mark.parametrize(
    "channels",
    [
        [Channel(quality=70, progressive=True)],
        [Channel(quality=50)],
        [Channel("WEBP", 75)],
        [Channel(quality=80, long_side=1280, resample=BICUBIC)],
        [Channel(quality=70, long_side=1080)],
        [Channel("JPEG", 80, 1280, BILINEAR), Channel("JPEG", 70, 1080, BILINEAR)],
    ],
)
def test_a_full_photo_survives_chat_apps(channels):
    assert reveal(full_photo().stego, *channels) == largest_file(full_photo().cover)


def test_a_photo_holds_6_kb_at_37_db_and_a_note_changes_it_less():
    cover, stego = full_photo().cover, full_photo().stego
    assert higan.capacity(cover)["robust"].file_bytes >= 6000
    assert psnr(cover.pixels, stego.pixels) > 37
    short = hide(cover, NOTE).stego
    assert psnr(cover.pixels, short.pixels) > 44
    assert reveal(short, Channel(quality=70, long_side=1080)) == NOTE


def test_the_blur_of_a_resize_is_undone():
    cover = Picture(np.tile(data.astronaut()[::2, ::2], (5, 7, 1))[:1067, :1600])
    chain = [Channel("JPEG", 85, side, BILINEAR) for side in (1280, 1080)]
    assert reveal(hide(cover, largest_file(cover)).stego, *chain) == largest_file(cover)


def test_grain_that_webp_fades_is_restored():
    cover = flat((1600, 1067), "skyblue")
    assert reveal(hide(cover, largest_file(cover)).stego, Channel("WEBP", 75)) == largest_file(cover)


def test_a_camera_photo_keeps_its_size():
    stego = hide(photo((2448, 3264)), NOTE).stego
    assert stego.size == (2448, 3264)
    assert reveal(stego, Channel(quality=55, long_side=1600)) == NOTE


@pytest.mark.parametrize("size", [(1600, 1069), (1070, 1600), (1601, 1600), (3000, 300)])
def test_a_resize_may_round_the_short_side_either_way(size):
    assert reveal(hide(photo(size), NOTE).stego, Channel(quality=70, long_side=1080)) == NOTE


def test_a_small_cover_carries_a_picture_through_jpeg():
    cover, secret = photo((256, 256)), photo((256, 256), data.chelsea)
    written = hide(cover, secret)
    assert psnr(cover.pixels, written.stego.pixels) > 34
    assert psnr(secret.pixels, reveal(written.stego, Channel()).resized(secret.size).pixels) > 29
    assert "not resizing" in written.notices[0]


def test_a_small_cover_carries_a_note_through_harsher_jpeg():
    assert reveal(hide(photo((300, 200)), NOTE).stego, Channel(quality=50)) == NOTE


@pytest.mark.parametrize("size", [(256, 256), (1200, 400)])
@pytest.mark.parametrize("colour", ["white", "black", "red", "blue", "yellow"])
def test_flat_and_saturated_covers_carry(size, colour):
    cover = flat(size, colour)
    assert reveal(hide(cover, largest_file(cover)).stego, Channel(quality=80)) == largest_file(cover)


def test_black_and_white_noise_carries():
    cover = Picture(np.random.default_rng(0).choice(np.uint8([0, 255]), (256, 256, 1)).repeat(3, axis=2))
    assert reveal(hide(cover, NOTE).stego, Channel(quality=70)) == NOTE


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(80, 400), st.integers(80, 300), st.floats(0, 1))
def test_any_size_and_length_round_trips(width, height, share):
    cover = photo((width, height))
    content = largest_file(cover).data
    file = File(content[: round(share * len(content))])
    assert reveal(hide(cover, file).stego) == file


@pytest.mark.parametrize("size", [(20_000, 16), (40, 3000)])
def test_strips_carry(size):
    assert reveal(hide(photo(size), NOTE).stego, Channel()) == NOTE


@pytest.mark.parametrize("size", [(1, 1), (7, 5000), (48, 48)])
def test_tiny_pictures_hold_nothing(size):
    with pytest.raises(CapacityError):
        hide(photo(size), NOTE)
    with pytest.raises(NothingFoundError):
        reveal(photo(size))


def test_one_byte_too_many_is_refused():
    cover = photo((256, 256))
    with pytest.raises(CapacityError):
        hide(cover, File(largest_file(cover).data + b"!"))


def test_a_transparent_cover_is_flattened():
    alpha = np.zeros((256, 256), np.uint8)
    alpha[:, 128:] = 255
    written = hide(Picture(photo((256, 256)).pixels, alpha), NOTE)
    assert written.stego.alpha is None and written.stego.pixels[:, :128].mean() > 245
    assert "white" in written.notices[0]
    assert reveal(written.stego) == NOTE


@pytest.mark.parametrize("picture", [photo((1600, 1067)), photo((600, 400)), flat((512, 512), "white")])
def test_an_innocent_picture_is_not_blamed_on_the_passphrase(picture):
    with pytest.raises(NothingFoundError) as raised:
        reveal(picture)
    assert raised.type is NothingFoundError


def test_a_wrong_passphrase_is_told():
    with pytest.raises(WrongPassphraseError):
        reveal(full_photo().stego, Channel(quality=70), key=b"k" * 32)


def test_damage_past_repair_is_told():
    harsh = Channel(quality=40, long_side=800)
    with pytest.raises(DamagedError):
        reveal(full_photo().stego, harsh)


def forged(body_bytes, tiles, version=1):
    """A picture with a sound header, and no body."""
    cover = photo((256, 256))
    grid = robust.grids_to_write(cover.size)[0]
    sealer = RawKey(KEY).sealer(header.SCHEME._replace(version=version))
    bits = header.encode(grid, header.Header(sealer.keys, body_bytes, np.arange(body.TILES) < tiles), sealer)
    return Picture(writer.modulate(cover.pixels, grid, [(header.sites(grid), bits)], caution=1))


@pytest.mark.parametrize(("body_bytes", "tiles"), [(0, 100), (2**24 - 1, 100), (50, 0), (50, 100)])
def test_a_header_that_lies_is_damage(body_bytes, tiles):
    with pytest.raises(DamagedError):
        reveal(forged(body_bytes, tiles))


def test_an_unknown_version_is_told():
    with pytest.raises(NewerVersionError):
        reveal(forged(50, 100, version=2))
