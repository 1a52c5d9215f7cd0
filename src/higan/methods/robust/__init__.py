"""`robust`: a small secret that survives JPEG and resizing (docs/robust.md, docs/format/robust.md)."""

from higan.envelope.credentials import Credential
from higan.envelope.payload import FILE_OVERHEAD
from higan.errors import CapacityError
from higan.methods.base import Options, Written
from higan.methods.carriers import ByteMethod, Carrier
from higan.methods.robust import body, reader, writer
from higan.methods.robust.grid import grids_to_write
from higan.pictures import Picture, encode_picture, to_srgb
from higan.pictures.metrics import psnr

_PLAIN_TO_SEE_DB = 30
_ENOUGH_FOR_A_PICTURE = 4000  # bytes; with less, a picture gives up some durability for more


class LumaCarrier(Carrier):
    framing_bytes = FILE_OVERHEAD

    def __init__(self, cover: Picture, options: Options) -> None:
        self.cover, self.format = cover, options.format
        # The bytes of payload that each usable grid holds, the most durable first.
        self.rooms = {grid: room for grid in grids_to_write(cover.size) if (room := body.room(grid)) > 32}
        if not self.rooms:
            raise CapacityError(
                "a cover of {}×{} is too small for robust, which needs about 80×80".format(*cover.size)
            )
        self.max_bytes = max(self.rooms.values())
        enough = min(self.max_bytes, _ENOUGH_FOR_A_PICTURE)
        self.picture_bytes = next(room for room in self.rooms.values() if room >= enough)

    def write(self, payload: bytes, credential: Credential) -> Written:
        grid, notices = next(grid for grid, room in self.rooms.items() if room >= len(payload)), []
        if self.cover.alpha is not None:
            notices.append("the cover's transparent parts were filled with white")
        if not grid.profile.lapped:
            notices.append(f"in this cover the secret survives {grid.profile.survives}")
        cover = to_srgb(self.cover).flattened()  # chat apps drop profiles and alpha
        stego = Picture(writer.write(cover.pixels, grid, credential, payload))
        if psnr(cover.pixels, stego.pixels) < _PLAIN_TO_SEE_DB:
            notices.append(
                "the cover changed visibly; a busy photo with less pure white or black hides better"
            )
        return Written(encode_picture(stego, self.format), cover, tuple(notices))

    def way_out(self, payload_bytes: int) -> str:
        return "the default method holds far more, but must travel as a file"

    @property
    def summary(self) -> str:
        sizes = ((self.file_bytes(room), grid.profile.survives) for grid, room in self.rooms.items())
        return "; ".join(f"{size:,} bytes through {survives}" for size, survives in sizes)


class Robust(ByteMethod):
    def prepare(self, cover: Picture, options: Options) -> Carrier:
        return LumaCarrier(cover, options)

    def extract(self, stego: Picture, credential: Credential) -> bytes:
        return reader.read(stego.pixels, credential)

    def has_signature(self, picture: Picture) -> bool:
        return any(reader.signatures(picture.pixels))


METHOD = Robust()
