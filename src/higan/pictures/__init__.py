"""One reader and one writer for every picture that enters or leaves higan."""

from higan.pictures.picture import Picture

__all__ = ["Picture"]
