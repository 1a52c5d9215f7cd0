from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import higan
from higan.envelope.credentials import RawKey
from higan.envelope.sealing import Sealer
from higan.methods.neural import header, latent, networks
from higan.methods.neural.cells import Cells, low_bits
from higan.methods.neural.packets import PACKET_BYTES, from_packets
from higan.models import load_model
from higan.pictures.metrics import psnr, residual_correlation, ssim

KEY = bytes(range(32))


def hide(cover, secret):
    return np.array(higan.hide(cover, secret, key=KEY, method="neural").image)


def reveal(stego):
    return np.array(higan.reveal(stego, key=KEY).image)


def hard_cover(kind):
    if kind == "noise":
        return np.random.default_rng(0).integers(256, size=(256, 256, 3), dtype=np.uint8)
    page = Image.new("RGB", (256, 256), "black" if kind == "black" else "white")
    if kind == "text":
        ImageDraw.Draw(page).multiline_text(
            (2, 0), "The quick brown fox jumps over the lazy dog\n" * 20, "black"
        )
    return np.array(page)


def test_quality_on_photos(photo):
    cover, secret = photo("coffee"), photo("chelsea")
    stego = hide(cover, secret)
    assert psnr(cover, stego) > 45.5
    assert ssim(cover, stego) > 0.98
    assert psnr(secret, reveal(stego)) > 45


@pytest.mark.parametrize("kind", ["white", "black", "noise", "text"])
def test_the_cover_costs_the_secret_nothing(photo, kind):
    cover, secret = hard_cover(kind), photo("astronaut")
    stego = hide(cover, secret)
    assert psnr(cover, stego) > 42
    assert psnr(secret, reveal(stego)) > psnr(secret, reveal(hide(photo("coffee"), secret))) - 0.5


@pytest.mark.parametrize(("kind", "least"), [("white", 50), ("black", 50), ("text", 34), ("noise", 17)])
def test_secrets_unlike_photos(photo, kind, least):
    assert psnr(hard_cover(kind), reveal(hide(photo("coffee"), hard_cover(kind)))) > least


@pytest.mark.parametrize("kind", ["black", "text", "noise"])
def test_what_is_carried_is_uniform_and_fresh_whatever_the_secret(photo, kind):
    cover = photo("coffee")
    first, second = (hide(cover, hard_cover(kind)) & 3 for _ in range(2))
    assert np.abs(np.bincount(first.ravel()) / first.size - 0.25).max() < 0.01
    assert abs(np.mean(first == second) - 0.25) < 0.01


def test_the_residual_does_not_show_the_secret(photo):
    cover, secret = np.full((256, 256, 3), 128, np.uint8), photo("astronaut")
    assert residual_correlation(cover, hide(cover, secret), secret) < 0.03


def test_the_carried_packets_are_not_the_secrets_code(photo, monkeypatch):
    bodies, pack = [], latent.pack
    monkeypatch.setattr(latent, "pack", lambda *arguments: bodies.append(pack(*arguments)) or bodies[-1])
    contents = Cells(256, 256).read(hide(photo("coffee"), photo("astronaut")), np.arange(256))
    ((_, body),) = bodies
    found, keys, _ = header.open_header(contents, RawKey(KEY))
    assert np.array_equal(from_packets(contents, found.packets, keys)[0], body)
    alike = contents[:, None, :PACKET_BYTES] == body.reshape(-1, PACKET_BYTES)  # every cell, every packet
    assert alike.mean(axis=2).max() < 0.1


def test_how_much_changes_depends_on_the_secrets_size_alone(photo):
    cover = photo("coffee")
    secrets = (photo("astronaut", 64, 64), np.zeros((64, 64, 3), np.uint8), photo("astronaut"))
    busy, black, large = (np.mean(hide(cover, secret) != cover) for secret in secrets)
    assert busy == pytest.approx(black, rel=0.05)
    assert busy < large / 4


def test_a_wrong_key_and_a_plain_photo_are_told_apart(photo):
    with pytest.raises(higan.WrongPassphraseError):
        higan.reveal(hide(photo("coffee"), photo("chelsea")), key=bytes(32))
    with pytest.raises(higan.NothingFoundError) as failure:
        reveal(photo("coffee"))
    assert failure.type is higan.NothingFoundError


@settings(derandomize=True, deadline=None, max_examples=30)
@given(cover=st.tuples(*[st.integers(64, 150)] * 2), secret=st.tuples(*[st.integers(1, 200)] * 2))
def test_any_sizes(photo, cover, secret):
    hidden = higan.hide(photo("coffee", *cover), photo("chelsea", *secret), key=KEY, method="neural")
    found = higan.reveal(hidden.image, key=KEY)
    assert hidden.image.size == cover
    assert not found.altered
    if min(secret) <= min(cover) and max(secret) <= max(cover):
        assert (found.image.size, hidden.notices) == (secret, ())
        assert psnr(photo("chelsea", *secret), np.array(found.image)) > 36
    else:
        assert "scaled" in hidden.notices[0]
        assert abs(found.image.width * secret[1] - found.image.height * secret[0]) <= max(secret)


