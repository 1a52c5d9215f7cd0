"""Batches of covers and secrets, for training a hider."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from higan.lab.photos import Split, standard_photo
from higan.lab.recipe import Recipe
from higan.pictures import read_picture
from higan.work.arrays import Uint8s

MAX_NATIVE_SIDE = 512  # bounds the cache


@lru_cache(maxsize=2048)
def cached_photo(path: Path, size: int, native: bool = False) -> Uint8s:
    """Small crops train faster than photos decode. A native photo is its middle, at its own scale."""
    if native:
        pixels = read_picture(path).flattened().pixels
        if min(pixels.shape[:2]) >= size:
            top, left = (max(0, side - MAX_NATIVE_SIDE) // 2 for side in pixels.shape[:2])
            return pixels[top : top + MAX_NATIVE_SIDE, left : left + MAX_NATIVE_SIDE].copy()
    return standard_photo(path, size)


class Batches:
    """Batch `index` depends on the seed and the index alone, so resuming and sharding need no state."""

    def __init__(self, folder: Path, split: Split, recipe: Recipe) -> None:
        self.recipe = recipe
        self.paths = [folder / name for name in split.train]
        self.pairs_an_epoch = len(self.paths) // 2
        self.held_out = [folder / name for name in split.validation]

    def validation(self) -> list[Uint8s]:
        """Batches of one whole pair each."""
        paths = self.held_out[: 2 * self.recipe.validation_pairs]
        photos = [standard_photo(path, self.recipe.size) for path in paths]
        return [np.stack(photos[first : first + 2])[:, None] for first in range(0, len(photos), 2)]

    def __getitem__(self, index: int) -> Uint8s:
        """[2, batch, side, side, 3]: covers, then secrets."""
        random = np.random.default_rng([self.recipe.seed, 0, index])
        numbers = range(index * self.recipe.batch, (index + 1) * self.recipe.batch)
        return np.stack([self.sample(self.pair(number), random) for number in numbers], axis=1)

    def pair(self, number: int) -> tuple[Path, Path]:
        epoch, place = divmod(number, self.pairs_an_epoch)
        random = np.random.default_rng([self.recipe.seed, 1, epoch])
        if self.recipe.fresh_pairs:
            cover, secret = random.permutation(len(self.paths))[2 * place : 2 * place + 2]
        else:
            cover = 2 * random.permutation(self.pairs_an_epoch)[place]
            secret = cover + 1
        return self.paths[cover], self.paths[secret]

    def sample(self, pair: tuple[Path, Path], random: np.random.Generator) -> Uint8s:
        photos = (cached_photo(path, self.recipe.size, random.random() < self.recipe.native) for path in pair)
        return np.stack([random_crop(photo, self.recipe.crop, random) for photo in photos])


def random_crop(pixels: Uint8s, side: int, random: np.random.Generator, multiple: int = 1) -> Uint8s:
    """A flipped square of [..., height, width, channels]; all of it, unflipped, if `side` is 0."""
    if not side:
        return pixels
    top, left = (
        random.integers((length - side) // multiple + 1) * multiple for length in pixels.shape[-3:-1]
    )
    down, across = random.choice([-1, 1], 2)
    return pixels[..., top : top + side, left : left + side, :][..., ::down, ::across, :]
