"""One secret across many covers."""

import io
import os
import re

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import higan
from higan.envelope.credentials import Credential
from higan.envelope.payload import unpack
from higan.envelope.payload.parts import join, split
from higan.files import trees
from higan.methods.stealth.jpeg import message
from higan.pictures import Upload
from higan.pictures.metrics import psnr

KEY = bytes(range(32))


@pytest.fixture
def covers(textured, tmp_path):
    folder = tmp_path / "covers"
    folder.mkdir()
    for number, width in enumerate([320, 304, 288, 160]):
        textured(width, 240, left=120 * number).save(folder / f"{number}.JPG", quality=92)
    return folder


def limits(covers):
    return sorted(
        (higan.capacity(path, format="jpg")["stealth"].quiet_bytes for path in covers.iterdir()), reverse=True
    )


def uploads(hidden):
    return [Upload(data, "anything") for data in hidden.files.values()]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 300), min_size=1, max_size=20), st.floats(0, 1), st.randoms(use_true_random=False)
)
def test_any_split_fits_its_rooms_and_joins_in_any_order(rooms, share, chance):
    payload = chance.randbytes(int(share * sum(rooms)))
    parts = [unpack(part.pack()) for part in split(payload, rooms)]
    assert all(len(part.data) <= room for part, room in zip(parts, rooms, strict=True))
    assert join(chance.sample(parts * 2, 2 * len(parts))) == payload
    if len(parts) > 1:
        lost = parts.pop(chance.randrange(len(parts)))
        with pytest.raises(higan.MissingPartsError, match=f"{len(parts)} of {len(rooms)} parts") as failure:
            join(parts)
        assert failure.value.missing == [lost.number + 1]


@pytest.mark.parametrize("needed", [1, 2, 4])
def test_a_file_uses_as_few_covers_as_it_needs(covers, tmp_path, needed):
    secret = os.urandom(sum(limits(covers)[:needed]))
    sent = higan.hide(covers, secret, key=KEY).save(tmp_path / "sent")
    names = {path.name for path in sent.iterdir()}
    assert len(names) == needed and names <= {path.name for path in covers.iterdir()}
    assert {Image.open(path).format for path in sent.iterdir()} == {"JPEG"}
    (sent / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    found = higan.reveal([covers, sent], key=KEY)
    assert found.data == secret
    assert "broken.jpg" in found.notices[0]


def test_too_few_covers_are_told_how_many_more(covers):
    secret = os.urandom(3 * sum(limits(covers)) // 2)
    with pytest.raises(higan.DetectableError, match="--allow-detectable") as failure:
        higan.hide(covers, secret, key=KEY)
    assert 2 <= int(re.search(r"about (\d+) more", str(failure.value))[1]) <= 3
    hidden = higan.hide(covers, secret, key=KEY, allow_detectable=True)
    assert "quiet limit" in hidden.notices[-1]
    assert higan.reveal(uploads(hidden), key=KEY).data == secret


def test_parts_of_two_sendings_do_not_mix(covers):
    secret = os.urandom(sum(limits(covers)[:3]))
    first, second = (uploads(higan.hide(covers, secret, key=KEY)) for _ in range(2))
    with pytest.raises(higan.MissingPartsError, match="2 of 3 parts"):
        higan.reveal([*first[:2], second[2]], key=KEY)
    with pytest.raises(higan.MissingPartsError, match="1 of 3 parts"):
        higan.reveal(first[0], key=KEY)
    found = higan.reveal([second[1], *reversed(first), first[0]], key=KEY)
    assert (found.data, found.notices) == (secret, ("passed over 1 part of another secret, of 3",))
    with pytest.raises(higan.UsageError, match="2 secrets"):
        higan.reveal(first + second, key=KEY)


def test_each_part_has_its_own_salt(covers, monkeypatch):
    salts, sealer = [], Credential.sealer
    monkeypatch.setattr(
        Credential, "sealer", lambda *arguments: salts.append(made := sealer(*arguments)) or made
    )
    higan.hide(covers, os.urandom(sum(limits(covers))), key=KEY)
    assert len({made.salt for made in salts}) == len(salts) >= 4


def test_a_picture_gains_from_every_cover(covers, photo):
    secret = photo("chelsea", 200, 150)
    alone = higan.hide(covers / "0.JPG", secret, key=KEY, format="jpg").received
    hidden = higan.hide(covers, secret, key=KEY)
    got = np.array(higan.reveal(uploads(hidden), key=KEY).image)
    assert psnr(secret, got) == hidden.received.psnr > alone.psnr + 2


@pytest.mark.parametrize("method", ["stealth", "robust"])
def test_covers_of_any_kind_keep_their_names(textured, tmp_path, method):
    (tmp_path / "more").mkdir()
    textured().save(tmp_path / "a.jpg", quality=92)
    textured(left=0).save(tmp_path / "more/b.png")
    pillow_heif.from_pillow(textured(left=400)).save(tmp_path / "a.heic", quality=90)
    (tmp_path / "broken.png").touch()
    formats = {"a.jpg": "jpg", "more/b.png": "png", "a.heic": "jpg"}
    holds = [higan.capacity(tmp_path / name, format=kind)[method] for name, kind in formats.items()]
    secret = os.urandom(sum(each.quiet_bytes or each.file_bytes for each in holds) - 70)
    hidden = higan.hide(tmp_path, secret, key=KEY, method=method)
    assert set(hidden.files) == {"a.jpg", "a-2.jpg", "more/b.png"}
    assert "broken.png was passed over" in hidden.notices[0]
    turned = Image.open(io.BytesIO(hidden.files["more/b.png"])).transpose(Image.Transpose.ROTATE_90)
    assert higan.reveal([turned, *uploads(hidden)[:2]], key=KEY).data == secret


def test_the_covers_are_never_replaced(covers):
    with pytest.raises(higan.OutputError, match="also an input"):
        higan.hide(covers, b"noon", key=KEY).save(covers, force=True)


@pytest.mark.parametrize(
    "payload", [b"\x08" + bytes(19), b"\x08" + bytes(16) + b"\0\2\0\2", b"\x05\xff", b"\x06x"]
)
def test_malformed_parts_and_messages_are_damage(payload):
    with pytest.raises(higan.DamagedError):
        unpack(payload)


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1), st.integers(1, 30))
def test_any_message_comes_back(text, repeats):
    assert unpack(higan.Text(text * repeats).pack()).text == text * repeats


