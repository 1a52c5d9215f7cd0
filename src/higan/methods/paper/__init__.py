"""The paper's way of hiding: one pass through an encoder, with no passphrase and no header."""

from higan.methods.base import Written
from higan.models import Model
from higan.models.tiles import run_tiled
from higan.pictures import Picture
from higan.pictures.metrics import psnr

# The paper's decoder holds 1.5 kB for each pixel of a tile. The encoder is lighter, and has a wide halo.
ENCODER_TILE, DECODER_TILE = 640, 256
RECOGNISABLE_DB = 15


def hide(cover: Picture, secret: Picture, model: Model) -> Written:
    notices = ["this model has no passphrase: anyone with its weights can read the picture"]
    if cover.alpha is not None or secret.alpha is not None:
        notices.append("this model cannot keep transparency, so the pictures were put over white")
    if secret.size != cover.size:
        notices.append("the secret was resized to the cover's {}×{}".format(*cover.size))
    cover, secret = cover.flattened(), secret.flattened().resized(cover.size)
    encoder = model.graphs["encoder"]
    pixels = run_tiled(
        "Hiding", encoder, model.multiple, ENCODER_TILE, cover=cover.pixels, secret=secret.pixels
    )

    def holds_secret(stego: Picture) -> bool:
        return psnr(reveal(stego, model).pixels, secret.pixels) >= RECOGNISABLE_DB

    return Written(cover.with_pixels(pixels), cover, holds_secret, tuple(notices))


def reveal(stego: Picture, model: Model) -> Picture:
    """Any picture gives some picture: without a header, nothing tells a stego from a photo."""
    return Picture(
        run_tiled("Revealing", model.graphs["decoder"], model.multiple, DECODER_TILE, stego=stego.pixels)
    )
