"""A payload under its salt and sealed header, in a row of pixels (docs/format/stealth.md)."""

import struct

import numpy as np
from numpy.typing import NDArray

from higan.coding import syndrome
from higan.envelope.credentials import Credential
from higan.envelope.sealing import HEADER_OVERHEAD, TAG_BYTES, Scheme
from higan.errors import DamagedError, NothingFoundError
from higan.methods.stealth import blocks
from higan.methods.stealth.pixels import sites
from higan.methods.stealth.pixels.sites import GREEN
from higan.methods.stealth.pixels.steps import Steps
from higan.work.arrays import Indices, Uint8s, is_grey

SCHEME = Scheme("stealth", 1)
HEADER = struct.Struct(">BIH")  # samples a pixel, sealed body's bytes, high layer's bits a block
OVERHEAD = HEADER.size + HEADER_OVERHEAD + TAG_BYTES  # besides the salt

# Bits a pixel up to which green alone carries. Past it a detector wins anyway, so keep distortion low.
TOGETHER_RATE = 0.75
_FLATTER = 0.2  # a power on the costs past that rate, for fewer changes


def room(pixels: Uint8s) -> int:
    """The longest payload that pixels[count, 3] hold: 1¼ bits a sample, falling to 1 as they saturate."""
    samples = pixels[:, GREEN, None] if is_grey(pixels) else pixels
    reserved = 2 * sites.field_length(len(pixels)) * samples.shape[1]
    unsaturated = int(np.count_nonzero(samples) - np.count_nonzero(samples == 255))
    bits = samples.size - reserved
    if unsaturated > 0.45 * samples.size:
        bits += bits * unsaturated**2 // (4 * samples.size**2)
    return (bits - bits // 2048) // 8 - TAG_BYTES  # equal blocks leave a few samples over


def is_light(payload: bytes, count: int) -> bool:
    """Whether green alone carries the payload in `count` pixels of any colour."""
    return 8 * (len(payload) + TAG_BYTES) <= TOGETHER_RATE * (count - 2 * sites.field_length(count))


def write(pixels: Uint8s, steps: Steps, payload: bytes, credential: Credential) -> Uint8s:
    """Pixels[count, 3], changed to carry the payload."""
    sealer = credential.sealer(SCHEME)
    keys, sealed = sealer.keys, sealer.body(payload)
    mask, green = sites.body_mask(len(pixels), keys), pixels[:, GREEN].copy()
    grey, costs, channels = is_grey(pixels), steps.costs, 1
    if steps.directions is not None:
        # With one step to choose from, bit 0 carries it all. Black and white have one, so they stand in.
        parities = (green[mask] & 1) * np.uint8(255)
        written, high_bits = blocks.write(parities, costs[mask], sealed, keys)
        green[mask] ^= written != parities
    elif is_light(payload, len(pixels)):
        polarities = None if steps.polarities is None else steps.polarities[mask]
        green[mask], high_bits = blocks.write(green[mask], costs[mask], sealed, keys, polarities)
    elif grey:
        green[mask], high_bits = blocks.write(green[mask], costs[mask] ** _FLATTER, sealed, keys)
    else:
        channels, body = 3, sites.select(pixels, mask).ravel()
        body, high_bits = blocks.write(body, costs[mask] ** _FLATTER, sealed, keys)
        pixels = sites.replaced(pixels, mask, body.reshape(-1, 3))
        green = pixels[:, GREEN].copy()

    header = sealer.header(HEADER.pack(channels, len(sealed), high_bits))
    write_field(green, steps, sites.salt_sites(len(pixels)), keys.salt)
    write_field(green, steps, sites.header_sites(len(pixels), keys), header)
    if steps.directions is not None:
        green = _stepped(pixels[:, GREEN], np.flatnonzero(green != pixels[:, GREEN]), steps.directions)
    return sites.with_green(pixels, green, steps.follows | grey)


def read(pixels: Uint8s, credential: Credential) -> bytes:
    """The payload. A picture that holds none costs one key derivation and two short syndromes."""
    nothing = NothingFoundError("this picture holds nothing for this passphrase")
    if len(pixels) < sites.MIN_PIXELS:
        raise nothing
    opener = credential.opener(
        SCHEME, read_field(pixels, sites.salt_sites(len(pixels)), credential.salt_bytes)
    )
    keys = opener.keys
    sealed_header = read_field(pixels, sites.header_sites(len(pixels), keys), HEADER.size + HEADER_OVERHEAD)
    header = opener.header(sealed_header)
    if header is None:
        raise nothing
    channels, byte_count, high_bits = HEADER.unpack(header)

    body = sites.select(pixels, sites.body_mask(len(pixels), keys))
    samples = (body if channels == 3 else body[:, GREEN]).ravel()
    sealed = blocks.read(samples, byte_count, high_bits, keys) if channels in (1, 3) else None
    payload = None if sealed is None else opener.body(sealed)
    if payload is None:
        raise DamagedError("a stealth secret is here, but the picture was changed, and every pixel is needed")
    return payload


def write_field(green: Uint8s, steps: Steps, places: Indices, data: bytes) -> None:
    # The low layer alone: it works in any cover, so a reader need not be told a split.
    bits = np.unpackbits(np.frombuffer(data, np.uint8))
    polarities = None if steps.polarities is None else steps.polarities[None, places]
    green[places] = syndrome.embed(green[None, places], steps.costs[None, places], bits[None], 0, polarities)[
        0
    ]


def read_field(pixels: Uint8s, places: Indices, byte_count: int) -> bytes:
    return np.packbits(syndrome.extract(pixels[None, places, GREEN], 8 * byte_count, high_bits=0)).tobytes()


def _stepped(green: Uint8s, places: Indices, directions: NDArray[np.int8]) -> Uint8s:
    """Green, moved by one level at those places. Where no direction is given, it is random."""
    before, given = green[places].astype(np.int16), directions[places]
    after = before + np.where(given, given, np.random.default_rng().choice([-1, 1], len(places)))
    green = green.copy()
    green[places] = 255 - np.abs(255 - np.abs(after))  # black and white have one way to go
    return green