def test_tiles_leave_no_seams(photo, monkeypatch):
    model, secret = load_model("keyed", "keyed"), photo("astronaut", 320, 240)
    error = np.ones(latent.PLANES, np.float32)
    whole = networks.analyse(secret, model)
    picture = networks.synthesise(whole, error, model)
    monkeypatch.setattr(networks, "ANALYSIS_TILE", 64)
    monkeypatch.setattr(networks, "SYNTHESIS_TILE", 64)
    np.testing.assert_allclose(networks.analyse(secret, model), whole, atol=0.01)
    assert psnr(networks.synthesise(whole, error, model), picture) > 75


@pytest.mark.parametrize(
    "box", [(0, 0, 58, 57), (198, 199, 256, 256), (100, 90, 158, 147), (0, 243, 256, 256), (0, 0, 13, 256)]
)
def test_a_painted_rectangle_is_survived_and_reported(photo, box):
    secret = photo("chelsea")
    stego = higan.hide(photo("coffee"), secret, key=KEY, method="neural").image
    stego.paste("red", box)
    found = higan.reveal(stego, key=KEY)
    assert found.altered
    assert psnr(secret, np.array(found.image)) > 30


@pytest.mark.parametrize(
    ("place", "flip"), [((0, 0, 0), 128), ((0, 5, 1), 1), ((70, 70, 2), 4), ((129, 98, 0), 1)]
)
def test_any_one_changed_sample_is_reported(photo, place, flip):
    stego = hide(photo("coffee", 99, 130), photo("chelsea", 20, 20))
    stego[place] ^= flip
    assert higan.reveal(stego, key=KEY).altered


def test_a_tiny_secret_survives_a_painted_rectangle(photo):
    secret = photo("astronaut", 8, 8)
    stego = hide(photo("coffee"), secret)
    stego[:13] = 0
    assert psnr(secret, reveal(stego)) > 45


def test_noise_all_over_is_damage_not_a_wrong_key(photo):
    stego = hide(photo("coffee"), photo("chelsea"))
    stego[3::16, :, 0] ^= np.random.default_rng(0).integers(4, size=(16, 256), dtype=np.uint8)
    with pytest.raises(higan.DamagedError):
        reveal(stego)


def test_packets_under_transparent_pixels_are_not_read(photo):
    cover = np.dstack([photo("coffee"), np.full((256, 256), 255, np.uint8)])
    cover[192:, :, 3] = 0
    stego = hide(cover, photo("chelsea"))
    expected = reveal(stego)
    stego[192:, :, :3] = stego[16:80, :, :3]
    stego[207::16, 10::16, 2] ^= 1  # renumbers each copy
    assert np.array_equal(reveal(stego), expected)


def test_damage_past_repair_is_an_error(photo):
    stego = hide(photo("coffee"), photo("chelsea"))
    stego[32:224] = 0
    with pytest.raises(higan.DamagedError, match="past repair"):
        reveal(stego)


def test_a_transparent_cover_carries_in_its_opaque_part_alone(photo):
    cover = np.dstack([photo("coffee"), np.zeros((256, 256), np.uint8)])
    cover[21:230, 40:250, 3] = 255
    secret = photo("chelsea", 150, 150)
    stego, clear = hide(cover, secret), cover[..., 3] == 0
    assert not stego[clear].any()
    stego[clear] = 9, 99, 199, 0
    assert not higan.reveal(stego, key=KEY).altered
    stego[:50, :70] = 255  # a sticker, partly over the transparent part
    assert psnr(secret, reveal(stego)) > 30


@pytest.mark.parametrize(
    ("shape", "cause"), [((63, 64, 3), "too small"), ((200, 200, 4), "too little opaque")]
)
def test_covers_without_room_are_refused(photo, shape, cause):
    with pytest.raises(higan.CapacityError, match=cause):
        hide(np.zeros(shape, np.uint8), photo("chelsea"))


def with_header(stego, **changes):
    cells = Cells(*stego.shape[:2])
    found, keys, places = header.open_header(cells.read(stego, np.arange(cells.count)), RawKey(KEY))
    sealer = Sealer(header.SCHEME, lambda: keys)
    cells.put(
        stego,
        places,
        cells.take(stego, places) & 0xFC | low_bits(replace(found, **changes).sealed(sealer)[None]),
    )
    return stego


def test_an_unknown_model_is_from_a_newer_version(photo):
    with pytest.raises(higan.NewerVersionError, match="newer version"):
        reveal(with_header(hide(photo("coffee"), photo("chelsea")), model=bytes(8)))


any_number = st.integers(0, 300) | st.integers(0, 2**32 - 1)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    size=st.tuples(any_number, any_number) | st.just((64, 64)),
    packets=any_number | st.just(14),
    strengths=st.lists(st.integers(0, 31), min_size=192, max_size=192).map(bytes),
)
def test_a_forged_header_gives_a_bounded_picture_or_an_error(photo, size, packets, strengths):
    stego = hide(photo("coffee", 64, 64), photo("chelsea", 64, 64))
    try:
        revealed = reveal(with_header(stego, size=size, packets=packets, strengths=strengths))
    except higan.DamagedError:
        return
    assert revealed.shape == (size[1], size[0], 3)
    assert revealed.size < 100 * stego.size
