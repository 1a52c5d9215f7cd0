"""A secret that must come back bit for bit."""

import zlib
from dataclasses import dataclass, field

from higan.envelope.payload.secret import Kind, Secret
from higan.errors import CapacityError, InputError
from higan.files import counted, safe_name

FILE_OVERHEAD = 2  # what packing adds at most to a file and its name

# Limits of the format, which bound what a reader allocates.
FILE_LIMIT = 1 << 28
NAME_LIMIT = 1024


@dataclass(frozen=True)
class File(Secret):
    noun = "file"
    data: bytes = field(repr=False)
    name: str | None = None

    def pack(self, budget: int = 0) -> bytes:
        """The file and its name, compressed if that is shorter."""
        name = (self.name or "").encode(errors="surrogatepass")
        if b"\0" in name or len(name) > NAME_LIMIT:
            raise InputError(f"a file name is at most {NAME_LIMIT} bytes and holds no null character")
        if len(self.data) > FILE_LIMIT:
            raise CapacityError(f"the file is {len(self.data):,} bytes, over the limit of {FILE_LIMIT:,}")
        record = name + b"\0" + self.data
        if _may_compress(record):
            deflated = zlib.compress(record, level=9 if len(record) < 1 << 20 else 6, wbits=-15)
            if len(deflated) < len(record):
                return bytes([Kind.DEFLATED_FILE]) + deflated
        return bytes([Kind.FILE]) + record

    def to_bytes(self, format: str = "png") -> bytes:
        return self.data

    @property
    def file_name(self) -> str:
        return safe_name(self.name or "secret.bin")

    @property
    def description(self) -> str:
        return f"a file of {counted(len(self.data), 'byte')}"


def unpack_file(data: bytes) -> File:
    record = data[1:]
    if data[0] == Kind.DEFLATED_FILE:
        inflater = zlib.decompressobj(wbits=-15)
        record = inflater.decompress(record, NAME_LIMIT + 1 + FILE_LIMIT)
        if not inflater.eof:
            raise ValueError("cut short, or over the limit")
    name_end = record.index(b"\0", 0, NAME_LIMIT + 1)
    return File(record[name_end + 1 :], record[:name_end].decode(errors="surrogatepass") or None)


def _may_compress(record: bytes) -> bool:
    """Judge a large record by 32 samples, since deflate is slow to find that it cannot help."""
    if len(record) < 1 << 20:
        return True
    sample = b"".join(record[start : start + 8192] for start in range(0, len(record), len(record) // 32))
    return len(zlib.compress(sample, level=1)) < 0.99 * len(sample)
