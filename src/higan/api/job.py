"""One call of `hide`, once its arguments are settled."""

from dataclasses import dataclass, replace

from higan.api.readback import read_back
from higan.api.results import Hidden
from higan.envelope.credentials import Credential
from higan.envelope.payload import Secret
from higan.methods import load_method
from higan.methods.base import Options
from higan.pictures import Picture, check_fits


@dataclass(frozen=True)
class Job:
    method: str
    credential: Credential
    options: Options
    keep_metadata: bool

    def in_format(self, file_format: str) -> "Job":
        return replace(self, options=replace(self.options, format=file_format))

    def hide(self, cover: Picture, secret: Secret) -> Hidden:
        check_fits(self.options.format, cover.size)
        written = load_method(self.method).hide(cover, secret, self.credential, self.options)
        stego, received = read_back(self.method, written.data, secret, self.credential, self.options)
        notices = (*cover.notices, *written.notices, *received.notices)
        return Hidden(self.method, notices, written.cover, stego, received, self.credential, ())
