"""`stealth`: exact bytes, written as ±1 changes where they are hardest to detect (docs/stealth.md).

A carrier is a folder with `prepare`, `extract` and `search`, and a line in `CARRIERS`.
"""

from importlib import import_module
from types import ModuleType

from higan.envelope.credentials import Credential
from higan.methods.base import Options
from higan.methods.carriers import ByteMethod, Carrier
from higan.pictures import Picture

CARRIERS = {"JPEG": "jpeg"}  # by file format; the rest carry in their pixels


class Stealth(ByteMethod):
    def prepare(self, cover: Picture, options: Options) -> Carrier:
        return _carrier(options.format).prepare(cover, options)

    def extract(self, stego: Picture, credential: Credential) -> bytes:
        return _carrier(stego.file_format).extract(stego, credential)

    def search(self, stego: Picture, credential: Credential) -> bytes:
        return _carrier(stego.file_format).search(stego, credential)


METHOD = Stealth()


def _carrier(file_format: str | None) -> ModuleType:
    return import_module(f"{__name__}.{CARRIERS.get(file_format or '', 'pixels')}")
