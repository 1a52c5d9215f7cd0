"""`robust`: a small secret that survives JPEG and resizing (docs/robust.md, docs/format/robust.md)."""

from higan.envelope import payload
from higan.envelope.keys import Credential
from higan.errors import CapacityError
from higan.methods.base import Capacity, File, Options, Read, Secret, Written
from higan.methods.robust import body, reader, writer
from higan.methods.robust.grid import Grid, grids_to_write
from higan.pictures import Picture, to_srgb
from higan.pictures.metrics import psnr

_PLAIN_TO_SEE_DB = 30
_ENOUGH_FOR_A_PICTURE = 4000  # bytes; with less, a picture gives up some durability for more


def hide(cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
    grid, packed = _pack(secret, _rooms(cover))
    notices = list(packed.notices)
    if cover.alpha is not None:
        notices.append("the cover's transparent parts were filled with white")
    if not grid.profile.lapped:
        notices.append(f"in this cover the secret survives {grid.profile.survives}")
    cover = to_srgb(cover).flattened()  # chat apps drop profiles and alpha

    def holds_secret(picture: Picture) -> bool:
        return reader.holds(picture.pixels, credential, packed.data)

    stego = Picture(writer.write(cover.pixels, grid, credential, packed.data))
    if psnr(cover.pixels, stego.pixels) < _PLAIN_TO_SEE_DB:
        notices.append("the cover changed visibly; a busy photo with less pure white or black hides better")
    return Written(stego, cover, holds_secret, tuple(notices))


def reveal(stego: Picture, credential: Credential, options: Options) -> Read:
    return Read(payload.unpack(reader.read(stego.pixels, credential)))


def capacity(cover: Picture) -> Capacity:
    rooms = {grid: room - payload.FILE_OVERHEAD for grid, room in _rooms(cover).items()}
    parts = [f"{room:,} bytes through {grid.profile.survives}" for grid, room in rooms.items()]
    return Capacity("; ".join(parts), max(rooms.values()))


def _rooms(cover: Picture) -> dict[Grid, int]:
    """The bytes of payload that each usable grid holds, the most durable first."""
    rooms = {grid: room for grid in grids_to_write(cover.size) if (room := body.room(grid)) > 32}
    if not rooms:
        width, height = cover.size
        raise CapacityError(f"a cover of {width}×{height} is too small for robust, which needs about 80×80")
    return rooms


def _pack(secret: Secret, rooms: dict[Grid, int]) -> tuple[Grid, payload.Packed]:
    largest = max(rooms.values())
    if not isinstance(secret, File):
        grid = next(grid for grid, room in rooms.items() if room >= min(largest, _ENOUGH_FOR_A_PICTURE))
        return grid, payload.pack_picture(secret, rooms[grid])
    data = payload.pack_file(secret)
    if len(data) > largest:
        raise CapacityError(
            f"the file takes {len(data):,} bytes with its name, and robust holds {largest:,} in this cover; "
            "stealth holds far more, but does not survive JPEG"
        )
    return next(grid for grid, room in rooms.items() if room >= len(data)), payload.Packed(data)
