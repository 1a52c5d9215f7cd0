"""The one way in: a file, bytes, a Pillow image or an array becomes a `Picture`."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import BinaryIO, TypeAlias

import numpy as np
from PIL import Image

from higan.errors import HiganError, InputError
from higan.files import FilePath, check_length, open_input, shown
from higan.pictures import formats
from higan.pictures.picture import Picture
from higan.pictures.pixels import as_shown
from higan.work.arrays import Uint8s


@dataclass(frozen=True)
class Upload:
    """A file's bytes in memory. The name stands in messages."""

    data: bytes = field(repr=False)
    name: str


Source: TypeAlias = FilePath | Upload | Image.Image | Uint8s | Picture


def read_picture(source: Source) -> Picture:
    """The picture as a viewer shows it. Pixels under an RGB profile keep their values, and the profile."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, Upload):
        check_length(len(source.data), source.name)
        return _from_stream(BytesIO(source.data), shown(source.name))
    if isinstance(source, str | os.PathLike):
        with open_input(source) as stream:
            return _from_stream(stream, shown(source))
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        name = shown(os.fsdecode(getattr(source, "filename", "")) or "the image")
        with _SHARED_IMAGES, _decoding(name, "picture"):
            return _from_image(source, name)
    raise InputError(f"a picture is a path, a Pillow image or an array, not {type(source).__name__}")


def _from_stream(stream: BinaryIO, name: str) -> Picture:
    file_format = formats.identify(stream, name)
    source = stream.read()
    stream = BytesIO(source)
    with _decoding(name, file_format):
        image = None
        if file_format == "TIFF":
            from higan.pictures.tiff import inspect_tiff

            image = inspect_tiff(stream, name)
        picture = _from_image(image or formats.open_image(stream, file_format, name), name)
        lossy = formats.is_lossy_webp(stream) if file_format == "WEBP" else picture.lossy
        return replace(picture, lossy=lossy, source=source)


def _from_array(array: Uint8s) -> Picture:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise InputError(f"a picture array is uint8 H×W, H×W×3 or H×W×4, not {array.dtype} {array.shape}")
    formats.check_size((array.shape[1], array.shape[0]), "the array")
    return as_shown(Image.fromarray(array))


def _from_image(image: Image.Image, name: str) -> Picture:
    formats.check_size(image.size, name)
    # An MPO's further frames are a camera's previews and depth maps, which nobody misses.
    file_format = "JPEG" if image.format == "MPO" else image.format
    several = file_format != "JPEG" and getattr(image, "is_animated", False)
    used = "the first" if image.tell() == 0 else f"number {image.tell() + 1}"
    notices = (f"{name} has several frames or pages; only {used} is used",) if several else ()
    return replace(as_shown(image), file_format=file_format, lossy=formats.is_lossy(image), notices=notices)


@contextmanager
def _decoding(name: str, kind: str) -> Iterator[None]:
    """Whatever a decoder raises becomes one line, and whatever it warns of stays unsaid."""
    try:
        with _QUIET:
            yield
    except HiganError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name} is over the limit of {formats.MAX_PIXELS // 10**6} megapixels") from None
    except MemoryError:
        raise InputError(f"{name} is too large for the free memory") from None
    except Exception as error:
        raise InputError(f"{name} is a truncated, damaged or unsupported {kind} file") from error


class _Quiet:
    """Mutes Pillow's warnings while any thread decodes. Overlapping `catch_warnings` corrupt the filters."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._inside == 0:
                self._restore.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif\.")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if self._inside == 0:
                self._restore.close()


_QUIET = _Quiet()
_SHARED_IMAGES = threading.Lock()  # a caller's image may load lazily, which two threads cannot do at once
