"""From a folder of photos to a recorded split and batches of pairs."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from higan.errors import InputError
from higan.lab.recipe import Recipe
from higan.pictures import find_pictures, read_picture
from higan.work import in_parallel
from higan.work.arrays import Uint8s

SPLIT_FILE = "split.json"
MIN_PHOTOS = 6  # a pair for each part
MAX_NATIVE_SIDE = 512  # bounds the cache


@dataclass(frozen=True)
class Split:
    """File names relative to the folder."""

    train: list[str]
    validation: list[str]
    test: list[str]
    unreadable: dict[str, str]  # name: cause
    seen: list[str]  # fingerprints of the training and validation photos, to keep them out of any score

    @classmethod
    def of_run(cls, run: Path) -> "Split":
        return cls(**json.loads((run / SPLIT_FILE).read_bytes()))


def split_photos(folder: Path, seed: int) -> Split:
    """The paper's seeded 80/10/10 split (§4.1) of the photos that can be read."""
    names, unreadable = readable_photos(folder)
    if len(names) < MIN_PHOTOS:
        raise InputError(f"{folder} has {len(names)} readable photos; training needs {MIN_PHOTOS}")
    names = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
    tenth = max(2, len(names) // 20 * 2)
    validation, test, train = names[:tenth], sorted(names[tenth : 2 * tenth]), names[2 * tenth :]
    seen = [fingerprint(folder / name) for name in train + validation]
    return Split(train, validation, test, unreadable, seen)


def fingerprint(path: Path) -> str:
    """It knows a photo again after its folder is moved or renamed."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def readable_photos(folder: Path) -> tuple[list[str], dict[str, str]]:
    """The sorted names that can be read, and the cause for each that cannot."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")

    def fault(path: Path) -> str | None:
        try:
            read_picture(path)
        except InputError as error:
            return str(error)
        return None

    paths = find_pictures([folder])
    names = [path.relative_to(folder).as_posix() for path in paths]
    faults = dict(zip(names, in_parallel("Checking photos", fault, paths), strict=True))
    return [name for name in names if not faults[name]], {name: why for name, why in faults.items() if why}


def standard_photo(path: Path, size: int = 256) -> Uint8s:
    """A photo as the standard measurement takes it: RGB, resized with the bilinear filter."""
    image = Image.fromarray(read_picture(path).flattened().pixels)
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))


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


def random_crop(pixels: Uint8s, side: int, random: np.random.Generator) -> Uint8s:
    """A flipped square of [..., height, width, 3]; all of it, unflipped, if `side` is 0."""
    if not side:
        return pixels
    top, left = (random.integers(length - side + 1) for length in pixels.shape[-3:-1])
    down, across = random.choice([-1, 1], 2)
    return pixels[..., top : top + side, left : left + side, :][..., ::down, ::across, :]
