"""`neural`: a full-size picture in a lossless file, by HIGAN's successor (docs/neural.md)."""

import math

import numpy as np

from higan.envelope.credentials import Credential
from higan.envelope.payload import Secret, SecretPicture
from higan.errors import CapacityError, DamagedError, NothingFoundError
from higan.methods.base import Capacity, Method, Options, Read, Written
from higan.methods.neural import latent, networks
from higan.methods.neural.cells import PIXELS, Cells, low_bits
from higan.methods.neural.header import (
    SCHEME,
    Header,
    header_places,
    is_signed,
    open_header,
    picture_digest,
    signed_rows,
)
from higan.methods.neural.packets import PACKET_BYTES, from_packets, to_packets
from higan.models import load_model
from higan.pictures import Picture, encode_picture
from higan.work.arrays import Indices

MIN_CELLS = 16  # a cover of 64 × 64
MAX_BITS_A_BLOCK = 3 * latent.PLANES  # more gains little, so a small secret leaves the other cells alone
# A tiny secret would suffer badly from the loss of one packet, so spare cells repeat its packets.
MIN_PACKETS, CELLS_FOR_REPEATS = 8, 48
MAX_BLOCKS_A_PACKET = 64


class Neural(Method):
    def hide(self, cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
        assert isinstance(secret, SecretPicture)
        model = load_model(options.model or networks.DEFAULT_MODEL, "keyed")
        model.graphs["synthesis"].read()  # else the secret would be hidden for a decoder that is not there
        cells, usable = _usable_cells(cover)
        picture, notices = _fitted(secret, cover, len(usable))
        analysed = networks.analyse(picture.pixels, model)  # first, while the key is being derived
        sealer = credential.sealer(SCHEME)
        keys = sealer.keys

        # Which cells change depends on the two sizes and the key, never on what the secret shows.
        header_cells = header_places(usable)
        free = np.delete(usable, np.searchsorted(usable, header_cells))
        wanted = latent.spectrum_length(_blocks(picture.size)) * MAX_BITS_A_BLOCK // (8 * PACKET_BYTES)
        count = min(max(wanted, MIN_PACKETS), len(free))
        repeats = max(min(CELLS_FOR_REPEATS, len(free)) // count, 1)
        body_cells = np.sort(free[keys.order("neural/cells", len(free))[: count * repeats]])

        layout, body = latent.pack(analysed, count * PACKET_BYTES, keys)
        del analysed  # twelve bytes a pixel
        packets = np.tile(to_packets(body, keys), (repeats, 1))
        stego = cover.with_pixels(networks.write(cover.pixels, cells, body_cells, packets, model))

        # The header comes last and replaces low bits alone, so that its digest can cover all the rest.
        digest = picture_digest(stego, cells, header_cells)
        header = Header(networks.identity(model), picture.size, count, digest, layout.strengths.tobytes())
        signed = cells.take(stego.pixels, header_cells) & 0xFC | low_bits(header.sealed(sealer)[None])
        cells.put(stego.pixels, header_cells, signed)

        return Written(encode_picture(stego, options.format), cover, notices)

    def reveal(self, stego: Picture, credential: Credential, options: Options) -> Read:
        cells = Cells(*stego.pixels.shape[:2])
        if not len(signed_rows(cells.openings(stego.pixels))):
            raise NothingFoundError("no `neural` header")
        usable = cells.usable(stego.opaque)  # the digest vouches for opaque pixels alone
        contents = cells.read(stego.pixels, usable)
        header, keys, header_rows = open_header(contents, credential)
        model = networks.find_model(header.model, options.model)

        width, height = header.size
        blocks = _blocks(header.size)
        bounded = 0 < math.prod(blocks) <= MAX_BLOCKS_A_PACKET * header.packets
        if not (bounded and header.packets <= 2 * cells.count):  # before anything is allocated
            raise DamagedError("the picture is too small for the secret that it names; was it cropped?")
        body, missing = from_packets(contents, header.packets, keys)
        if missing.mean() > 0.5:
            raise DamagedError(
                f"the picture was changed past repair: {missing.mean():.0%} of the secret is lost"
            )

        layout = latent.LatentLayout(blocks, np.frombuffer(header.strengths, np.uint8), len(body))
        lost = missing.repeat(PACKET_BYTES) if missing.any() else None
        pixels = networks.synthesise(*latent.unpack(body, lost, layout, keys), model)
        altered = lost is not None or picture_digest(stego, cells, usable[header_rows]) != header.digest
        return Read(SecretPicture(Picture(np.ascontiguousarray(pixels[:height, :width]))), altered)

    def capacity(self, cover: Picture, options: Options) -> Capacity:
        width, height = _largest_secret(cover.size, cover, len(_usable_cells(cover)[1]))
        return Capacity(f"a picture of up to {width}×{height}")

    def has_signature(self, picture: Picture) -> bool:
        return not picture.lossy and any(is_signed(picture.turned(turn).pixels) for turn in range(1, 9))


METHOD = Neural()


def _usable_cells(cover: Picture) -> tuple[Cells, Indices]:
    cells = Cells(*cover.pixels.shape[:2])
    usable = cells.usable(cover.opaque)
    if len(usable) < MIN_CELLS:
        lacking = "is too small" if cells.count < MIN_CELLS else "has too little opaque area"
        raise CapacityError(f"the cover {lacking}: `neural` needs a solid area of about 64×64 pixels")
    return cells, usable


def _fitted(secret: SecretPicture, cover: Picture, usable_cells: int) -> tuple[Picture, tuple[str, ...]]:
    notices = []
    if secret.picture.alpha is not None:
        notices.append("`neural` cannot keep the secret's transparency, so it was put on a plain backdrop")
    size = _largest_secret(secret.picture.size, cover, usable_cells)
    return secret.opaque().resized(size), tuple(notices)


def _largest_secret(size: tuple[int, int], cover: Picture, usable_cells: int) -> tuple[int, int]:
    """`size`, scaled down if it does not fit within the cover either way up, or within its opaque area."""
    scale = min(1, max(cover.size) / max(size), min(cover.size) / min(size))
    if cover.alpha is not None:
        # A little over the opaque area costs less quality than scaling would.
        scale = min(scale, math.sqrt(1.15 * usable_cells * PIXELS / math.prod(size)))
        scale = min(scale, 8 * usable_cells * latent.BLOCK / max(size))  # a sliver still fills whole blocks
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _blocks(size: tuple[int, int]) -> tuple[int, int]:
    """Rows and columns."""
    return -(-size[1] // latent.BLOCK), -(-size[0] // latent.BLOCK)
