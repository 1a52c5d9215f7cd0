"""`robust`: a small secret that survives chat apps, screenshots and crops (docs/robust.md)."""

from collections.abc import Iterator

from higan.envelope.credentials import Credential
from higan.errors import DamagedError, NothingFoundError
from higan.methods.base import Options
from higan.methods.carriers import ByteMethod, Carrier
from higan.methods.robust import finding
from higan.methods.robust.carrier import LumaCarrier
from higan.pictures import Picture, to_srgb
from higan.pictures.grey import read_luma


class Robust(ByteMethod):
    def prepare(self, cover: Picture, options: Options) -> Carrier:
        return LumaCarrier(cover, options)

    def extract(self, stego: Picture, credential: Credential) -> bytes:
        return _first_whole(finding.in_place(read_luma(stego)), credential)

    def search(self, stego: Picture, credential: Credential) -> bytes:
        # A screenshot may come in the colours of the display that showed it.
        return _first_whole(finding.anywhere(read_luma(to_srgb(stego))), credential)

    def has_signature(self, picture: Picture) -> bool:
        return finding.at_a_glance(picture)


def _first_whole(finds: Iterator[finding.Find], credential: Credential) -> bytes:
    failure: Exception = NothingFoundError("this picture bears no signature of the robust method")
    for read in finds:
        try:
            return read(credential)
        except DamagedError as damage:
            failure = damage
    raise failure


METHOD = Robust()
