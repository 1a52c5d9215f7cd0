"""`paper`: one pass through an encoder, with no passphrase and no header (docs/paper.md)."""

from higan.envelope.credentials import Credential
from higan.envelope.payload import Secret, SecretPicture
from higan.errors import NothingFoundError
from higan.methods.base import Capacity, Method, Options, Read, Written
from higan.methods.paper.signature import is_stego, may_be_stego
from higan.models import SHIPPED, load_model
from higan.models.tiles import run_tiled
from higan.pictures import Picture, encode_picture
from higan.pictures.grey import has_half_chroma

DEFAULT_MODEL = SHIPPED / "paper"
# The paper's decoder holds 1.5 kB for each pixel of a tile. The encoder is lighter, and has a wide halo.
ENCODER_TILE, DECODER_TILE = 640, 256


class Paper(Method):
    min_secret_psnr = 15

    def hide(self, cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
        assert isinstance(secret, SecretPicture)
        model = load_model(options.model or DEFAULT_MODEL, "plain")
        notices = ["this model has no passphrase: anyone with its weights can read the picture"]
        if cover.alpha is not None or secret.picture.alpha is not None:
            notices.append(
                "this model cannot keep transparency, so the pictures were put on a plain backdrop"
            )
        cover = cover.flattened()
        pair = {"cover": cover.pixels, "secret": secret.opaque().resized(cover.size).pixels}
        pixels = run_tiled("Hiding", model.graphs["encoder"], model.multiple, ENCODER_TILE, **pair)
        return Written(encode_picture(cover.with_pixels(pixels), options.format), cover, tuple(notices))

    def reveal(self, stego: Picture, credential: Credential, options: Options) -> Read:
        model = load_model(options.model or DEFAULT_MODEL, "plain")
        if model.folder == DEFAULT_MODEL and not may_be_stego(stego.pixels):
            raise NothingFoundError(
                "nothing found: the paper's model did not make this picture, or it was edited since"
            )
        pixels = run_tiled(
            "Revealing", model.graphs["decoder"], model.multiple, DECODER_TILE, stego=stego.pixels
        )
        return Read(SecretPicture(Picture(pixels)))

    def has_signature(self, picture: Picture) -> bool:
        return not has_half_chroma(picture) and is_stego(picture.pixels)  # that erases its patterns

    def capacity(self, cover: Picture, options: Options) -> Capacity:
        return Capacity("a picture of {}×{}, with no passphrase".format(*cover.size))


METHOD = Paper()
