"""What every kind of secret can do."""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import ClassVar


class Kind(IntEnum):
    """A payload's first byte."""

    FILE = 0
    DEFLATED_FILE = 1
    LOSSLESS = 2
    LOSSY = 3
    LOSSY_WITH_ALPHA = 4


class Secret(ABC):
    noun: ClassVar[str]  # "file", "picture"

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
