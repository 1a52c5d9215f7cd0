"""A secret as compact bytes, and back (docs/format/payload.md). A new kind is a file and a line here."""

import struct
import zlib
from collections.abc import Callable

from higan.envelope.payload.archive import Archive, unpack_archive
from higan.envelope.payload.file import FILE_OVERHEAD, File, unpack_file
from higan.envelope.payload.parts import Part, unpack_part
from higan.envelope.payload.picture import SecretPicture, unpack_picture
from higan.envelope.payload.secret import Kind, Secret
from higan.envelope.payload.text import Text, unpack_text
from higan.errors import DamagedError, NewerVersionError, is_out_of_memory

UNPACKERS: dict[int, Callable[[bytes], Secret]] = {
    **dict.fromkeys([Kind.FILE, Kind.DEFLATED_FILE], unpack_file),
    **dict.fromkeys([Kind.LOSSLESS, Kind.LOSSY, Kind.LOSSY_WITH_ALPHA], unpack_picture),
    **dict.fromkeys([Kind.TEXT, Kind.DEFLATED_TEXT], unpack_text),
    Kind.FILES: unpack_archive,
    Kind.PART: unpack_part,
}


def unpack(data: bytes) -> Secret:
    if data and data[0] not in UNPACKERS:
        raise NewerVersionError(f"this picture was made by a newer version of higan (payload kind {data[0]})")
    try:
        return UNPACKERS[data[0]](data)
    except (
        ValueError,
        IndexError,
        OSError,
        SyntaxError,
        RuntimeError,
        EOFError,
        zlib.error,
        struct.error,
    ) as error:
        if is_out_of_memory(error):
            raise MemoryError from error
        raise DamagedError("the hidden data is malformed, or over a size limit") from error
