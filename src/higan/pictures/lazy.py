"""A JPEG whose pixels are decoded only if something asks for them: its coefficients are often enough."""

from collections.abc import Callable
from dataclasses import fields
from functools import cached_property
from threading import Lock
from typing import Any

from higan.pictures.picture import Picture


class LazyPicture(Picture):
    @classmethod
    def of(cls, known: Picture, size: tuple[int, int], decode: Callable[[], Picture]) -> "LazyPicture":
        """All but the pixels and the size come from `known`."""
        picture = object.__new__(cls)
        vars(picture).update({field.name: getattr(known, field.name) for field in fields(known)[1:]})
        vars(picture).update(size=size, _decode=decode, _decoding=Lock())
        return picture

    @cached_property
    def size(self) -> tuple[int, int]:
        return super().size

    def __getattr__(self, name: str) -> Any:
        if name != "pixels":
            raise AttributeError(name)
        with self._decoding:  # threads often ask at once
            if name not in vars(self):
                vars(self)[name] = self._decode().pixels
        return vars(self)[name]
