"""What `hide` and `reveal` return, and how it becomes a file."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from higan.errors import OutputError, UsageError
from higan.files import FilePath, check_output, safe_name, shown, write_file
from higan.methods import METHODS
from higan.methods.base import File, Secret, Written
from higan.pictures import (
    Picture,
    Upload,
    encode_picture,
    keeps_alpha,
    keeps_profile,
    metrics,
    output_format,
    read_picture,
    to_srgb,
)


@dataclass(frozen=True)
class Hidden:
    """A stego. It has been read back, and it holds the secret."""

    method: str
    notices: tuple[str, ...]
    written: Written = field(repr=False)
    _hide_again_as: Callable[[str], "Hidden"] = field(repr=False)
    _inputs: tuple[FilePath, ...] = field(repr=False)

    @cached_property
    def image(self) -> Image.Image:
        return self.written.stego.to_image()

    @cached_property
    def psnr(self) -> float:
        """Of the stego against the cover, in dB over R, G and B, before any JPEG encoding."""
        return metrics.psnr(self.written.cover.pixels, self.written.stego.pixels)

    def to_bytes(self, format: str = "png") -> bytes:
        """The stego as a file, which is decoded and checked before it is returned."""
        file_format, stego = output_format(format), self.written.stego
        check_survives(self.method, file_format)
        if _loses_profile(stego, file_format) or _loses_alpha(stego, file_format):
            return self._hide_again_as(format).to_bytes(format)
        data = encode_picture(stego, file_format)
        decoded = read_picture(Upload(data, "the stego"))
        if not (np.array_equal(decoded.pixels, stego.pixels) or self.written.holds_secret(decoded)):
            raise OutputError(f"the secret would not survive saving as {file_format}; use .png")
        return data

    def save(self, path: FilePath, *, force: bool = False) -> Path:
        """Write atomically, in the format that the extension names."""
        check_output(path, force=force, inputs=self._inputs)
        write_file(path, self.to_bytes(Path(path).name), force=force)
        return Path(path)


@dataclass(frozen=True)
class Found:
    """A revealed secret: a picture in `image`, or a file in `data` and `name`."""

    method: str
    altered: bool  # the stego was changed after hiding, and the picture may have suffered
    secret: Secret = field(repr=False)
    _inputs: tuple[FilePath, ...] = field(repr=False)

    @property
    def notices(self) -> tuple[str, ...]:
        return (
            ("the picture was altered after hiding, so the secret may show damage",) if self.altered else ()
        )

    @cached_property
    def image(self) -> Image.Image | None:
        return self.secret.to_image() if isinstance(self.secret, Picture) else None

    @property
    def data(self) -> bytes | None:
        return self.secret.data if isinstance(self.secret, File) else None

    @property
    def name(self) -> str:
        """A harmless file name: the stored one if there is one."""
        return safe_name(self.secret.name or "secret.bin") if isinstance(self.secret, File) else "secret.png"

    def to_bytes(self, format: str = "png") -> bytes:
        """A file as it was hidden, or a picture in `format`."""
        if isinstance(self.secret, File):
            return self.secret.data
        return encode_picture(self.secret, output_format(format))

    def save(self, path: FilePath, *, force: bool = False) -> Path:
        """Write atomically, for the owner's eyes only. In a folder, the file gets `name`."""
        if os.path.isdir(path):
            path = Path(path) / self.name
            if isinstance(self.secret, File) and os.path.lexists(path):
                # The sender chose this name, so not even `force` lets it replace a file.
                raise OutputError(f"{shown(path)} already exists; give the output a name of your own")
        check_output(path, force=force, inputs=self._inputs)
        write_file(path, self.to_bytes(Path(path).name), force=force, private=True)
        return Path(path)


def check_survives(method: str, file_format: str) -> None:
    if file_format == "JPEG" and not (method in METHODS and METHODS[method].survives_jpeg):
        raise UsageError(
            f"JPEG would destroy what `{method}` hides: save as .png, or use the method `robust`"
        )


def for_format(cover: Picture, file_format: str) -> Picture:
    """Whatever the format would do to the pixels must happen before they carry. Mostly that is nothing."""
    if _loses_profile(cover, file_format):
        cover = replace(to_srgb(cover), profile=None, notices=cover.notices)
    if _loses_alpha(cover, file_format):
        notice = f"{file_format} has no transparency, so the cover was put over white"
        cover = replace(cover.flattened(), notices=(*cover.notices, notice))
    return cover


def _loses_profile(picture: Picture, file_format: str) -> bool:
    return picture.profile is not None and not keeps_profile(file_format)


def _loses_alpha(picture: Picture, file_format: str) -> bool:
    return picture.alpha is not None and not keeps_alpha(file_format)
