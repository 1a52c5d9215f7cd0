"""The syndrome code's payload, as a share of what an ideal ternary code carries for the same cost.

python benchmarks/syndrome.py PHOTOS [--count 24] [--side 256]
"""

import argparse
from pathlib import Path

import numpy as np

from higan.envelope.keys import PUBLIC
from higan.lab.photos import standard_photo
from higan.methods.stealth import blocks
from higan.methods.stealth.pixels.costs import hill_costs
from higan.work.arrays import Floats, Uint8s

RATES = (0.02, 0.05, 0.1, 0.2, 0.45, 0.75, 1.0)  # bits a sample


def bound(values: Uint8s, costs: Floats, total_cost: float) -> float:
    """The most bits that ±1 changes within 0…255 carry at this expected cost: the Gibbs entropy."""
    steps = 2 - np.isin(values, (0, 255))
    low, high = -20.0, 20.0
    for _ in range(30):
        middle = (low + high) / 2
        exponents = np.exp(middle) * costs.astype(np.float64)
        odds = steps * np.exp(-exponents)
        changed = odds / (1 + odds)
        low, high = (middle, high) if changed @ costs > total_cost else (low, middle)
    return float((changed * exponents + np.log1p(odds)).sum() / np.log(2))


def share_of_bound(pixels: Uint8s, rate: float) -> float:
    values, costs = pixels[..., 1].ravel(), hill_costs(pixels).ravel()
    message = PUBLIC.stream("benchmark", int(rate * len(values) / 8)).tobytes()
    written, high_bits = blocks.write(values, costs, message, PUBLIC)
    assert blocks.read(written, len(message), high_bits, PUBLIC) == message
    return 8 * len(message) / bound(values, costs, np.abs(written.astype(int) - values) @ costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--side", type=int, default=256)
    arguments = parser.parse_args()
    photos = [
        standard_photo(path, arguments.side) for path in sorted(arguments.photos.iterdir())[: arguments.count]
    ]
    print("bits a sample   mean   worst")
    for rate in RATES:
        shares = [share_of_bound(pixels, rate) for pixels in photos]
        print(f"{rate:13.2f}  {np.mean(shares):5.1%}  {min(shares):6.1%}")


if __name__ == "__main__":
    main()
