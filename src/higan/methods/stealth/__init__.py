"""`stealth`: exact bytes, written as ±1 changes where they are hardest to detect (docs/stealth.md)."""

from higan.envelope.credentials import Credential
from higan.methods.base import Options
from higan.methods.carriers import ByteMethod, Carrier
from higan.methods.stealth import pixels
from higan.pictures import Picture


class Stealth(ByteMethod):
    def prepare(self, cover: Picture, options: Options) -> Carrier:
        return pixels.PixelCarrier(cover, options)

    def extract(self, stego: Picture, credential: Credential) -> bytes:
        return pixels.extract(stego, credential)


METHOD = Stealth()
