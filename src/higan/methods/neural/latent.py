"""A latent [192, rows, columns] as a fixed number of bytes, and back, whatever part of them is lost.

Each plane goes through a Fourier transform under keyed signs. That makes its values Gaussian, which suits
one fixed quantiser, and spreads the loss of any of them thinly over the whole picture.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from higan.envelope.keys import Keys
from higan.methods.neural.quantiser import MAX_BITS, quantiser
from higan.work import in_parallel
from higan.work.arrays import Floats, Indices, Mask, Uint8s

BLOCK = 8  # pixels a side for each position of the latent
PLANES = 3 * BLOCK**2
THUMBNAIL_PLANES = 3
STRENGTHS = 32  # a plane's strength is one of this many steps of 3 dB
REPAIR_ROUNDS = 6
# The share of its lost energy that each plane still lacks after `_repaired`.
UNREPAIRED = np.where(np.arange(PLANES) < THUMBNAIL_PLANES, 0.125, 1).astype(np.float32)
BATCH = 12  # planes for one task


@dataclass(frozen=True)
class LatentLayout:
    """Where each plane's bits lie. The header holds all that it is built from."""

    shape: tuple[int, int]  # rows and columns of blocks
    strengths: Uint8s  # [planes]
    body_bytes: int

    @cached_property
    def length(self) -> int:
        return spectrum_length(self.shape)

    @cached_property
    def deviations(self) -> Floats:
        return (2 ** (self.strengths / 2 - 3)).astype(np.float32)

    @cached_property
    def bits(self) -> Indices:
        """For each value of each plane. Every bit goes where the error is largest, and takes 6 dB off it."""
        errors = (self.strengths[:, None].astype(int) - 2 * np.arange(MAX_BITS)).ravel()
        granted = np.argsort(-errors, kind="stable")[: self.body_bytes * 8 // self.length]
        return np.bincount(granted // MAX_BITS, minlength=PLANES)

    def table(self, body: Uint8s | Mask) -> Uint8s | Mask:
        """A view [bits of all planes, length / 8]. A stretch of the body holds a little of every plane."""
        return body[: self.bits.sum() * self.length // 8].reshape(self.length // 8, -1).T

    def rows(self, plane: int) -> slice:
        return slice(self.bits[:plane].sum(), self.bits[: plane + 1].sum())


def spectrum_length(shape: tuple[int, int]) -> int:
    """The number of blocks, rounded up to whole bytes and to a length that transforms fast."""
    eighths = -(-shape[0] * shape[1] // 8)
    while (2 * 3 * 5 * 7 * 11) ** eighths.bit_length() % eighths:
        eighths += 1
    return 8 * eighths


def pack(latent: Floats, body_bytes: int, keys: Keys) -> tuple[LatentLayout, Uint8s]:
    shape = latent.shape[1], latent.shape[2]
    variances = np.array([np.square(plane).sum() for plane in latent]) / spectrum_length(shape)
    strengths = np.rint(np.log2(variances + 1e-6) + 6).clip(0, STRENGTHS - 1).astype(np.uint8)
    layout = LatentLayout(shape, strengths, body_bytes)
    mixer = _Mixer(layout, keys)
    table = np.empty((layout.bits.sum(), layout.length // 8), np.uint8)

    def code(first: int) -> None:
        for plane in range(first, first + BATCH):
            if bits := int(layout.bits[plane]):
                indices = quantiser(bits).indices(mixer.mix(latent[plane]), layout.deviations[plane])
                masks = 1 << np.arange(bits - 1, -1, -1, dtype=np.uint16)
                table[layout.rows(plane)] = np.packbits(indices & masks[:, None] != 0, axis=1)

    in_parallel("Coding the secret", code, range(0, PLANES, BATCH))
    body = np.zeros(body_bytes, np.uint8)
    layout.table(body)[:] = table
    return layout, body


def unpack(body: Uint8s, lost: Mask | None, layout: LatentLayout, keys: Keys) -> tuple[Floats, Floats]:
    """The latent, and the deviation of the error in each plane. `lost` signatures bytes of the body."""
    mixer = _Mixer(layout, keys)
    table = np.ascontiguousarray(layout.table(body), np.uint8)
    latent = np.zeros((PLANES, *layout.shape), np.float32)
    error = np.ones(PLANES, np.float32)  # as a share of the plane's variance

    def decode(first: int) -> None:
        for plane in range(first, first + BATCH):
            if bits := int(layout.bits[plane]):
                indices = np.zeros(layout.length, np.uint16)
                for row in np.unpackbits(table[layout.rows(plane)], axis=1):
                    indices += indices + row
                spectrum = (quantiser(bits).levels * layout.deviations[plane]).take(indices)
                error[plane] = quantiser(bits).error
                if lost is None:
                    latent[plane] = mixer.unmix(spectrum)
                else:
                    missing = layout.table(lost)[layout.rows(plane)].any(axis=0).repeat(8)
                    latent[plane] = _repaired(spectrum, missing, mixer, smooth=plane < THUMBNAIL_PLANES)
                    error[plane] += (1 - error[plane]) * missing.mean() * UNREPAIRED[plane]

    in_parallel("Decoding the secret", decode, range(0, PLANES, BATCH))
    return latent, np.sqrt(error) * layout.deviations


class _Mixer:
    """An orthonormal transform of a plane. Neighbouring values count as one complex number."""

    def __init__(self, layout: LatentLayout, keys: Keys) -> None:
        self.shape, self.length = layout.shape, layout.length
        flips = np.unpackbits(keys.stream("neural/signs", self.length // 8))[: self.shape[0] * self.shape[1]]
        self.signs = 1 - 2 * flips.astype(np.float32)

    def mix(self, plane: Floats) -> Floats:
        values = np.zeros(self.length, np.float32)
        np.multiply(plane.ravel(), self.signs, out=values[: plane.size])
        return np.fft.fft(values.view(np.complex64), norm="ortho").view(np.float32)

    def unmix(self, spectrum: Floats) -> Floats:
        values = np.fft.ifft(spectrum.view(np.complex64), norm="ortho").view(np.float32)
        return (values[: len(self.signs)] * self.signs).reshape(self.shape)


def _repaired(spectrum: Floats, missing: Mask, mixer: _Mixer, *, smooth: bool) -> Floats:
    """Missing values count as zero. A smooth plane does better: they show as grain, which a blur finds."""
    spectrum[missing] = 0
    for _ in range(REPAIR_ROUNDS if smooth else 0):
        around = np.pad(mixer.unmix(spectrum), 1, "edge")
        blurred = (around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]) / 4
        spectrum[missing] = mixer.mix(blurred.astype(np.float32))[missing]
    return mixer.unmix(spectrum)
