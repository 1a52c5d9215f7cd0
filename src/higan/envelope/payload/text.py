"""A message."""

from dataclasses import dataclass, field

from higan.envelope.payload.deflate import inflate, shorter
from higan.envelope.payload.secret import Kind, Secret
from higan.errors import CapacityError, InputError, UsageError
from higan.files import counted

TEXT_LIMIT = 1 << 24  # bytes of UTF-8; part of the format


@dataclass(frozen=True)
class Text(Secret):
    noun = "text"
    text: str = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise UsageError(f"`Text` takes a str, not {type(self.text).__name__}")

    def pack(self, budget: int = 0) -> bytes:
        data = self.to_bytes()
        if not data:
            raise InputError("the message is empty")
        if len(data) > TEXT_LIMIT:
            raise CapacityError(f"the message is over the limit of {TEXT_LIMIT >> 20} MiB; hide it as a file")
        return shorter(data, Kind.TEXT, Kind.DEFLATED_TEXT)

    def to_bytes(self, format: str = "png") -> bytes:
        try:
            return self.text.encode()
        except UnicodeEncodeError:
            raise InputError("the message is not valid Unicode text") from None

    @property
    def file_name(self) -> str:
        return "message.txt"

    @property
    def description(self) -> str:
        return f"a message of {counted(len(self.text), 'character')}"


def unpack_text(data: bytes) -> Text:
    return Text((data[1:] if data[0] == Kind.TEXT else inflate(data[1:], TEXT_LIMIT)).decode())
