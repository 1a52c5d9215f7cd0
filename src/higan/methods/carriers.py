"""The methods that carry opaque bytes: packing the secret and fitting it are done here for all of them."""

from abc import ABC, abstractmethod

from higan.envelope.credentials import Credential
from higan.envelope.payload import Secret, unpack
from higan.errors import CapacityError
from higan.methods.base import Capacity, Method, Options, Read, Written
from higan.pictures import Picture


class Carrier(ABC):
    """A cover, made ready for one method and format. Sizes are in bytes of payload."""

    max_bytes: int
    picture_bytes: int  # what a secret picture is compressed to
    quiet_bytes: int | None = None  # None if any secret is detectable
    framing_bytes: int  # what `capacity` sets aside for a file's kind and name

    @abstractmethod
    def write(self, payload: bytes, credential: Credential) -> Written: ...

    @abstractmethod
    def way_out(self, payload_bytes: int) -> str:
        """What to do about a payload over `max_bytes`."""

    @property
    @abstractmethod
    def summary(self) -> str: ...

    def file_bytes(self, payload_bytes: int) -> int:
        return max(payload_bytes - self.framing_bytes, 0)


class ByteMethod(Method):
    @abstractmethod
    def prepare(self, cover: Picture, options: Options) -> Carrier:
        """Raises `CapacityError` if the cover can hold nothing."""

    @abstractmethod
    def extract(self, stego: Picture, credential: Credential) -> bytes: ...

    def hide(self, cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
        carrier = self.prepare(cover, options)
        payload = secret.pack(carrier.picture_bytes)
        if len(payload) > carrier.max_bytes:
            raise CapacityError(
                f"the {secret.noun} takes {len(payload):,} bytes, packed, and this cover holds "
                f"{carrier.file_bytes(carrier.max_bytes):,}: {carrier.way_out(len(payload))}"
            )
        return carrier.write(payload, credential)

    def reveal(self, stego: Picture, credential: Credential, options: Options) -> Read:
        return Read(unpack(self.extract(stego, credential)))

    def capacity(self, cover: Picture, options: Options) -> Capacity:
        carrier = self.prepare(cover, options)
        quiet = None if carrier.quiet_bytes is None else carrier.file_bytes(carrier.quiet_bytes)
        return Capacity(carrier.summary, carrier.file_bytes(carrier.max_bytes), quiet)
