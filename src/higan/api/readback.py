"""Reading a new stego as its recipient will, and saying what they get."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image

from higan.envelope.credentials import Credential
from higan.envelope.payload import Secret, SecretPicture
from higan.errors import CapacityError, DamagedError, NothingFoundError
from higan.methods import load_method
from higan.methods.base import Options
from higan.pictures import Picture, Upload, read_picture
from higan.pictures.metrics import psnr
from higan.pictures.resizing import lanczos


@dataclass(frozen=True)
class Received:
    secret: Secret
    exact: bool = True
    psnr: float = math.inf  # of a picture, in dB, against the original at the size that it arrives in
    notices: tuple[str, ...] = ()

    def __str__(self) -> str:
        quality = (
            "exactly" if self.exact else f"at {self.psnr:.1f} dB" if self.psnr < math.inf else "unblemished"
        )
        return f"{self.secret.description}, {quality}"


def read_back(
    name: str, data: bytes, sent: Secret, credential: Credential, options: Options
) -> tuple[Picture, Received]:
    stego, method = read_picture(Upload(data, "the stego"), lazy=True), load_method(name)
    with suppress(NothingFoundError, DamagedError):
        got = method.reveal(stego, credential, options).secret
        if isinstance(sent, SecretPicture) or got == sent:
            received = compared(sent, got)
            if received.psnr >= method.min_secret_psnr:
                return stego, received
    raise CapacityError("the secret could not be read back from this cover; try another cover")


def compared(original: Secret, secret: Secret) -> Received:
    if not (isinstance(original, SecretPicture) and isinstance(secret, SecretPicture)):
        return Received(secret)
    sent, got, backdrop = original.picture, secret.picture, original.picture.backdrop()
    expected, arrived = sent.flattened(backdrop).pixels, got.flattened(backdrop).pixels
    if got.size != sent.size:
        scaled = np.asarray(lanczos(Image.fromarray(expected), got.size))
        notice = "the secret was scaled from {}×{} to {}×{} to fit".format(*sent.size, *got.size)
        return Received(secret, False, psnr(scaled, arrived), (notice,))
    decibels = psnr(expected, arrived)
    return Received(secret, decibels == math.inf and np.array_equal(sent.alpha, got.alpha), decibels)  # type: ignore[arg-type]
