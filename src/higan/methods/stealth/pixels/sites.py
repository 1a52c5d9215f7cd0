"""The pixels that carry, and how they are shared between the salt, the header and the body."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from higan.envelope.keys import PUBLIC, Keys
from higan.pictures import Picture
from higan.work.arrays import Indices, Mask, Uint8s

MIN_PIXELS = 1024
GREEN = 1

Scalar = TypeVar("Scalar", bound=np.generic)


def opaque_pixels(picture: Picture) -> Uint8s:
    """Pixels[count, 3] in reading order. It may be a view of the picture."""
    return select(picture.pixels.reshape(-1, 3), picture.opaque)


def select(rows: NDArray[Scalar], mask: Mask | None) -> NDArray[Scalar]:
    """The rows[count, width] that the mask picks; all of them, uncopied, for None."""
    if mask is None:
        return rows
    return _as_items(rows)[mask.ravel()].view(rows.dtype).reshape(-1, rows.shape[1])


def replaced(pixels: Uint8s, mask: Mask | None, chosen: Uint8s) -> Uint8s:
    """The inverse of `select`: pixels[count, 3] with `chosen` in the masked places."""
    if mask is None:
        return chosen
    pixels = pixels.copy()
    _as_items(pixels)[mask.ravel()] = _as_items(chosen)
    return pixels


def _as_items(rows: NDArray[Scalar]) -> NDArray[np.void]:
    # NumPy masks a flat array many times faster than it masks rows.
    return np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel()


def field_length(count: int) -> int:
    """How many of `count` pixels carry the salt. As many again carry the header."""
    return min(max(count // 64, 256), 1 << 14)


def salt_sites(count: int) -> Indices:
    return _field_sites(count, PUBLIC, 0)


def header_sites(count: int, keys: Keys) -> Indices:
    return _field_sites(count, keys, 1)


def body_mask(count: int, keys: Keys) -> Mask:
    mask = np.ones(count, bool)
    mask[salt_sites(count)] = mask[header_sites(count, keys)] = False
    return mask


def _field_sites(count: int, keys: Keys, parity: int) -> Indices:
    """One pixel from every second run of the picture, in keyed order."""
    length = field_length(count)
    runs = 2 * keys.order("stealth/field runs", length) + parity
    offsets = keys.stream("stealth/field turns", 4 * length).view("<u4").astype(np.intp)
    return runs * count // (2 * length) + offsets % (count // (2 * length))


def with_green(pixels: Uint8s, green: Uint8s, follows: Mask) -> Uint8s:
    """Pixels[count, 3] with a new green, whose steps are taken wherever follows[count, 3] says."""
    changed = np.flatnonzero(green != pixels[:, GREEN])
    before = pixels[changed].astype(np.int16)
    steps = green[changed] - before[:, GREEN]
    pixels = pixels.copy()
    pixels[changed] = np.clip(before + follows[changed] * steps[:, None], 0, 255)
    return pixels
