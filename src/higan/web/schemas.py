"""The forms that come in and the answers that go out, from which the OpenAPI document is made."""

import base64
from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, Field, PlainSerializer, RootModel

from higan.methods import METHODS
from higan.methods.base import Capacity

# `curl -F 'passphrase=<FILE'` sends the file's last line break, which --passphrase-file drops.
Passphrase = Annotated[str, AfterValidator(lambda text: text.rstrip("\r\n"))]
Base64 = Annotated[bytes, PlainSerializer(lambda data: base64.b64encode(data).decode(), return_type=str)]
Preview = Annotated[str, Field(description="A PNG of at most 1280 pixels a side, as a data: URL.")]


class CapacityForm(BaseModel, extra="forbid"):
    cover: UploadFile


class DetectForm(BaseModel, extra="forbid"):
    picture: UploadFile


class KeyedForm(BaseModel, extra="forbid"):
    passphrase: Passphrase | None = Field(None, repr=False, description="Needed unless `model` is given.")
    # Never a path: a request must not be able to look at the disk.
    model: Literal["paper"] | None = Field(None, description="The paper's model, which takes no passphrase.")
    previews: bool = Field(False, description="Add small pictures for display to a JSON answer.")


class HideForm(KeyedForm):
    cover: UploadFile = Field(description="The picture that will be seen.")
    secret: UploadFile = Field(description="The picture or file to hide.")
    format: str = Field("png", description="The stego's: png, webp, bmp, tiff or jpg.")
    method: str | None = Field(
        None, description=f"{', '.join(METHODS)}. Default: robust for jpg, stealth for a file, else neural."
    )
    exact: bool = Field(False, description="Hide a picture as the file that it is.")
    rate: float | None = Field(None, description="stealth: bits a cover pixel for a picture.")


class RevealForm(KeyedForm):
    stego: UploadFile


class Capacities(RootModel[dict[str, Capacity]]):
    """By method."""


class Verdict(BaseModel):
    score: float = Field(description="0 to 1; higher is more like a stego.")
    flagged: bool
    verdict: str = Field(description='"flagged" or "not flagged", which proves nothing.')


class Download(BaseModel):
    """An answer that is a file, unless JSON is asked for."""

    name: str
    size: int = Field(description="In bytes.")
    width: int | None = Field(description="Null unless it is a picture.")
    height: int | None
    method: str
    notices: tuple[str, ...]
    data: Base64 = Field(repr=False, description="The file, in base64.")


class SecretPreviews(BaseModel):
    secret: Preview | None = Field(description="Null for a file, which is never rendered.")


class Revealed(Download):
    altered: bool = Field(description="The stego was changed after hiding.")
    previews: SecretPreviews | None


class Received(SecretPreviews):
    """What revealing the stego file gave."""

    name: str
    size: int | None = Field(description="A file's bytes.")
    width: int | None
    height: int | None
    psnr: float | None = Field(description="dB against the secret at this size; null for a file or a copy.")


class StegoPreviews(BaseModel):
    cover: Preview
    stego: Preview
    residuals: dict[int, Preview] = Field(description="By gain; taken at full size, and then scaled.")
    received: Received


class Stego(Download):
    psnr: float | None = Field(description="dB against the cover, before any JPEG encoding.")
    previews: StegoPreviews | None
