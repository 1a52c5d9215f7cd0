"""From a folder of photos to a recorded split, and to pictures of the size that a protocol asks for."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from higan.errors import InputError
from higan.models import Model
from higan.pictures import Picture, find_pictures, read_picture
from higan.pictures.metrics import psnr
from higan.work import in_parallel
from higan.work.arrays import Uint8s

SPLIT_FILE = "split.json"
MIN_PHOTOS = 6  # a pair for each part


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

    def fault(path: Path) -> str | None:
        try:
            read_picture(path)
        except InputError as error:
            return str(error)
        return None

    paths = _pictures_in(folder)
    names = [path.relative_to(folder).as_posix() for path in paths]
    faults = dict(zip(names, in_parallel("Checking photos", fault, paths), strict=True))
    return [name for name in names if not faults[name]], {name: why for name, why in faults.items() if why}


def unseen_photos(folder: Path, models: list[Model], needed: int, tell: Callable[[str], None]) -> list[str]:
    """Sorted names, less any that one of the models' runs trained or validated on."""
    names, unreadable = readable_photos(folder)
    for cause in unreadable.values():
        tell(f"skipped: {cause}")
    runs = [model.folder.parent for model in models if (model.folder.parent / SPLIT_FILE).exists()]
    seen = {photo for run in runs for photo in Split.of_run(run).seen}
    unseen = [name for name in names if fingerprint(folder / name) not in seen]
    if len(unseen) < len(names):
        tell(f"left out {len(names) - len(unseen)} photos that training saw; scoring the other {len(unseen)}")
    if len(unseen) < needed:
        raise InputError(f"{folder} has too few readable photos that training did not see")
    return unseen


class Namesakes:
    """The pictures in `folder`, found by the name of their cover, whatever the suffix."""

    def __init__(self, folder: Path, covers: Path) -> None:
        self.folder, self.covers = folder, covers
        self.paths = {path.relative_to(folder).with_suffix(""): path for path in _pictures_in(folder)}

    def read(self, cover: Path) -> Picture:
        if not (path := self.paths.get(cover.relative_to(self.covers).with_suffix(""))):
            raise InputError(f"{self.folder} has no picture named like {cover}")
        return read_picture(path).flattened()

    def with_cover(self, path: Path) -> tuple[Picture, Picture]:
        """A cover and its stego, the same way up: many tools drop the orientation tag."""
        cover, stego = read_picture(path).flattened(), self.read(path)
        ways = [stego, replace(stego, pixels=stego.turned(cover.orientation).pixels)]
        if not (fitting := [way for way in ways if way.size == cover.size]):
            raise InputError(f"the stego of {path} must have its cover's size")
        return cover, max(fitting, key=lambda way: psnr(cover.pixels[::8, ::8], way.pixels[::8, ::8]))


def _pictures_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return find_pictures([folder])


def cropped_photo(path: Path, size: int) -> Uint8s:
    """Its middle at its own scale. A smaller photo is enlarged just enough first."""
    image = Image.fromarray(read_picture(path).flattened().pixels)
    if min(image.size) < size:
        image = ImageOps.cover(image, (size, size), Image.Resampling.BILINEAR)
    left, top = ((side - size) // 2 for side in image.size)
    return np.asarray(image.crop((left, top, left + size, top + size)))


def standard_photo(path: Path, size: int = 256) -> Uint8s:
    """A photo as the standard measurement takes it: RGB, resized with the bilinear filter."""
    image = Image.fromarray(read_picture(path).flattened().pixels)
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))


PROTOCOLS: dict[str, Callable[[Path, int], Picture]] = {
    "resize": lambda path, size: Picture(standard_photo(path, size)),
    "crop": lambda path, size: Picture(cropped_photo(path, size)),
    "native": lambda path, size: read_picture(path).flattened(),
}
