"""A JPEG as its quantised coefficients, and back as the file that `jpegtran` would write."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import jpegio
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from higan.pictures import dct, jpeg_markers
from higan.pictures.decoding import decoding
from higan.pictures.formats import open_image
from higan.pictures.picture import Picture
from higan.pictures.writing import encode_picture
from higan.work.arrays import Floats

QUALITY = 92  # what browsers and ImageMagick export; near 100, rounding errors would betray any change
_SAME_WEIGHT = 0.04
_GREY, _YCBCR = 1, 3  # libjpeg's colour spaces


@dataclass(frozen=True, eq=False)
class Component:
    raster: NDArray[np.int32]  # [8 × rows, 8 × columns], block by block; change it in place
    table: NDArray[np.int32]  # [64]; mode 8v + u has frequency v down and u across
    sampling: tuple[int, int]  # across and down; the largest among the components is full resolution
    errors: Floats | None = None  # [64, rows, columns]: unrounded less rounded, if we did the rounding

    @property
    def modes(self) -> NDArray[np.int32]:
        """A view [v, u, rows, columns] of the raster."""
        return dct.by_mode(self.raster)

    @cached_property
    def coefficients(self) -> NDArray[np.int16]:
        """A copy [64, rows, columns]."""
        return self.modes.astype(np.int16, order="C").reshape(64, *self.modes.shape[2:])


class Jpeg:
    """Y, Cb and Cr, or Y alone, the way up that they are stored."""

    def __init__(self, data: bytes) -> None:
        with decoding("the picture", "JPEG"), _as_path(data) as path:
            tables = open_image(BytesIO(data), "JPEG", "the picture").quantization  # type: ignore[attr-defined]
            self._file = file = jpegio.read(str(path))
            self.components = [
                Component(
                    raster,
                    np.array(tables[info.quant_tbl_no], np.int32),
                    (info.h_samp_factor, info.v_samp_factor),
                )
                for raster, info in zip(file.coef_arrays, file.comp_info, strict=True)
            ]
        self.size, self._weight = (file.image_width, file.image_height), _weight(data, file.markers)

    @classmethod
    def own(cls, picture: Picture) -> "Jpeg | None":
        """The file that the picture came from, if that is a grey or YCbCr JPEG."""
        if not picture.jpeg_file:
            return None
        jpeg = cls(picture.jpeg_file)
        return jpeg if jpeg._file.jpeg_color_space in (_GREY, _YCBCR) else None

    @classmethod
    def of(cls, cover: Picture) -> "Jpeg":
        """The cover's own coefficients, or else libjpeg's, with luma's rounding errors."""
        if jpeg := cls.own(cover):
            jpeg._file.markers = jpeg_markers.kept(jpeg._file.markers, cover)
            return jpeg
        jpeg = cls(encode_picture(cover, "JPEG", quality=QUALITY))
        luma = jpeg.components[0]
        jpeg.components[0] = replace(luma, errors=dct.rounding_errors(cover.pixels, luma.modes, luma.table))
        return jpeg

    def to_bytes(self) -> bytes:
        """In the first of `jpegtran`'s codings that weighs about what the cover did, or else the nearest."""
        file, tried = self._file, list[tuple[float, bytes]]()
        optimised = _huffman_tables(file) != _huffman_tables(_standard_file())[: len(_huffman_tables(file))]
        can_be_standard = self._take_standard_tables()
        optimised |= not can_be_standard
        codings = [(optimised, 0), (not can_be_standard, 0), (optimised, file.restart_interval)]
        for place, info in enumerate(file.comp_info):
            info.dc_tbl_no = info.ac_tbl_no = min(place, 1)
            if len(self.components) == 1:
                info.h_samp_factor = info.v_samp_factor = 1
        for file.optimize_coding, file.restart_interval in dict.fromkeys(codings):
            with decoding("the cover", "JPEG"), _as_path(b"") as path:
                jpegio.write(file, str(path))
                data = path.read_bytes()
            tried.append((abs(_weight(data, file.markers) / self._weight - 1), data))
            if tried[-1][0] < _SAME_WEIGHT:
                break
        return min(tried)[1]

    def _take_standard_tables(self) -> bool:
        """The cover's own may lack codes that the changes need. The library's lists are fixed."""
        needed, standard = min(len(self.components), 2), _standard_file()
        for kind in ("dc_huff_tables", "ac_huff_tables"):
            slots = {getattr(info, f"{kind[:2]}_tbl_no") for info in self._file.comp_info}
            if (
                self._file.progressive_mode
                or slots != set(range(needed))
                or len(getattr(self._file, kind)) < needed
            ):
                return False
            for own, table in zip(getattr(self._file, kind), getattr(standard, kind), strict=False):
                own["counts"][:], own["symbols"][:] = table["counts"], table["symbols"]
        return True


def _weight(data: bytes, markers: list[jpeg_markers.Marker]) -> int:
    """The bytes of tables and scans: no metadata, and nothing that follows the picture."""
    metadata = sum(4 + len(marker["data"]) for marker in markers)
    end = data.find(b"\xff\xd9", metadata + 1024)  # past any thumbnail's end
    return max((len(data) if end < 0 else end) - metadata, 1)


@contextmanager
def _as_path(data: bytes) -> Iterator[Path]:
    """The library takes only paths. Linux has them for memory; elsewhere a private folder must do."""
    if hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("jpeg"), "wb") as memory:
            path = Path(f"/proc/self/fd/{memory.fileno()}")
            path.write_bytes(data)
            yield path
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "jpeg")
            path.write_bytes(data)
            yield path


def _huffman_tables(file: Any) -> list[list[int]]:
    """How many codes of each length the first two AC tables have, which tells the standard's from others."""
    return [list(table["counts"]) for table in file.ac_huff_tables[:2]]


@cache
def _standard_file() -> Any:
    buffer = BytesIO()
    Image.new("RGB", (8, 8)).save(buffer, "JPEG")
    return Jpeg(buffer.getvalue())._file
