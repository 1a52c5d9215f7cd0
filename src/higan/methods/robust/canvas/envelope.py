"""What a canvas carries: the salt, a sealed version, and the sealed payload."""

from higan.envelope.credentials import Credential
from higan.envelope.sealing import HEADER_OVERHEAD, TAG_BYTES, Scheme
from higan.methods.robust.failures import damaged, locked

SCHEME = Scheme("robust/canvas", 2)
OVERHEAD = HEADER_OVERHEAD + TAG_BYTES  # beside the salt


def seal(payload: bytes, credential: Credential) -> bytes:
    sealer = credential.sealer(SCHEME)
    return sealer.salt + sealer.header(b"") + sealer.body(payload)


def unseal(envelope: bytes, credential: Credential) -> bytes:
    """The envelope has passed its check, so a seal that fails means another key."""
    salt, sealed = envelope[: credential.salt_bytes], envelope[credential.salt_bytes :]
    if len(sealed) < OVERHEAD:
        raise locked()
    opener = credential.opener(SCHEME, salt)
    if opener.header(sealed[:HEADER_OVERHEAD]) is None:
        raise locked()
    if (payload := opener.body(sealed[HEADER_OVERHEAD:])) is None:
        raise damaged()
    return payload
