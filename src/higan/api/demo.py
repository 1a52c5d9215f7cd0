"""Two bundled photos, hidden and brought back, with a contact sheet to look at."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from higan.api.choices import needs_passphrase
from higan.api.hiding import hide
from higan.api.revealing import reveal
from higan.files import check_output, make_folder, write_file
from higan.methods import METHODS
from higan.pictures import Picture, encode_picture, read_picture
from higan.pictures.metrics import amplified_residual

SAMPLE_COVER = Path(__file__).parents[1] / "samples" / "cover.jpg"
SAMPLE_SECRET = SAMPLE_COVER.with_name("secret.png")
PASSPHRASE = "demo"
RESIDUAL_GAIN = 20
SIDE, GAP, CAPTION = 384, 8, 36  # pixels

Panels = dict[str, Picture]  # by caption


def run_demo(folder: Path, model: str | None, *, force: bool) -> list[Panels]:
    """Write a stego, revealed.png and sheet.png. With no `model`: the default, and below it the paper's."""
    make_folder(folder)
    stego, revealed, sheet = (folder / name for name in (stego_name(model), "revealed.png", "sheet.png"))
    for path in (stego, revealed, sheet):
        check_output(path, force=force)
    rows = [_row(model, stego.name, (stego, revealed, force))]
    if model is None:
        rows += [_row(name, "png") for name, traits in METHODS.items() if not traits.keyed]
    write_file(sheet, encode_picture(_contact_sheet(rows), "PNG"), force=force)
    return rows


def stego_name(model: str | None) -> str:
    return "stego.jpg" if model is None else "stego.png"


def _row(model: str | None, format: str, files: tuple[Path, Path, bool] | None = None) -> Panels:
    passphrase, cover = PASSPHRASE if needs_passphrase(model) else None, read_picture(SAMPLE_COVER)
    if model is not None:  # the networks want a cover of the secret's shape
        cover = Picture(np.asarray(_square(cover)))
    hidden = hide(cover, SAMPLE_SECRET, passphrase=passphrase, model=model, format=format)
    if files:
        stego, revealed, force = files
        reveal(hidden.save(stego, force=force), passphrase=passphrase, model=model).save(
            revealed, force=force
        )
    return {
        "Cover": hidden.cover,
        "Secret": read_picture(SAMPLE_SECRET),
        f"{hidden.method}: {hidden.stego.file_format}, {hidden.psnr:.1f} dB": hidden.stego,
        f"Revealed, {hidden.received.psnr:.1f} dB": hidden.received.secret.picture,  # type: ignore[attr-defined]
        f"Residual x{RESIDUAL_GAIN}": Picture(
            amplified_residual(hidden.cover.pixels, hidden.stego.pixels, RESIDUAL_GAIN)
        ),
    }


def _square(picture: Picture) -> Image.Image:
    return ImageOps.fit(picture.to_image(), (SIDE, SIDE), Image.Resampling.LANCZOS)


def _contact_sheet(rows: list[Panels]) -> Picture:
    sheet = Image.new("RGB", (len(rows[0]) * (SIDE + GAP) + GAP, len(rows) * (CAPTION + SIDE + GAP)), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(22)
    for row, panels in enumerate(rows):
        for column, (caption, picture) in enumerate(panels.items()):
            left, top = GAP + column * (SIDE + GAP), row * (CAPTION + SIDE + GAP)
            draw.text((left, top + GAP), caption, "black", font)
            sheet.paste(_square(picture), (left, top + CAPTION))
    return Picture(np.asarray(sheet))
