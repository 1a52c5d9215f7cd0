"""A secret that must come back bit for bit."""

from dataclasses import dataclass, field

from higan.envelope.payload.deflate import inflate, shorter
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
        return shorter(name + b"\0" + self.data, Kind.FILE, Kind.DEFLATED_FILE)

    def to_bytes(self, format: str = "png") -> bytes:
        return self.data

    @property
    def file_name(self) -> str:
        return safe_name(self.name or "secret.bin")

    @property
    def description(self) -> str:
        return f"a file of {counted(len(self.data), 'byte')}"


def unpack_file(data: bytes) -> File:
    record = data[1:] if data[0] == Kind.FILE else inflate(data[1:], NAME_LIMIT + 1 + FILE_LIMIT)
    name_end = record.index(b"\0", 0, NAME_LIMIT + 1)
    return File(record[name_end + 1 :], record[:name_end].decode(errors="surrogatepass") or None)
