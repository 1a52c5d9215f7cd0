"""`stealth` in a JPEG's quantised coefficients."""

import numpy as np

from higan.envelope.credentials import Credential
from higan.envelope.sealing import Scheme
from higan.errors import CapacityError, NothingFoundError
from higan.methods.base import Options, Written
from higan.methods.stealth.carrier import QuietCarrier
from higan.methods.stealth.pixels import message, sites
from higan.pictures import Picture
from higan.pictures.jpeg import Jpeg
from higan.work.arrays import Uint8s

SCHEME = Scheme("stealth-jpeg", 2)


class JpegCarrier(QuietCarrier):
    def __init__(self, cover: Picture, options: Options) -> None:
        self.cover, self.jpeg = cover, Jpeg.of(cover)
        self.samples = _samples(self.jpeg)
        if len(self.samples) < sites.MIN_PIXELS:
            raise CapacityError("the cover is too small")
        nonzero = int(np.count_nonzero(self.jpeg.components[0].coefficients[1:]))
        self.set_limits(int(0.2 * nonzero / 8) - message.OVERHEAD, message.room(self.samples) // 2)

    def write(self, payload: bytes, credential: Credential) -> Written:
        luma = self.jpeg.components[0]
        energy = np.tensordot(luma.table[1:], np.abs(luma.coefficients[1:]), 1) + 1
        costs = (luma.table.reshape(8, 8)[1:4, 1:4, None, None] / energy).astype(np.float32).ravel()
        follows = np.ones(self.samples.shape, bool)
        written = message.write(self.samples, costs, None, follows, payload, credential)
        modes = luma.modes[1:4, 1:4]
        modes += (written[:, 1].astype(np.int32) - self.samples[:, 1]).reshape(modes.shape)
        return Written(self.jpeg.to_bytes(), self.cover)


prepare = JpegCarrier


def extract(stego: Picture, credential: Credential) -> bytes:
    if not (jpeg := Jpeg.own(stego)):
        raise NothingFoundError("no coefficients")
    return message.read(_samples(jpeg), credential)


def search(stego: Picture, credential: Credential) -> bytes:
    raise NothingFoundError("nothing in any orientation")


def _samples(jpeg: Jpeg) -> Uint8s:
    return ((jpeg.components[0].modes[1:4, 1:4] & 3) + 128).astype(np.uint8).reshape(-1, 1).repeat(3, 1)
