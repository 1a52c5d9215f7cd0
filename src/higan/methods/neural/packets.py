"""The encrypted body, cut into cells that each say which part they are.

A reader therefore needs no map, and a painted cell simply drops out.
"""

import numpy as np

from higan.envelope.keys import Keys
from higan.methods.neural.cells import CELL_BYTES
from higan.work.arrays import Mask, Uint8s

TAG_BYTES = 5
PACKET_BYTES = CELL_BYTES - TAG_BYTES


def to_packets(body: Uint8s, keys: Keys) -> Uint8s:
    """[count, 192] from count × 187 bytes."""
    parts = (body ^ keys.stream("neural/body", len(body))).reshape(-1, PACKET_BYTES)
    tags = _checks(parts, keys) ^ np.arange(len(parts), dtype=np.uint64)
    return np.hstack([parts, tags.astype("<u8")[:, None].view(np.uint8)[:, :TAG_BYTES]])


def from_packets(contents: Uint8s, count: int, keys: Keys) -> tuple[Uint8s, Mask]:
    """The body, from the contents of the cells, and which of its packets were missing."""
    tags = np.pad(contents[:, PACKET_BYTES:], ((0, 0), (0, 8 - TAG_BYTES))).view("<u8")[:, 0]
    numbers = tags ^ _checks(contents[:, :PACKET_BYTES], keys)
    genuine = numbers < count  # any other cell passes with a chance of count / 2^40
    parts, missing = np.zeros((count, PACKET_BYTES), np.uint8), np.ones(count, bool)
    parts[numbers[genuine]] = contents[genuine, :PACKET_BYTES]
    missing[numbers[genuine]] = False
    return parts.ravel() ^ keys.stream("neural/body", parts.size), missing


def _checks(parts: Uint8s, keys: Keys) -> np.ndarray:
    """A keyed 40-bit multiply-shift hash. It only finds damage; the header's digest is what authenticates."""
    factors = keys.stream("neural/check", 8 * (PACKET_BYTES + 1)).view("<u8")
    return (np.einsum("pb,b->p", parts, factors[1:]) + factors[0]) >> np.uint64(64 - 8 * TAG_BYTES)
