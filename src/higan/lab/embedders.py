"""Everything that the lab can put a secret through: the methods, any model, and the classical controls."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import higan
from higan.api.choices import check_writes, checked_rate, named_method
from higan.envelope.credentials import RawKey
from higan.envelope.payload import SecretPicture
from higan.errors import UsageError
from higan.lab.controls import CONTROLS
from higan.methods import METHODS, load_method
from higan.methods.base import Options
from higan.models import shipped_names
from higan.pictures import Picture, Upload, encode_picture, read_picture
from higan.pictures.channel import Channel
from higan.pictures.jpeg import Jpeg

KEY = bytes(32)  # nothing here is secret, and a raw key skips the slow derivation


@dataclass(frozen=True)
class Embedder:
    name: str  # of a method, a control or a shipped model, or a model's folder
    rate: float | None = None  # for the controls and the methods that take one
    format: str = "PNG"  # the stego's
    seed: int = 0  # of a control's noise

    def __post_init__(self) -> None:
        checked_rate(self.rate)
        if self.method:
            check_writes(self.method, self.format)
        elif self.format not in ("PNG", CONTROLS[self.name].format):
            raise UsageError(f"{self.name} writes pixels, not {self.format}")

    @cached_property
    def model(self) -> str | None:
        return None if self.name in {*METHODS, *CONTROLS} - {*shipped_names()} else self.name

    @cached_property
    def method(self) -> str | None:
        """None for a control."""
        return None if self.name in CONTROLS else named_method(None, self.model) or self.name

    def hide(self, cover: Picture, secret: Picture) -> tuple[Picture, Picture]:
        """The cover as it was written on, and the stego as it is read from its file."""
        if self.method is None:
            embed, rate, _ = CONTROLS[self.name]
            random = np.random.default_rng([self.seed, zlib.crc32(cover.pixels.tobytes())])
            return cover, _read(embed(cover, self.rate or rate, random))
        options = Options(self.format, self.model, self.rate if METHODS[self.method].takes_rate else None)
        # Not `higan.hide`, which would refuse the poor results of a half-trained model.
        written = load_method(self.method).hide(cover, SecretPicture(secret), RawKey(KEY), options)
        return cover if written.cover.size == cover.size else written.cover, _read(written.data)

    def received(self, cover: Picture, stego: Picture, channel: Channel | None = None) -> tuple[Picture, ...]:
        """Both go the same way, or a detector would only have to spot the file format."""
        if stego.file_format == "JPEG":
            cover = cover if cover.jpeg_file else _read(Jpeg.of(cover).to_bytes())
        elif self.method and METHODS[self.method].survives_recompression and not channel:
            return tuple(_read(encode_picture(picture, "JPEG")) for picture in (cover, stego))
        return tuple(channel.apply(picture) if channel else picture for picture in (cover, stego))

    def reveal(self, stego: Picture) -> Picture | None:
        """None if the secret is lost."""
        assert self.method
        try:
            found = higan.reveal(stego, key=KEY if METHODS[self.method].keyed else None, model=self.model)
        except (higan.NothingFoundError, higan.DamagedError):
            return None
        assert isinstance(found.secret, SecretPicture)
        return found.secret.picture


def _read(data: bytes) -> Picture:
    return read_picture(Upload(data, "the stego"))
