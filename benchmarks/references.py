"""Check our DCTR against sealwatch's, and our J-UNIWARD against conseal's (docs/security.md).

    pip install --no-deps sealwatch conseal jpeglib numba llvmlite h5py tqdm
    python benchmarks/references.py CAMERA_JPEGS

Each photo's middle 256×256 pixels are saved at quality 92. It prints the worst agreement over the photos.
"""

import sys
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np

from higan.lab.features import dctr, juniward
from higan.pictures import Picture, encode_picture, find_pictures, read_picture
from higan.pictures.dct import to_levels
from higan.pictures.jpeg import QUALITY, Jpeg

SIDE, EVERY = 256, 4

# sealwatch imports these for networks that the check does not use, and they are gigabytes.
for unused in ("torchvision", "torchvision.transforms", "timm", "pandas", "sklearn"):
    sys.modules[unused] = MagicMock()


def agreement(path):
    """The correlations of the features, and of the logs of the costs; then our changes over theirs."""
    import conseal
    import sealwatch

    pixels = read_picture(path).pixels
    top, left = ((side - SIDE) // 2 for side in pixels.shape[:2])
    middle = Picture(pixels[top : top + SIDE, left : left + SIDE].copy())
    luma = Jpeg(encode_picture(middle, "JPEG", quality=QUALITY)).components[0]
    table, step = luma.table.astype(np.float32), dctr.step_for(luma.table)
    levels = to_levels(luma.coefficients * table[:, None, None])

    features = np.concatenate(list(sealwatch.dctr.extract(levels.astype(float), step).values()))
    given = {"x0": (levels + 128).round().clip(0, 255).astype(float), "qt": luma.table.reshape(8, 8)}
    given["implementation"] = conseal.JUNIWARD_FIX_OFF_BY_ONE
    blocks = luma.modes.transpose(2, 3, 0, 1)
    costs = conseal.juniward.compute_cost_adjusted(y0=blocks, **given)[0].transpose(2, 3, 0, 1)
    stego = conseal.juniward.simulate_single_channel(y0=blocks, alpha=juniward.CONTROL_RATE, seed=0, **given)
    ours = juniward.embed(luma.coefficients, table, seed=0)
    return (
        np.corrcoef(dctr.dctr(levels, step), features)[0, 1],
        np.corrcoef(np.log(juniward.costs(luma.coefficients, table)).ravel(), np.log(costs).ravel())[0, 1],
        np.count_nonzero(ours != luma.coefficients) / np.count_nonzero(stego != blocks),
    )


if __name__ == "__main__":
    features, costs, changes = np.transpose(list(map(agreement, find_pictures([Path(sys.argv[1])])[::EVERY])))
    print(f"{len(costs)} photos. DCTR: r ≥ {features.min():.5f}. J-UNIWARD's costs: r ≥ {costs.min():.5f}")
    print(f"Our control makes {changes.mean():.2f} times as many changes, on average")
