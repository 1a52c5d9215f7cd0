"""One reader and one writer for every picture that enters or leaves higan."""

from higan.pictures.colour import to_srgb
from higan.pictures.finding import find_pictures
from higan.pictures.formats import MAX_PIXELS, NotAPictureError
from higan.pictures.picture import Picture
from higan.pictures.reading import Source, Upload, read_picture, uploaded
from higan.pictures.writing import check_fits, encode_picture, fitted_to, keeps_alpha, output_format
