"""What `hide` and `reveal` return, and how it becomes a file."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from PIL import Image

from higan.api.readback import Received, read_back
from higan.envelope.credentials import Credential
from higan.envelope.payload import File, Secret, SecretPicture, Text
from higan.errors import OutputError, UsageError
from higan.files import FilePath, check_output, shown, write_file, write_tree
from higan.methods import METHODS
from higan.methods.base import Options
from higan.pictures import Picture, encode_picture, fitted_to, metrics, output_format


@dataclass(frozen=True)
class Hidden:
    """A stego's file. It has been read back, and all that this says of it comes from that reading."""

    method: str
    notices: tuple[str, ...]
    cover: Picture = field(repr=False)
    stego: Picture = field(repr=False)
    received: Received
    _credential: Credential = field(repr=False)
    _inputs: tuple[os.stat_result, ...] = field(repr=False)

    @cached_property
    def image(self) -> Image.Image:
        return self.stego.to_image()

    @cached_property
    def psnr(self) -> float:
        """Of the stego against the cover, in dB over R, G and B."""
        return metrics.psnr(self.cover.pixels, self.stego.pixels)

    def to_bytes(self, format: str | None = None) -> bytes:
        """The stego's file, or its pixels in another format that loses nothing of it."""
        file_format = output_format(format or self.stego.file_format or "")
        extension = (format or "").rpartition(".")[2]
        if file_format == self.stego.file_format and self.stego.source:
            return self.stego.source
        if (
            "JPEG" in (file_format, self.stego.file_format)
            and not METHODS[self.method].survives_recompression
        ):
            raise UsageError(
                f"this stego is a {self.stego.file_format}, and {file_format} would lose its secret"
                + (
                    f': give `hide` format="{extension}"'
                    if file_format != "JPEG" or METHODS[self.method].writes_jpeg
                    else ""
                )
            )
        if fitted_to(file_format, self.stego) is not self.stego:
            raise UsageError(
                f"{file_format} would lose the cover's profile or transparency: give `hide` that format"
            )
        data = encode_picture(replace(self.stego, metadata=self.cover.metadata), file_format)
        if file_format == "JPEG":
            read_back(self.method, data, self.received.secret, self._credential, Options())
        return data

    def save(self, path: FilePath, *, force: bool = False) -> Path:
        """Write atomically, in the format that the extension names."""
        check_output(path, force=force, inputs=self._inputs)
        write_file(path, self.to_bytes(Path(path).name), force=force)
        return Path(path)


@dataclass(frozen=True)
class HiddenParts:
    """The stegos that share one secret. Each has been read back."""

    method: str
    notices: tuple[str, ...]
    files: dict[str, bytes] = field(repr=False)  # by their covers' names
    received: Received
    _inputs: tuple[os.stat_result, ...] = field(repr=False)

    def save(self, folder: FilePath, *, force: bool = False) -> Path:
        """Write all of them, or none."""
        write_tree(folder, self.files, force=force, inputs=self._inputs)
        return Path(folder)


@dataclass(frozen=True)
class Found:
    """A revealed secret: a picture in `image`, a message in `text`, several `files`, or one in `data`."""

    method: str
    altered: bool  # the stego was changed after hiding, and the picture may have suffered
    notices: tuple[str, ...]
    secret: Secret = field(repr=False)
    _inputs: tuple[os.stat_result, ...] = field(repr=False)

    @cached_property
    def image(self) -> Image.Image | None:
        return self.secret.picture.to_image() if isinstance(self.secret, SecretPicture) else None

    @property
    def text(self) -> str | None:
        return self.secret.text if isinstance(self.secret, Text) else None

    @property
    def files(self) -> dict[str, bytes] | None:
        """By relative path."""
        tree = self.secret.tree
        return None if tree is None else {path: data for path, data in tree.items() if data is not None}

    @property
    def data(self) -> bytes | None:
        return None if isinstance(self.secret, SecretPicture) else self.to_bytes()

    @property
    def name(self) -> str:
        """A harmless file name: the stored one if there is one."""
        return self.secret.file_name

    def to_bytes(self, format: str = "png") -> bytes:
        """A file as it was hidden, a picture in `format`, a message in UTF-8, or several files zipped."""
        return self.secret.to_bytes(format)

    def save(self, path: FilePath, *, force: bool = False) -> Path:
        """Write all or nothing, for the owner's eyes only. In a folder, a single file gets `name`."""
        # The sender chose the names within a folder, so not even `force` lets them replace a file.
        if self.secret.tree is not None:
            write_tree(path, self.secret.tree, private=True)
            return Path(path)
        if os.path.isdir(path):
            path = Path(path) / self.name
            if isinstance(self.secret, File) and os.path.lexists(path):
                raise OutputError(f"{shown(path)} already exists; give the output a name of your own")
        elif os.fspath(path).endswith(("/", os.sep)):
            write_tree(path, {self.name: self.to_bytes()}, private=True)
            return Path(path) / self.name
        check_output(path, force=force, inputs=self._inputs)
        write_file(path, self.to_bytes(Path(path).name), force=force, private=True)
        return Path(path)
