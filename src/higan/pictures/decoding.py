"""The conditions under which Pillow decodes: higan's size limit, no warnings, and errors of one line."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from PIL import Image

from higan.errors import HiganError, InputError, is_out_of_memory
from higan.pictures.formats import MAX_PIXELS


@contextmanager
def decoding(name: str, kind: str) -> Iterator[None]:
    try:
        with OWN_LIMITS:
            yield
    except HiganError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Exception as error:
        if is_out_of_memory(error):
            raise InputError(f"{name} is too large for the free memory") from None
        raise InputError(f"{name} is a truncated, damaged or unsupported {kind} file") from error


class _OwnLimits:
    """Pillow's limit and the warning filters are global, so they change once for all threads that decode."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._inside == 0:
                self._restore.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif\.")
                self._restore.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
                Image.MAX_IMAGE_PIXELS = 2 * MAX_PIXELS  # AVIF gets half of it
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if self._inside == 0:
                self._restore.close()


OWN_LIMITS = _OwnLimits()
