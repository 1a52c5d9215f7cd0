"""Batches of covers and their stegos, for training a detector."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from higan.errors import CapacityError, InputError
from higan.lab.embedders import Embedder
from higan.lab.photos import Batches, Split, cached_photo, random_crop
from higan.lab.recipe import DetectorRecipe
from higan.pictures import Picture, find_pictures, read_picture
from higan.pictures.channel import Channel
from higan.work import track
from higan.work.arrays import Uint8s

MAX_STEGOS = 4000  # the paper's number; they are held in memory
VALIDATION_CROPS = 4
JPEG_QUALITIES = range(70, 101)


class StegoBatches(Batches):
    """Each cover shares its batch, its crop and its flips with its stego."""

    recipe: DetectorRecipe

    def __init__(
        self, folder: Path, split: Split, recipe: DetectorRecipe, against: list[Embedder] | Path
    ) -> None:
        super().__init__(folder, split, recipe)
        self.folder, self.against = folder, against
        if isinstance(against, Path):
            self.given = {_stem(path, against): path for path in find_pictures([against])}
        self.pairs = self._pairs(self.paths, recipe.stegos or min(len(self.paths), MAX_STEGOS))
        self.pairs_an_epoch = len(self.pairs)

    def __getitem__(self, index: int) -> Uint8s:
        random = np.random.default_rng([self.recipe.seed, 0, index])
        chosen = random.integers(len(self.pairs), size=self.recipe.batch)
        return self._crops([self.pairs[number] for number in chosen], random)

    def validation(self) -> list[Uint8s]:
        """A batch of crops from each held-out pair."""
        random, crops = np.random.default_rng(self.recipe.seed), VALIDATION_CROPS if self.recipe.crop else 1
        pairs = self._pairs(self.held_out, self.recipe.validation_pairs)
        return [self._crops([pair] * crops, random) for pair in pairs]

    def _crops(self, pairs: list[Uint8s], random: np.random.Generator) -> Uint8s:
        return np.stack([random_crop(pair, self.recipe.crop, random) for pair in pairs], axis=1)

    def _pairs(self, paths: list[Path], count: int) -> list[Uint8s]:
        """Each is [2, side, side, 3]: a cover and its stego."""
        if isinstance(self.against, Path):
            return [self._given_pair(path) for path in track("Reading stegos", paths[:count])]
        random, pairs = np.random.default_rng([self.recipe.seed, 2]), []
        for number in track("Making stegos", range(count)):
            cover, secret = (self._photo(paths[(number + step) % len(paths)], random) for step in (0, 1))
            embedder = self.against[random.integers(len(self.against))]
            try:
                stego = embedder.hide(cover, secret)
            except CapacityError as error:  # a method may turn down the odd cover
                refusal = error
                continue
            pairs.append(np.stack([embedder.sent(pixels).pixels for pixels in (cover, stego)]))
        if not pairs:
            raise refusal
        return pairs

    def _photo(self, path: Path, random: np.random.Generator) -> Uint8s:
        pixels = cached_photo(path, self.recipe.size, random.random() < self.recipe.native)
        if random.random() < self.recipe.harsh:  # fine colour detail is what a detector mistakes for a secret
            image = ImageEnhance.Color(Image.fromarray(pixels)).enhance(random.uniform(1, 2))
            pixels = np.asarray(ImageEnhance.Sharpness(image).enhance(random.uniform(1, 4)))
        if random.random() < self.recipe.jpeg:
            subsampling, quality = str(random.choice(["4:4:4", "4:2:0"])), int(random.choice(JPEG_QUALITIES))
            pixels = Channel("JPEG", quality, subsampling=subsampling).apply(Picture(pixels)).pixels
        if random.random() < self.recipe.grain:  # as in a scan, or a photo whose levels were stretched
            step, grain = random.uniform(1, 2.2), random.normal(0, random.uniform(0, 1.4), pixels.shape)
            pixels = (np.rint((pixels + grain) / step) * step).round().clip(0, 255).astype(np.uint8)
        if random.random() < self.recipe.dither:  # a scanner or a sensor's mosaic leaves a faint checkerboard
            rows, columns = np.indices(pixels.shape[:2]) % 2
            pattern = random.normal(0, random.uniform(0.1, 0.7), (2, 2, 3))[rows, columns]
            dithered = np.floor(pixels + pattern + random.random((*rows.shape, 1)))
            pixels = dithered.clip(0, 255).astype(np.uint8)
        side = self.recipe.patch or (self.recipe.size if self.recipe.native else 0)
        return np.ascontiguousarray(random_crop(pixels, side, random))

    def _given_pair(self, cover_path: Path) -> Uint8s:
        """The middle of both. Resizing would wipe out what the detector is to learn."""
        stego_path = self.given.get(_stem(cover_path, self.folder))
        if stego_path is None:
            raise InputError(f"{self.against} has no stego named like {cover_path}")
        cover, stego = (read_picture(path).flattened().pixels for path in (cover_path, stego_path))
        side = self.recipe.patch or self.recipe.size
        if cover.shape != stego.shape or min(cover.shape[:2]) < side:
            raise InputError(f"{stego_path} must have its cover's size, at least {side} pixels a side (size)")
        top, left = ((length - side) // 2 for length in cover.shape[:2])
        return np.stack([pixels[top : top + side, left : left + side] for pixels in (cover, stego)])


def _stem(path: Path, folder: Path) -> Path:
    return path.relative_to(folder).with_suffix("")
