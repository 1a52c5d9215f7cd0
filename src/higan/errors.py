"""Every expected failure. Each message is one line that names the cause."""

import re


class HiganError(Exception):
    """The base of all expected failures. `exit_code` is what the command line returns."""

    exit_code = 1


class UnsupportedError(HiganError):
    """A library on this machine was built without something that the job needs."""


class UsageError(HiganError):
    """The request contradicts itself or lacks something, such as a passphrase."""

    exit_code = 2


class InputError(HiganError):
    """An input is missing, unreadable, damaged or over a limit."""

    exit_code = 3


class CapacityError(InputError):
    """The cover is too small for the secret."""

    def __init__(self, message: str, needed: int | None = None, room: int | None = None) -> None:
        self.needed, self.room = needed, room  # bytes of payload, if their number is the cause
        super().__init__(message)


class DetectableError(CapacityError):
    """The secret is past the cover's quiet limit."""


class UsedCoverError(InputError):
    """The cover is already a stego, whose secret could outlast the new one."""


class ModelError(InputError):
    """A model is missing or damaged, or is not the one that made the stego."""


class NothingFoundError(HiganError):
    """The picture holds nothing for this passphrase."""

    exit_code = 4


class WrongPassphraseError(NothingFoundError):
    """The picture bears a method's public signature, but this passphrase does not open it."""


class OtherModelError(NothingFoundError):
    """The picture was made by a model that takes no passphrase."""


class DamagedError(HiganError):
    """A secret is there, but the picture was changed past repair."""

    exit_code = 5


class MissingPartsError(DamagedError):
    """The secret was shared across pictures, and not all of them are here."""

    def __init__(self, missing: list[int], count: int) -> None:
        self.missing, self.count = missing, count  # parts are numbered from 1
        numbers = ", ".join(map(str, missing[:12])) + ("…" if len(missing) > 12 else "")
        super().__init__(
            f"found {count - len(missing)} of {count} parts (missing: {numbers}): "
            "give all of the pictures together, as they were sent"
        )


class NewerVersionError(HiganError):
    """The stego was made by a newer version of higan."""

    exit_code = 6


class OutputError(HiganError):
    """The output cannot be written, or would replace a file that must be kept."""

    exit_code = 7


def is_out_of_memory(error: BaseException) -> bool:
    """Native libraries, the loader and the thread starter each have their own way of saying so."""
    words = "bad_alloc|(to|cannot) allocate|(out of|insufficient) memory|map segment|start new thread"
    return isinstance(error, MemoryError) or bool(re.search(words, str(error), re.IGNORECASE))
