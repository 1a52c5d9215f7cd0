"""Two bundled photos, hidden and brought back, with a contact sheet to look at."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from higan.api.choices import needs_passphrase
from higan.api.hiding import hide
from higan.api.revealing import reveal
from higan.files import check_output, make_folder, write_file
from higan.pictures import Picture, encode_picture, read_picture
from higan.pictures.metrics import amplified_residual, psnr

SAMPLE_COVER = Path(__file__).parents[1] / "samples" / "cover.png"
SAMPLE_SECRET = SAMPLE_COVER.with_name("secret.png")
PASSPHRASE = "demo"
RESIDUAL_GAIN = 20
GAP, CAPTION = 8, 40  # pixels

Panels = dict[str, Picture]  # by caption


def run_demo(folder: Path, model: str | None, *, force: bool) -> Panels:
    """Write stego.png, revealed.png and sheet.png. The secret is revealed from the saved file."""
    make_folder(folder)
    stego, revealed, sheet = (folder / name for name in ("stego.png", "revealed.png", "sheet.png"))
    for path in (stego, revealed, sheet):
        check_output(path, force=force)
    passphrase = PASSPHRASE if needs_passphrase(model) else None
    hide(SAMPLE_COVER, SAMPLE_SECRET, passphrase=passphrase, model=model).save(stego, force=force)
    reveal(stego, passphrase=passphrase, model=model).save(revealed, force=force)
    panels = _panels(*map(read_picture, (SAMPLE_COVER, SAMPLE_SECRET, stego, revealed)))
    write_file(sheet, encode_picture(_contact_sheet(panels), "PNG"), force=force)
    return panels


def _panels(cover: Picture, secret: Picture, stego: Picture, revealed: Picture) -> Panels:
    return {
        "Cover": cover,
        "Secret": secret,
        f"Stego, {psnr(cover.pixels, stego.pixels):.1f} dB": stego,
        f"Revealed, {psnr(secret.pixels, revealed.pixels):.1f} dB": revealed,
        f"Residual x{RESIDUAL_GAIN}": Picture(amplified_residual(cover.pixels, stego.pixels, RESIDUAL_GAIN)),
    }


def _contact_sheet(panels: Panels) -> Picture:
    width, height = panels["Cover"].size
    sheet = Image.new("RGB", (len(panels) * (width + GAP) + GAP, CAPTION + height + GAP), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(24)
    for column, (caption, picture) in enumerate(panels.items()):
        left = GAP + column * (width + GAP)
        draw.text((left, GAP), caption, "black", font)
        sheet.paste(picture.to_image(), (left, CAPTION))
    return Picture(np.asarray(sheet))
