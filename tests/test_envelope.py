"""The cryptography, against its specification and against the ways of getting it wrong."""

import hashlib
import hmac
import subprocess
import sys
import threading

import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from higan import NewerVersionError
from higan.envelope.credentials import Passphrase, RawKey
from higan.envelope.sealing import Scheme

SCHEME, KEY = Scheme("test", 1), bytes(range(32))


def hkdf(root, salt, info):
    return hmac.digest(hmac.digest(salt, root, hashlib.sha256), info + b"\1", hashlib.sha256)


def test_a_reader_written_from_the_specification_opens_both_parts():
    sealer = Passphrase("gro\u0308\u00dfe").sealer(SCHEME)
    argon2 = Argon2id(salt=sealer.salt, length=32, iterations=3, lanes=4, memory_cost=65536)
    root = argon2.derive("gr\u00f6\u00dfe".encode())
    header, body = (
        ChaCha20Poly1305(hkdf(root, sealer.salt, b"higan/test/" + part)) for part in (b"header", b"body")
    )
    assert header.decrypt(bytes(12), sealer.header(b"fields"), None) == b"\1fields"
    assert body.decrypt(bytes(12), sealer.body(b"payload"), None) == b"payload"


@pytest.mark.parametrize("part", ["header", "body"])
def test_nothing_is_sealed_twice(part):
    seal = getattr(RawKey(KEY).sealer(SCHEME), part)
    seal(b"one")
    with pytest.raises(KeyError):
        seal(b"two")


def test_any_change_opens_nothing():
    sealer = RawKey(KEY).sealer(SCHEME)
    sealed, opener = sealer.body(b"payload"), RawKey(KEY).opener(SCHEME, sealer.salt)
    assert opener.body(sealed) == b"payload"
    for place in range(len(sealed)):
        assert opener.body(sealed[:place] + bytes([sealed[place] ^ 1]) + sealed[place + 1 :]) is None
    assert opener.header(sealed) is None
    assert RawKey(bytes(32)).opener(SCHEME, sealer.salt).body(sealed) is None
    assert RawKey(KEY).opener(SCHEME, bytes(16)).body(sealed) is None
    assert RawKey(KEY).opener(Scheme("other", 1), sealer.salt).body(sealed) is None


def test_another_version_is_named():
    sealer = RawKey(KEY).sealer(Scheme("test", 2))
    with pytest.raises(NewerVersionError, match="format 2"):
        RawKey(KEY).opener(SCHEME, sealer.salt).header(sealer.header(b""))


def test_real_salts_differ_within_and_between_processes():
    """Other tests seed the salts, so this one looks in processes of its own."""
    script = """
from higan.envelope.credentials import RawKey
from higan.envelope.sealing import Scheme
key = RawKey(bytes(32))
with key.deriving_ahead():
    print(*(key.sealer(Scheme("test", 1)).salt.hex() for _ in range(50)))
"""
    salts = [
        salt for _ in range(2) for salt in subprocess.check_output([sys.executable, "-c", script]).split()
    ]
    assert len(set(salts)) == 100
    assert all(len({salt[place] for salt in salts}) > 8 for place in range(32))


def test_deriving_ahead_leaves_no_thread():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError), Passphrase("open sesame").deriving_ahead():
        _ = 1 / 0
    assert threading.active_count() == before
