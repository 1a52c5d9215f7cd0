"""How many bits a cover's pixels hide quietly. benchmarks/covert_pixels.py checks the constants."""

import numpy as np

from higan.methods.stealth.pixels import sites
from higan.methods.stealth.pixels.costs import COST_POWER, REACH, step_costs
from higan.methods.stealth.pixels.patches import even_patches
from higan.pictures import Picture
from higan.work.arrays import Uint8s

BITS = 2.0  # times the cover's texture to the power GROWTH
GROWTH = 0.75  # a detector gathers evidence over the whole picture, so twice the cover holds less than twice
INFORMED_GAIN = 0.9  # for a scaled JPEG, whose noise is fainter, though the rounding errors are known
MAX_RATE = 0.7  # bits for each textured pixel

# Texture is in levels of high-pass residual. Rounding a smooth gradient gives up to about 1.
_FLAT, _SMOOTH, _TEXTURED, _BUSIEST = 0.25, 1.0, 1.3, 11.0
_MIN_EXCESS = 0.08  # over _SMOOTH, on average; a drawing's crowded corners give less
_FIELD_BITS = 192  # the salt and the header each have their own pixels, spread over the whole picture
_SIDE, _PATCHES = 16, 600


def quiet_bits(cover: Picture, informed: bool) -> int:
    """All that may be written: salt, header and body."""
    colours = _sample(cover.pixels)
    middle = np.s_[:, REACH:-REACH, REACH:-REACH]
    texture = step_costs(np.ascontiguousarray(colours.transpose(3, 0, 1, 2)))[0] ** (-1 / COST_POWER)
    count = cover.pixels[..., 0].size
    if cover.alpha is not None:
        texture = texture[_sample(cover.alpha[..., None])[middle][..., 0] == 255]
        count = int(np.count_nonzero(cover.alpha == 255))
    if not texture.size or np.mean(texture > _FLAT) * sites.field_length(count) < _FIELD_BITS:
        return 0
    excess = np.mean(texture.clip(_SMOOTH, _BUSIEST) - _SMOOTH, dtype=np.float64)
    if excess < _MIN_EXCESS or _has_palette(colours[middle]):
        return 0
    bits = BITS * (count * excess) ** GROWTH * (INFORMED_GAIN if informed else 1)
    return int(min(bits, MAX_RATE * count * np.mean(texture > _TEXTURED)))


def _sample(pixels: Uint8s) -> Uint8s:
    """Patches whose middles tile the picture, or an even part of a large one."""
    height, width, _ = pixels.shape
    if height * width <= 1 << 20 or min(height, width) < 8 * _SIDE:  # only here do the edges count for much
        margins = [(REACH, REACH + max(_SIDE - side, 0)) for side in (height, width)]
        pixels = np.pad(pixels, [*margins, (0, 0)], "symmetric")
    return even_patches(pixels, _SIDE + 2 * REACH, _PATCHES, multiple=_SIDE)


def _has_palette(pixels: Uint8s) -> bool:
    """Dither looks like texture, but a step there makes a colour that the picture lacks."""
    colours, counts = np.unique(pixels @ np.array([1 << 16, 1 << 8, 1]), return_counts=True)
    return (
        len(colours) <= 256
        and 2 * int(counts[np.isin(colours + 0x010101, colours)].sum()) < counts.sum().item()
    )
