"""One payload across several stegos. All that ties the parts together is inside what each one seals."""

import secrets
import struct
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from higan.envelope.payload.secret import Kind, Secret
from higan.errors import MissingPartsError

_HEADER = struct.Struct(">B16sHH")  # the kind, the set, the part's number from 0, and the count of parts
PART_OVERHEAD = _HEADER.size
PART_LIMIT = 0xFFFF


@dataclass(frozen=True)
class Part(Secret):
    noun = "part"
    set: bytes
    number: int
    count: int
    data: bytes = field(repr=False)

    def pack(self, budget: int = 0) -> bytes:
        return _HEADER.pack(Kind.PART, self.set, self.number, self.count) + self.data

    def to_bytes(self, format: str = "png") -> bytes:
        return self.data

    @property
    def file_name(self) -> str:
        return f"part-{self.number + 1}.bin"

    @property
    def description(self) -> str:
        return f"part {self.number + 1} of {self.count}"


def unpack_part(data: bytes) -> Part:
    _, set_id, number, count = _HEADER.unpack_from(data)
    if number >= count:
        raise ValueError("no such part")
    return Part(set_id, number, count, data[_HEADER.size :])


def split(payload: bytes, rooms: list[int]) -> list[Part]:
    """A part for each room, which all fill to the same share. Rooms are net of `PART_OVERHEAD`."""
    total, set_id = sum(rooms), secrets.token_bytes(16)
    ends = [len(payload) * filled // total for filled in accumulate(rooms, initial=0)]
    return [Part(set_id, number, len(rooms), payload[a:b]) for number, (a, b) in enumerate(pairwise(ends))]


def join(parts: list[Part]) -> bytes:
    """The payload, from parts of one set and count, in any order and perhaps repeated."""
    by_number, count = {part.number: part.data for part in parts}, parts[0].count
    if len(by_number) < count:
        raise MissingPartsError([number + 1 for number in range(count) if number not in by_number], count)
    return b"".join(by_number[number] for number in range(count))
