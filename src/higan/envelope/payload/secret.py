"""What every kind of secret can do."""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import ClassVar

from higan.files import Tree


class Kind(IntEnum):
    """A payload's first byte."""

    FILE = 0
    DEFLATED_FILE = 1
    LOSSLESS = 2
    LOSSY = 3
    LOSSY_WITH_ALPHA = 4
    TEXT = 5
    DEFLATED_TEXT = 6
    FILES = 7
    PART = 8


class Secret(ABC):
    noun: ClassVar[str]  # "file", "picture", "text"
    tree: Tree | None = None  # if it is saved as a folder

    @abstractmethod
    def pack(self, budget: int) -> bytes:
        """The payload. Only a picture heeds `budget`; the rest take what they need."""

    @abstractmethod
    def to_bytes(self, format: str = "png") -> bytes:
        """As a file. Only a picture heeds `format`."""

    @property
    @abstractmethod
    def file_name(self) -> str:
        """Harmless, whoever chose it."""

    @property
    @abstractmethod
    def description(self) -> str:
        """In a few words that give none of the content away."""

    def facts(self) -> dict[str, object]:
        """For JSON."""
        return {"kind": self.noun, "name": self.file_name, "bytes": len(self.to_bytes())}