def test_a_part_that_cannot_be_read_is_named(covers):
    first, *others = uploads(higan.hide(covers, os.urandom(sum(limits(covers))), key=KEY))
    with pytest.raises(higan.MissingPartsError, match=r"3 of 4.*cut\.jpg"):
        higan.reveal([Upload(first.data[:-3000], "cut.jpg"), *others], key=KEY)


def test_the_output_may_not_lie_among_the_covers(covers, run):
    result = run("hide", covers, "--text", "-o", covers / "sent", stdin=b"noon")
    assert result.returncode == 7 and not (covers / "sent").exists()


def test_a_failed_save_keeps_the_parts_that_it_was_to_replace(covers, tmp_path, monkeypatch):
    old, new = (higan.hide(covers, os.urandom(sum(limits(covers)[:2])), key=KEY) for _ in range(2))
    folder, write = old.save(tmp_path / "sent"), trees.write_file
    last = list(new.files.values())[-1]
    with monkeypatch.context() as patch, pytest.raises(higan.OutputError):
        patch.setattr(
            trees, "write_file", lambda path, data, **more: write("/dev/full" if data is last else path, data)
        )
        new.save(folder, force=True)
    assert len(old.files) > 1
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == old.files
    assert {path.name: path.read_bytes() for path in new.save(folder, force=True).iterdir()} == new.files


def test_a_newer_picture_does_not_hide_the_others(covers, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(message, "SCHEME", message.SCHEME._replace(version=9))
        newer = uploads(higan.hide(covers, b"later", key=KEY))
    found = higan.reveal([*newer, *uploads(higan.hide(covers, b"today", key=KEY))], key=KEY)
    assert found.data == b"today"
    assert "newer version" in found.notices[0]
    with pytest.raises(higan.NewerVersionError):
        higan.reveal([covers / "3.JPG", *newer], key=KEY)
