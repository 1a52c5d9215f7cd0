"""What a cover holds, in which form, and the file that comes of it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from higan.envelope.credentials import Credential
from higan.envelope.payload import FILE_OVERHEAD
from higan.errors import CapacityError
from higan.methods.base import Options, Written
from higan.methods.carriers import Carrier
from higan.methods.robust.canvas import envelope, layout
from higan.methods.robust.canvas.rehearsal import shortest_side
from higan.methods.robust.canvas.writer import Writer
from higan.methods.robust.tiled import body
from higan.methods.robust.tiled import writer as tiled_writer
from higan.methods.robust.tiled.grids import LONGEST_FIXED_SIDE, TiledGrid, fixed_grids
from higan.pictures import Picture, encode_picture, to_srgb
from higan.pictures.metrics import psnr
from higan.work.arrays import Uint8s

_MIN_CANVAS_SIDE, _MIN_CANVAS_BLOCKS = 640, 10
_MIN_BYTES = 32
_PLAIN_TO_SEE_DB = 30
# For a picture: with less, it gives up durability for more room, if the cover has a form that offers it.
_ENOUGH_ON_A_CANVAS, _ENOUGH_ON_FIXED_BLOCKS = 1500, 4000
# At 95, JPEG alone changes a noisy sky by over a level. In a larger picture nobody sees that.
_FINE_QUALITY, _LONGEST_FINE_SIDE = 98, 2048


class Offer(NamedTuple):
    room: int  # bytes of payload
    survives: str
    write: Callable[[Credential, bytes], tuple[Uint8s, bool]]  # the pixels, and whether they keep the promise
    enough_for_a_picture: int


class LumaCarrier(Carrier):
    framing_bytes = FILE_OVERHEAD + 64  # and a name

    def __init__(self, cover: Picture, options: Options) -> None:
        self.cover, self._format = to_srgb(cover).flattened(), options.format  # chat apps drop both
        self._notices = (
            [] if cover.alpha is None else ["the cover's transparent parts were filled with white"]
        )
        self._offers: list[Offer] = []  # each holds more and survives less than the one before
        for offer in _on_a_canvas(self.cover, options.salt_bytes) + _on_fixed_blocks(self.cover):
            if offer.room > (self._offers[-1].room if self._offers else _MIN_BYTES):
                self._offers.append(offer)
        if not self._offers:
            raise CapacityError(
                "a cover of {}×{} is too small for robust, which needs about 80×80".format(*cover.size)
            )
        self.max_bytes = self._offers[-1].room
        roomy = (offer.room for offer in self._offers if offer.room >= offer.enough_for_a_picture)
        self.picture_bytes = next(roomy, self.max_bytes)
        self._is_cramped = self.max_bytes < _ENOUGH_ON_A_CANVAS and not fixed_grids(cover.size)

    def write(self, payload: bytes, credential: Credential) -> Written:
        offer = next(offer for offer in self._offers if offer.room >= len(payload))
        pixels, sturdy = offer.write(credential, payload)
        stego = self.cover.with_pixels(pixels)
        doubt = "" if sturdy else "; but in so stark or small a cover, a crop or harsh JPEG may lose it"
        notices = [*self._notices, f"this stego survives {offer.survives}{doubt}"]
        if self._is_cramped and 2 * len(payload) > self.max_bytes:  # as a picture that shrank to fit is
            notices.insert(0, "this cover has little texture, so it holds little; a busier photo holds more")
        if psnr(self.cover.pixels, stego.pixels) < _PLAIN_TO_SEE_DB:
            notices.append(
                "the cover changed visibly; a busy photo with less pure white or black hides better"
            )
        fine = self._format == "JPEG" and max(stego.size) <= _LONGEST_FINE_SIDE
        data = encode_picture(stego, self._format, **({"quality": _FINE_QUALITY} if fine else {}))
        return Written(data, self.cover, tuple(notices))

    def way_out(self, payload_bytes: int) -> str:
        other_method = "the default method holds far more, but must travel as a file"
        if fixed_grids(self.cover.size):
            return other_method
        return (
            "a secret that is to survive resizing goes only where the cover has texture, so a busier photo "
            f"holds more and a larger one does not; scaled to {LONGEST_FIXED_SIDE} pixels this one holds "
            f"more, but shows grain and must not be resized; {other_method}"
        )

    @property
    def summary(self) -> str:
        return "; ".join(
            f"{self.file_bytes(offer.room):,} bytes through {offer.survives}" for offer in self._offers
        )


def _on_a_canvas(cover: Picture, salt_bytes: int) -> list[Offer]:
    if max(cover.size) < _MIN_CANVAS_SIDE or min(layout.blocks_within(cover.size)) < _MIN_CANVAS_BLOCKS:
        return []
    writer, overhead = Writer(cover.pixels), salt_bytes + envelope.OVERHEAD

    def write(credential: Credential, payload: bytes) -> tuple[Uint8s, bool]:
        return writer.write(envelope.seal(payload, credential))

    shortest = shortest_side(max(cover.size))
    forms = (
        (writer.crop_proof_room, "recompression, resizing, screenshots and a crop that keeps half"),
        (writer.room, f"recompression, resizing down to {shortest} pixels and screenshots, but not cropping"),
    )
    return [Offer(room - overhead, survives, write, _ENOUGH_ON_A_CANVAS) for room, survives in forms]


def _on_fixed_blocks(cover: Picture) -> list[Offer]:
    def write(grid: TiledGrid, credential: Credential, payload: bytes) -> tuple[Uint8s, bool]:
        return tiled_writer.write(cover.pixels, grid, credential, payload), True

    return [
        Offer(body.room(grid), grid.profile.survives, partial(write, grid), _ENOUGH_ON_FIXED_BLOCKS)
        for grid in fixed_grids(cover.size)
    ]
