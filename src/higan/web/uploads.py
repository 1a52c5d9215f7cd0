"""Uploaded files: kept in memory, and weighed in pixels before any is decoded."""

import logging
import re
import zipfile
import zlib
from io import BytesIO
from pathlib import PurePosixPath
from urllib.parse import unquote

from fastapi import UploadFile
from starlette.formparsers import MultiPartParser

from higan.errors import InputError
from higan.files import safe_name, shown
from higan.pictures import MAX_PIXELS, Upload, formats
from higan.web.gate import MAX_REQUEST_BYTES
from higan.web.problems import RefusalError

MAX_FILES = 1000  # Starlette's limit on a form, which a zip must keep too
MAX_UPLOAD_PIXELS = 65_000_000  # a 64-megapixel phone's photos pass
MAX_REQUEST_PIXELS = 1_500_000_000  # about what a full request of camera JPEGs has

# Browsers and curl escape a name's quotes and line breaks, but not its percent signs.
# So that a name can hold "%22" itself, "%2522" stands for that.
_ESCAPED = re.compile(r"%(25)*(22|0D|0A)")
_ZIP = b"PK\3\4"

# Starlette moves a larger upload to a temporary file.
MultiPartParser.spool_max_size = MAX_REQUEST_BYTES
# The parser would log bytes of a malformed form.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def take(file: UploadFile | str, *, with_folders: bool = False) -> Upload:
    if isinstance(file, str):
        return Upload(file.encode(), "the text")
    path = _ESCAPED.sub(lambda match: unquote(match[0]), file.filename or "upload")
    with file.file as stream:
        return Upload(stream.read(), path if with_folders else _last_name(path))


def unzipped(field: str, uploads: list[Upload]) -> list[Upload]:
    """With each zip's files in its place, under the limits that they would meet if sent loose."""
    files = [upload for upload in uploads if not upload.data.startswith(_ZIP)]
    for upload in uploads:
        if upload.data.startswith(_ZIP):
            try:
                files += _unzip(field, upload, files)
            except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError):
                message = f"{shown(upload.name)} is a damaged, locked or unusual zip: unpack it first"
                raise RefusalError(422, message, field, InputError.__name__) from None
    count_pixels({field: files})
    return files


def count_pixels(pictures: dict[str, list[Upload]]) -> int:
    """From the headers alone. `pictures` are by form field."""
    total = 0
    for field, uploads in pictures.items():
        total += sum(_pixels(field, upload) for upload in uploads)
        if total > MAX_REQUEST_PIXELS:
            limit = f"the limit of {MAX_REQUEST_PIXELS // 10**6:,} megapixels"
            raise RefusalError(413, f"the pictures together are over {limit}: use fewer", field)
    return total


def _last_name(path: str) -> str:
    name = re.split(r"[/\\]", path)[-1]
    return name if name.strip(".") and len(name.encode()) <= 255 else safe_name(name)


def _unzip(field: str, upload: Upload, others: list[Upload]) -> list[Upload]:
    with zipfile.ZipFile(BytesIO(upload.data)) as archive:
        entries = [
            entry
            for entry in archive.infolist()
            if not (entry.filename.endswith("/") or PurePosixPath(entry.filename).name.startswith("."))
        ]
        size = sum(entry.file_size for entry in entries) + sum(len(file.data) for file in others)
        if len(entries) + len(others) > MAX_FILES or size > MAX_REQUEST_BYTES:
            limit = f"the limit of {MAX_FILES:,} files and {MAX_REQUEST_BYTES >> 20} MiB"
            raise RefusalError(413, f"{shown(upload.name)} unpacks to more than {limit}", field)
        # Only for these two does `read` stop at the size that it is given.
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise zipfile.BadZipFile
        return [Upload(archive.open(e).read(e.file_size), _last_name(e.filename)) for e in entries]


def _pixels(field: str, upload: Upload) -> int:
    stream = BytesIO(upload.data)
    try:
        file_format = formats.identify(stream, upload.name)
    except InputError:
        return MAX_UPLOAD_PIXELS if upload.data.startswith(_ZIP) else 0
    try:
        width, height = formats.open_image(stream, file_format, upload.name).size
    except Exception:  # the library will name the fault, or else read at most its own limit
        return MAX_PIXELS
    if width * height > MAX_UPLOAD_PIXELS:
        limit = f"the limit of {MAX_UPLOAD_PIXELS // 10**6} megapixels"
        way_out = "scale it down" + ("; exact=true hides it as a file" if field == "secret" else "")
        raise RefusalError(413, f"{shown(upload.name)} is {width}×{height}, over {limit}: {way_out}", field)
    return width * height
