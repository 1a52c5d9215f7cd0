"""Public keys."""

import hashlib
import hmac
import io
from pathlib import Path

import monocypher
import numpy as np
import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

import higan
from higan.envelope import recipients
from higan.envelope.recipients import Identity, Recipient
from higan.envelope.sealing import Scheme
from higan.pictures import Upload

SCHEME, PRIME = Scheme("test", 1), 2**255 - 19


@pytest.mark.parametrize(
    ("method", "file_format"), [("stealth", "jpg"), ("stealth", "png"), ("robust", "jpg")]
)
def test_only_the_identity_opens_a_full_stego(textured, method, file_format):
    identity = higan.keygen()
    holds = higan.capacity(textured(), format=file_format, recipient=True)[method]
    secret = np.random.default_rng(0).bytes(holds.quiet_bytes or holds.file_bytes)
    data = higan.hide(
        textured(), secret, recipient=identity.recipient, method=method, format=file_format
    ).to_bytes()
    assert higan.reveal(io.BytesIO(data), identity=identity.to_text()).data == secret
    for lock in ({"identity": higan.keygen()}, {"key": bytes(32)}):
        with pytest.raises(higan.NothingFoundError):
            higan.reveal(io.BytesIO(data), **lock)


def test_keys_pass_both_ways_between_age_and_higan(textured, tool, tmp_path):
    ours = higan.keygen()
    assert tool("age-keygen", "-y", ours.save(tmp_path / "ours.txt")).decode().strip() == ours.recipient
    assert (
        tool("age", "-d", "-i", tmp_path / "ours.txt", stdin=tool("age", "-r", ours.recipient, stdin=b"hi"))
        == b"hi"
    )
    theirs = tool("age-keygen").decode()
    public = tool("age-keygen", "-y", stdin=theirs.encode()).decode()
    stego = higan.hide(textured(), higan.Text("hi"), recipient=public).image
    both = (ours.to_text() + theirs).replace("\n", " \r\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert higan.reveal(stego, identity=Upload(both.encode(encoding), "keys")).text == "hi"


def test_the_root_follows_the_specification():
    secret = X25519PrivateKey.generate()
    keys = Recipient(Identity(secret.private_bytes_raw()).recipient).sealer(SCHEME).keys
    ephemeral = monocypher.elligator_map(keys.salt)
    shared = secret.exchange(X25519PublicKey.from_public_bytes(ephemeral))
    extracted = hmac.digest(ephemeral + secret.public_key().public_bytes_raw(), shared, hashlib.sha256)
    assert keys.root == hmac.digest(extracted, b"higan/recipient\1", hashlib.sha256)


def is_on_the_curve(data):
    u = int.from_bytes(data, "little") % 2**255
    return pow(u**3 + 486662 * u**2 + u, (PRIME - 1) // 2, PRIME) == 1


def is_a_double(data):
    """An ordinary public key is twice another point, so its coordinate is a square."""
    return pow(int.from_bytes(data, "little"), (PRIME - 1) // 2, PRIME) == 1


def test_the_salt_is_uniform_where_a_public_key_is_not():
    recipient = Recipient(higan.keygen().recipient)
    salts = [recipient.sealer(SCHEME).salt for _ in range(1500)]
    bits = np.unpackbits(np.frombuffer(b"".join(salts), np.uint8)).reshape(len(salts), 256)
    assert np.abs(bits.mean(axis=0) - 0.5).max() < 0.08  # six deviations
    points = [monocypher.elligator_map(salt) for salt in salts]
    assert 0.42 < np.mean([is_on_the_curve(salt) for salt in salts]) < 0.58
    assert 0.42 < np.mean([is_a_double(point) for point in points]) < 0.58
    raw = [X25519PrivateKey.generate().public_key().public_bytes_raw() for _ in range(20)]
    assert all(is_on_the_curve(key) and is_a_double(key) for key in raw)


def test_an_all_zero_shared_secret_is_rejected(textured):
    with pytest.raises(higan.UsageError, match="weak point"):
        higan.hide(textured(), b"noon", recipient=recipients._encode("age", bytes(32)))
    identity = higan.keygen()
    assert monocypher.elligator_map(bytes(32)) == bytes(32)
    anyones = recipients._root(bytes(32), bytes(32), recipients._decode("age", identity.recipient))
    assert identity.opener(SCHEME, bytes(32)).keys.root != anyones


def test_a_bad_key_is_refused_and_never_quoted(textured):
    identity = higan.keygen()
    secret, mistyped = identity.to_text().split()[-1], identity.recipient[:-2] + "bb"
    for recipient in (secret, mistyped, "", [identity.recipient] * 2):
        with pytest.raises(higan.UsageError) as failure:
            higan.hide(textured(), b"noon", recipient=recipient)
        assert secret[20:] not in str(failure.value)
    with pytest.raises(higan.InputError, match="no whole X25519 secret key") as failure:
        higan.reveal(textured(), identity=secret[:-1])
    assert secret[20:-1] not in str(failure.value)


def test_a_new_passphrase_has_75_bits():
    words = Path(recipients.__file__).with_name("words.txt").read_text().split()
    phrases = [higan.new_passphrase().split() for _ in range(200)]
    assert all(
        len(phrase) * np.log2(len(set(words))) >= 75 and set(phrase) <= set(words) for phrase in phrases
    )
    assert len({word for phrase in phrases for word in phrase}) > 1000


def test_a_secret_key_given_as_an_argument_is_never_quoted(run):
    key = higan.keygen().to_text().split()[-1]
    result = run("reveal", "stego.jpg", "-i", key)
    assert (
        result.returncode == 2 and b"key's file" in result.stderr and key[16:].encode() not in result.stderr
    )


def test_an_identity_may_be_bytes_or_an_open_file(textured):
    identity = higan.keygen()
    stego, text = (
        higan.hide(textured(), b"noon", recipient=identity.recipient).image,
        identity.to_text().encode(),
    )
    for given in (text, io.BytesIO(text)):
        assert higan.reveal(stego, identity=given).data == b"noon"
