"""What `stealth`'s carriers have in common."""

from higan.envelope.payload import FILE_OVERHEAD
from higan.methods.carriers import Carrier


class QuietCarrier(Carrier):
    framing_bytes = FILE_OVERHEAD + 64  # with room for a name

    def set_limits(self, quiet_bytes: int, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        usable = quiet_bytes > self.framing_bytes  # else `capacity` says 0, and so must `hide`
        self.quiet_bytes = self.picture_bytes = min(quiet_bytes, max_bytes) if usable else 0

    def way_out(self, payload_bytes: int) -> str:
        return "use a larger cover, or a folder of covers"

    @property
    def summary(self) -> str:
        quiet, most = map(self.file_bytes, (self.picture_bytes, self.max_bytes))
        return f"a picture or {quiet:,} bytes quietly, and {most:,} bytes at most"
