"""One reader and one writer for every picture that enters or leaves higan."""

from higan.pictures.colour import to_srgb
from higan.pictures.finding import find_pictures
from higan.pictures.formats import MAX_PIXELS, NotAPictureError
from higan.pictures.picture import Picture
from higan.pictures.reading import Source, Upload, read_picture
from higan.pictures.writing import check_fits, encode_picture, keeps_alpha, keeps_profile, output_format

__all__ = [
    "MAX_PIXELS",
    "NotAPictureError",
    "Picture",
    "Source",
    "Upload",
    "check_fits",
    "encode_picture",
    "find_pictures",
    "keeps_alpha",
    "keeps_profile",
    "output_format",
    "read_picture",
    "to_srgb",
]
