"""AVIF without its container, whose 290 bytes a small payload cannot spare (docs/format/payload.md).

A bare picture is: the length of the AV1 sequence header (1 byte), that header, and the frame.
"""

import io
import struct

from PIL import Image

from higan.pictures.decoding import OWN_LIMITS
from higan.pictures.formats import check_avif

_SEQUENCE_HEADER, _FRAME = 1, 6  # AV1 OBU types
_SETTINGS = {"tune": "psnr", "enable-cdef": "1"}  # the deringing filter is worth 0.1 dB at these rates


def encode(image: Image.Image, quality: int, speed: int) -> bytes:
    """Compress an RGB or L image. `quality` is 0 to 100, and `speed` 0 (best) to 10."""
    check_avif("a secret picture is compressed with AV1 (--exact hides it as a file)")
    file = io.BytesIO()
    subsampling = "4:0:0" if image.mode == "L" else "4:4:4"
    image.save(file, "AVIF", quality=quality, speed=speed, subsampling=subsampling, advanced=_SETTINGS)
    file.seek(0)
    while (box := struct.unpack(">I4s", file.read(8)))[1] != b"mdat":
        file.seek(box[0] - 8, io.SEEK_CUR)
    units = {}
    while header := file.read(1):
        units[header[0] >> 3] = file.read(_read_leb128(file))
    return bytes([len(units[_SEQUENCE_HEADER])]) + units[_SEQUENCE_HEADER] + units[_FRAME]


def size_of(bare: bytes) -> tuple[int, int]:
    """Width and height, as the decoder will allocate them. Raises `ValueError` on a bad header."""
    bits = "".join(f"{byte:08b}" for byte in bare[1:8])
    if len(bits) < 56 or bits[3:5] != "11":  # only a reduced still header fixes the frame's size
        raise ValueError("not a still AV1 picture")
    width_end = 19 + int(bits[10:14], 2)
    height_end = width_end + 1 + int(bits[14:18], 2)
    return int(bits[18:width_end], 2) + 1, int(bits[width_end:height_end], 2) + 1


def decode(bare: bytes) -> Image.Image:
    """An RGB image. The caller checks `size_of` first."""
    check_avif("the secret is an AV1 picture")
    sequence_header, frame = bare[1 : 1 + bare[0]], bare[1 + bare[0] :]
    stream = _unit(_SEQUENCE_HEADER, sequence_header) + _unit(_FRAME, frame)
    file = _container(size_of(bare), stream, grey=bare[1] >> 5 == 0)  # profile 0 is used for grey alone
    with OWN_LIMITS:
        return Image.open(io.BytesIO(file), formats=["AVIF"]).convert("RGB")


def _container(size: tuple[int, int], stream: bytes, grey: bool) -> bytes:
    properties = (
        _box(b"ispe", struct.pack(">3I", 0, *size))
        + _box(b"pixi", bytes(4) + bytes([1, 8] if grey else [3, 8, 8, 8]))
        + _box(b"av1C", bytes([0x81, 0, 0x1C, 0] if grey else [0x81, 0x20, 0, 0]))
        + _box(b"colr", b"nclx" + struct.pack(">3HB", 1, 13, 6, 0x80))  # sRGB, BT.601, full range
    )
    associations = _box(b"ipma", struct.pack(">2IH5B", 0, 1, 1, 4, 1, 2, 0x83, 4))
    stream_offset = 32  # the stream follows the file type box and its own box header
    meta = (
        _box(b"hdlr", bytes(8) + b"pict" + bytes(13))
        + _box(b"pitm", struct.pack(">IH", 0, 1))
        + _box(b"iloc", struct.pack(">I5H2I", 0, 0x4400, 1, 1, 0, 1, stream_offset, len(stream)))
        + _box(b"iinf", struct.pack(">IH", 0, 1) + _box(b"infe", struct.pack(">B3x2H4sx", 2, 1, 0, b"av01")))
        + _box(b"iprp", _box(b"ipco", properties) + associations)
    )
    return _box(b"ftyp", b"avif\0\0\0\0avifmif1") + _box(b"mdat", stream) + _box(b"meta", bytes(4) + meta)


def _box(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", 8 + len(body)) + kind + body


def _unit(kind: int, body: bytes) -> bytes:
    length = [len(body) >> shift & 0x7F | 0x80 for shift in (0, 7, 14, 21)] + [len(body) >> 28]
    return bytes([kind << 3 | 2, *length]) + body


def _read_leb128(file: io.BytesIO) -> int:
    byte = file.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7F | _read_leb128(file) << 7
