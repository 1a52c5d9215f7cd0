"""The methods that carry opaque bytes: packing the secret and fitting it are done here for all of them."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

from higan.envelope.credentials import Credential
from higan.envelope.payload import Secret, SecretPicture, unpack
from higan.errors import CapacityError, DetectableError
from higan.methods.base import Capacity, Method, Options, Read, Written, in_any_turn
from higan.pictures import Picture

_DETECTABLE_RATE = 0.45  # bits a pixel, for a picture that is allowed past a quiet limit too low for it


class Carrier(ABC):
    """A cover, made ready for one method and format. Sizes are in bytes of payload."""

    cover: Picture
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

    def bytes_at(self, rate: float) -> int:
        """The payload that comes to `rate` bits a pixel."""
        return min(int(rate * math.prod(self.cover.size) / 8), self.max_bytes)

    def file_bytes(self, payload_bytes: int) -> int:
        return max(payload_bytes - self.framing_bytes, 0)


class ByteMethod(Method):
    @abstractmethod
    def prepare(self, cover: Picture, options: Options) -> Carrier:
        """Raises `CapacityError` if the cover can hold nothing."""

    @abstractmethod
    def extract(self, stego: Picture, credential: Credential) -> bytes: ...

    def search(self, stego: Picture, credential: Credential) -> bytes:
        """As `extract`, from a stego that was edited in some way that the method survives."""
        return in_any_turn(stego, lambda turned: self.extract(turned, credential))

    def hide(self, cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
        carrier = self.prepare(cover, options)
        payload = _pack(secret, carrier, options)
        quiet = carrier.quiet_bytes is None or len(payload) <= carrier.quiet_bytes
        size, need = len(payload), f"the {secret.noun} takes {len(payload):,} bytes, packed"
        refused = not (quiet or options.allow_detectable or options.rate)
        if size > carrier.max_bytes:
            most, limit = map(carrier.file_bytes, (carrier.max_bytes, carrier.quiet_bytes or 0))
            advice = (
                f", {limit:,} of them quietly: use a folder of photos"
                if refused
                else f": {carrier.way_out(size)}"
            )
            raise CapacityError(f"{need}, and this cover holds {most:,}{advice}", size, carrier.max_bytes)
        if refused:
            raise _past_the_limit(need, carrier, size)
        written = carrier.write(payload, credential)
        warning = "the secret is past this cover's quiet limit, so a detector may find it"
        return written if quiet else replace(written, notices=(*written.notices, warning))

    def reveal_edited(self, stego: Picture, credential: Credential, options: Options) -> Read:
        return Read(unpack(self.search(stego, credential)))

    def reveal(self, stego: Picture, credential: Credential, options: Options) -> Read:
        return Read(unpack(self.extract(stego, credential)))

    def capacity(self, cover: Picture, options: Options) -> Capacity:
        carrier = self.prepare(cover, options)
        quiet = None if carrier.quiet_bytes is None else carrier.file_bytes(carrier.quiet_bytes)
        return Capacity(carrier.summary, carrier.file_bytes(carrier.max_bytes), quiet)


def _pack(secret: Secret, carrier: Carrier, options: Options) -> bytes:
    if options.rate or carrier.quiet_bytes is None or not isinstance(secret, SecretPicture):
        return secret.pack(carrier.bytes_at(options.rate) if options.rate else carrier.picture_bytes)
    try:
        return secret.pack(carrier.picture_bytes)
    except CapacityError:
        if not options.allow_detectable:
            raise _past_the_limit("the picture cannot be made small enough", carrier) from None
        return secret.pack(carrier.bytes_at(_DETECTABLE_RATE))


def _past_the_limit(need: str, carrier: Carrier, needed: int | None = None) -> DetectableError:
    if limit := carrier.file_bytes(carrier.quiet_bytes or 0):
        cause = f"{need}, and this cover hides {limit:,} quietly: use a busier photo, or a folder of photos"
    else:
        cause = "this cover has too little texture to hide even a short message quietly: use a camera's photo"
    message = f"{cause}; or accept that a detector may find it, with --allow-detectable"
    return DetectableError(message, needed, carrier.quiet_bytes)
