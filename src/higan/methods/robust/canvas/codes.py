"""Error correction: a polar code for the header, whose rate is low, and an LDPC code for the body.

Each `decode` gives None if the noise is past correcting.
"""

import math
from functools import partial

import numpy as np

from higan.coding import correction, ldpc
from higan.envelope.keys import PUBLIC
from higan.methods.robust.failures import CHECK_BYTES, checked, unchecked
from higan.work.arrays import Floats, Indices, Uint8s

_LLR_SCALE = 6.3  # from what `mending` gives to true LLRs
_EFFICIENCIES = (
    (0.15, 0.45),
    (0.55, 0.93),
)  # the share of what arrives that a long body gets, against the yield


def encode_header(message: bytes, bit_count: int) -> Uint8s:
    return correction.protect(checked(message), bit_count, offset=0)[_order(bit_count)]


def decode_header(llrs: Floats, checked_bytes: int) -> bytes | None:
    return unchecked(correction.recover(_in_order(llrs), checked_bytes, offset=0))


def encode_body(message: bytes, bit_count: int) -> Uint8s:
    bits = np.unpackbits(np.frombuffer(checked(message), np.uint8))
    return _code(bits.size, bit_count).encode(bits)[_order(bit_count)]


def decode_body(llrs: Floats, message_bytes: int) -> bytes | None:
    message_bits = 8 * (message_bytes + CHECK_BYTES)
    if message_bits + ldpc.MIN_PARITY_BITS > llrs.size:
        return None
    bits = _code(message_bits, llrs.size).decode(_LLR_SCALE * _in_order(llrs))
    return unchecked(np.packbits(bits).tobytes())


def body_room(bit_count: int, arriving: float) -> int:
    """The bytes of message, if so much of each bit arrives. A shorter code gets less of it."""
    efficiency = np.interp(arriving, *_EFFICIENCIES)
    return int(arriving * (efficiency * bit_count - 8 * math.sqrt(bit_count))) // 8 - CHECK_BYTES


def _code(message_bits: int, bit_count: int) -> ldpc.Code:
    return ldpc.Code(message_bits, bit_count, partial(PUBLIC.order, "robust/2/graph"))


def _order(bit_count: int) -> Indices:
    return PUBLIC.order("robust/2/code", bit_count)


def _in_order(llrs: Floats) -> Floats:
    ordered = np.empty_like(llrs)
    ordered[_order(llrs.size)] = llrs
    return ordered
