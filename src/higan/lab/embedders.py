"""Everything that the lab can put a secret through: the methods, any model, and two classical controls."""

import secrets
from dataclasses import dataclass

import numpy as np

import higan
from higan.api.hiding import needs_passphrase
from higan.envelope.keys import Credential
from higan.methods import METHODS, paper
from higan.methods.stealth import QUIET_RATE, blocks, checked_rate
from higan.methods.stealth.costs import hill_costs
from higan.models import HIDING_KINDS, load_model
from higan.pictures import Picture, Upload, encode_picture, read_picture
from higan.work.arrays import Uint8s

KEY = bytes(32)  # nothing here is secret, and a raw key skips the slow derivation


def hill(cover: Uint8s, rate: float) -> Uint8s:
    """Random bits by HILL's costs (Li et al. 2014), with each channel treated as a grey picture."""
    costs = np.stack([hill_costs(cover[..., [channel]]) for channel in range(3)], axis=-1)
    message = secrets.token_bytes(int(rate * cover[..., 0].size / 8))
    written, _ = blocks.write(cover.ravel(), costs.ravel(), message, Credential(key=KEY).fresh_keys())
    return written.reshape(cover.shape)


def lsb(cover: Uint8s, rate: float) -> Uint8s:
    """Random bits in place of the lowest bits."""
    random = np.random.default_rng()
    replaced = cover & 0xFE | random.integers(2, size=cover.shape, dtype=np.uint8)
    return np.where(random.random(cover.shape) < rate / 3, replaced, cover)


# They carry noise, so they have no secret to reveal. With each, its default bits a pixel.
CONTROLS = {"hill": (hill, QUIET_RATE), "lsb": (lsb, 3.0)}


@dataclass(frozen=True)
class Embedder:
    """`name` is a method, a control, or a model's name or folder."""

    name: str
    rate: float | None = None  # for `stealth` and the controls

    def __post_init__(self) -> None:
        checked_rate(self.rate)

    @property
    def model(self) -> str | None:
        return None if self.name in METHODS or self.name in CONTROLS else self.name

    @property
    def carries_noise(self) -> bool:
        return self.name in CONTROLS

    def hide(self, cover: Uint8s, secret: Uint8s) -> Uint8s:
        """The stego's 8-bit pixels."""
        if self.carries_noise:
            control, default_rate = CONTROLS[self.name]
            return control(cover, self.rate or default_rate)
        if self.model and not needs_passphrase(self.model):
            # `higan.hide` would refuse the poor results of a half-trained model; the lab wants to see them.
            return paper.hide(Picture(cover), Picture(secret), load_model(self.model, "plain")).stego.pixels
        kind = load_model(self.model, *HIDING_KINDS).kind if self.model else self.name
        method, rate = None if self.model else self.name, self.rate if kind in ("stealth", "costs") else None
        hidden = higan.hide(cover, secret, key=KEY, method=method, model=self.model, rate=rate)
        return hidden.written.stego.pixels

    def sent(self, pixels: Uint8s) -> Picture:
        """Through the kind of file that its stegos are sent in."""
        lossy = self.name in METHODS and METHODS[self.name].survives_jpeg
        return read_picture(Upload(encode_picture(Picture(pixels), "JPEG" if lossy else "PNG"), "the stego"))

    def reveal(self, stego: Picture) -> Picture | None:
        """None if the secret is lost."""
        try:
            found = higan.reveal(stego, key=KEY if needs_passphrase(self.model) else None, model=self.model)
        except (higan.NothingFoundError, higan.DamagedError):
            return None
        assert isinstance(found.secret, Picture)
        return found.secret
