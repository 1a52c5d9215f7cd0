"""Commands that look at pictures: detect and compare."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from click import argument, command, option

import higan
from higan.cli.streams import STANDARD, source
from higan.cli.terminal import PATH, json_option, print_json, tell
from higan.errors import InputError, ModelError
from higan.files import shown


@command
@argument("paths", type=PATH, nargs=-1, required=True)
@option("--model", metavar="PATH", help="A detector that `higan train` wrote.")
@json_option
def detect(paths: tuple[Path, ...], model: str | None, as_json: bool) -> None:
    """Score pictures or folders for signs of hiding. "Not flagged" proves nothing."""
    from higan.pictures import find_pictures

    pictures = [STANDARD] if paths == (STANDARD,) else find_pictures(paths)
    if not pictures:
        raise InputError("there are no pictures to look at")
    rows: list[dict[str, Any]] = []
    for path in pictures:
        try:
            detection = higan.detect(source(path), model=model)
        except ModelError:
            raise
        except InputError as error:
            tell(f"skipped {shown(path)}: {error}")
            rows.append({"path": str(path), "error": str(error)})
            continue
        facts = {"flagged": detection.flagged, "certain": detection.certain}
        rows.append({"path": str(path)} | asdict(detection) | facts)
        if not as_json:
            reason = f"  ({detection.reason})" if detection.reason else ""
            print(f"{detection.score:.3f}  {detection.verdict:11}  {shown(path)}{reason}", flush=True)
    if as_json:
        print_json(rows)
    if all("error" in row for row in rows):
        sys.exit(InputError.exit_code)


@command
@argument("first", type=PATH)
@argument("second", type=PATH)
@json_option
def compare(first: Path, second: Path, as_json: bool) -> None:
    """PSNR, SSIM and pixel error between two pictures of one size."""
    from higan.pictures import read_picture, to_srgb
    from higan.pictures.metrics import quality

    pictures = [read_picture(source(path)) for path in (first, second)]
    if pictures[0].profile != pictures[1].profile:
        pictures = [to_srgb(picture) for picture in pictures]
    alike = quality(*(picture.flattened().pixels for picture in pictures))
    if as_json:
        print_json(asdict(alike))
    else:
        print(f"PSNR   {alike.psnr:.2f} dB (luma {alike.luma_psnr:.2f} dB)\nSSIM   {alike.ssim:.4f}")
        print(f"Error  {alike.rmse:.3f} root mean square, {alike.mae:.3f} mean absolute, in 8-bit levels")
