"""Batches of covers and their stegos, for training a detector."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from higan.errors import CapacityError, InputError
from higan.lab.batches import Batches, cached_photo, random_crop
from higan.lab.embedders import Embedder
from higan.lab.networks import Detector
from higan.lab.photos import Namesakes, Split
from higan.lab.recipe import DetectorRecipe
from higan.models.detector import detector_input
from higan.pictures import Picture, read_picture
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
        self,
        folder: Path,
        split: Split,
        recipe: DetectorRecipe,
        against: list[Embedder] | Path,
        detector: Detector,
    ) -> None:
        super().__init__(folder, split, recipe)
        self.against = Namesakes(against, folder) if isinstance(against, Path) else against
        self.detector, self.side = detector, recipe.patch or recipe.size
        self.refusal = InputError(f"no cover has {self.side} pixels a side: lower the setting `size`")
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

    def pictures(self, paths: list[Path], count: int) -> Iterator[tuple[Picture, ...]]:
        """Up to `count` covers and their stegos, as a detector would receive them."""
        if isinstance(self.against, Namesakes):
            yield from map(self.against.with_cover, track("Reading stegos", paths[:count]))
            return
        random = np.random.default_rng([self.recipe.seed, 2])
        for number in track("Making stegos", range(count)):
            cover, secret = (self._photo(paths[(number + step) % len(paths)], random) for step in (0, 1))
            embedder = self.against[random.integers(len(self.against))]
            try:
                yield embedder.received(*embedder.hide(cover, secret))
            except CapacityError as error:  # a method may turn down the odd cover
                self.refusal = error

    def _pairs(self, paths: list[Path], count: int) -> list[Uint8s]:
        """Each is [2, side, side, channels]: a cover and its stego."""
        tiled = self.recipe.whole or isinstance(self.against, Namesakes)
        photos, pairs = min(count, len(paths)) if tiled else count, []
        for pictures in self.pictures(paths, photos):
            cover, stego = (detector_input(picture, self.detector.reads) for picture in pictures)
            if cover.shape != stego.shape:
                raise InputError("a JPEG stego must be stored the same way up as its cover")
            pairs += self._tiles(np.stack([cover, stego]), count // photos)
        if not pairs:
            raise self.refusal
        return pairs

    def _tiles(self, pair: Uint8s, most: int) -> list[Uint8s]:
        """The middle, or an even spread. Resizing would wipe out what the detector is to learn."""
        side, multiple, starts = self.side, self.detector.multiple, []
        for length in pair.shape[1:3]:
            count = min(length // side, most)
            middles = (np.arange(count) + 0.5) * length / max(count, 1)
            starts.append((middles - side / 2).astype(int) // multiple * multiple)
        corners = list(itertools.product(*starts))
        chosen = np.random.default_rng(self.recipe.seed).permutation(corners)[:most]
        return [pair[:, top : top + side, left : left + side].copy() for top, left in chosen]

    def _crops(self, pairs: list[Uint8s], random: np.random.Generator) -> Uint8s:
        crops = [random_crop(pair, self.recipe.crop, random, self.detector.multiple) for pair in pairs]
        return np.stack(crops, axis=1)

    def _photo(self, path: Path, random: np.random.Generator) -> Picture:
        if self.recipe.whole:
            return read_picture(path).flattened()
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
        return Picture(np.ascontiguousarray(random_crop(pixels, side, random)))
