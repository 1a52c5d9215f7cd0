"""Everything that the lab can put a secret through: the methods, any model, and two classical controls."""

import secrets
from dataclasses import dataclass

import numpy as np

import higan
from higan.api.choices import checked_rate, named_method, needs_passphrase
from higan.envelope.credentials import RawKey
from higan.envelope.keys import Keys
from higan.envelope.payload import SecretPicture
from higan.methods import METHODS, load_method
from higan.methods.base import Options
from higan.methods.stealth import blocks
from higan.methods.stealth.pixels.costs import hill_costs
from higan.pictures import Picture, Upload, encode_picture, read_picture
from higan.work.arrays import Uint8s

KEY = bytes(32)  # nothing here is secret, and a raw key skips the slow derivation


def hill(cover: Uint8s, rate: float) -> Uint8s:
    """Random bits by HILL's costs (Li et al. 2014), with each channel treated as a grey picture."""
    costs = np.stack([hill_costs(cover[..., [channel]]) for channel in range(3)], axis=-1)
    message = secrets.token_bytes(int(rate * cover[..., 0].size / 8))
    written, _ = blocks.write(cover.ravel(), costs.ravel(), message, Keys(KEY, secrets.token_bytes(16)))
    return written.reshape(cover.shape)


def lsb(cover: Uint8s, rate: float) -> Uint8s:
    """Random bits in place of the lowest bits."""
    random = np.random.default_rng()
    replaced = cover & 0xFE | random.integers(2, size=cover.shape, dtype=np.uint8)
    return np.where(random.random(cover.shape) < rate / 3, replaced, cover)


# They carry noise, so they have no secret to reveal. With each, its default bits a pixel.
CONTROLS = {"hill": (hill, 0.45), "lsb": (lsb, 3.0)}


@dataclass(frozen=True)
class Embedder:
    """`name` is a method, a control, or a model's name or folder."""

    name: str
    rate: float | None = None  # for `stealth` and the controls

    def __post_init__(self) -> None:
        checked_rate(self.rate)

    @property
    def model(self) -> str | None:
        return (
            None
            if self.name in CONTROLS or (self.name in METHODS and METHODS[self.name].keyed)
            else self.name
        )

    @property
    def carries_noise(self) -> bool:
        return self.name in CONTROLS

    def hide(self, cover: Uint8s, secret: Uint8s) -> Uint8s:
        """The stego's 8-bit pixels."""
        if self.carries_noise:
            control, default_rate = CONTROLS[self.name]
            return control(cover, self.rate or default_rate)
        name = named_method(None, self.model) or self.name
        options = Options(model=self.model, rate=self.rate if METHODS[name].takes_rate else None)
        # Not `higan.hide`, which would refuse the poor results of a half-trained model.
        written = load_method(name).hide(Picture(cover), SecretPicture(Picture(secret)), RawKey(KEY), options)
        return read_picture(Upload(written.data, "the stego")).pixels

    def sent(self, pixels: Uint8s) -> Picture:
        """Through the kind of file that its stegos are sent in."""
        lossy = self.name in METHODS and METHODS[self.name].survives_recompression
        return read_picture(Upload(encode_picture(Picture(pixels), "JPEG" if lossy else "PNG"), "the stego"))

    def reveal(self, stego: Picture) -> Picture | None:
        """None if the secret is lost."""
        try:
            found = higan.reveal(stego, key=KEY if needs_passphrase(self.model) else None, model=self.model)
        except (higan.NothingFoundError, higan.DamagedError):
            return None
        assert isinstance(found.secret, SecretPicture)
        return found.secret.picture
