"""Uploaded files: kept in memory, and weighed in pixels before any is decoded."""

import logging
from io import BytesIO

from fastapi import UploadFile
from starlette.formparsers import MultiPartParser

from higan.errors import InputError
from higan.files import safe_name
from higan.pictures import MAX_PIXELS, Upload, formats
from higan.web.gate import MAX_REQUEST_BYTES
from higan.web.problems import RefusalError

MAX_UPLOAD_PIXELS = 65_000_000  # a 64-megapixel phone's photos pass

# Starlette moves a larger upload to a temporary file.
MultiPartParser.spool_max_size = MAX_REQUEST_BYTES
# The parser would log bytes of a malformed form.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def take(file: UploadFile) -> Upload:
    with file.file as stream:
        return Upload(stream.read(), safe_name(file.filename or "upload"))


def count_pixels(pictures: dict[str, Upload]) -> int:
    """From the headers alone. `pictures` are by form field."""
    return sum(_pixels(field, upload) for field, upload in pictures.items())


def _pixels(field: str, upload: Upload) -> int:
    stream = BytesIO(upload.data)
    try:
        file_format = formats.identify(stream, upload.name)
    except InputError:
        return 0
    try:
        width, height = formats.open_image(stream, file_format, upload.name).size
    except Exception:  # the library will name the fault, or else read at most its own limit
        return MAX_PIXELS
    if width * height > MAX_UPLOAD_PIXELS:
        limit = f"the server's limit of {MAX_UPLOAD_PIXELS // 10**6} megapixels"
        message = f"{upload.name} is {width}×{height}, over {limit}; the command line takes more"
        raise RefusalError(413, message, field)
    return width * height
