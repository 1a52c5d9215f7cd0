"""The forms that come in. With `answers`, they make the OpenAPI document."""

from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, Field

from higan.methods import DEFAULT_METHOD, METHODS

LIKE_THE_COVER = "auto"
FORMATS = f"png, webp, bmp, tiff or jpg; or {LIKE_THE_COVER}, which is jpg for a JPEG or HEIC cover"

# `curl -F 'passphrase=<FILE'` sends the file's last line break, which --passphrase-file drops.
Passphrase = Annotated[str, AfterValidator(lambda text: text.rstrip("\r\n") or None)]


class CapacityForm(BaseModel, extra="forbid"):
    cover: UploadFile
    format: str = Field("png", description=f"The stego's: {FORMATS}.")
    recipient: bool = Field(False, description="The secret will go to a public key, which takes more room.")


class DetectForm(BaseModel, extra="forbid"):
    picture: UploadFile


class SecretForm(BaseModel, extra="forbid"):
    secret: list[UploadFile] = Field(
        [], description="A picture or a file; or several, named by relative paths."
    )
    text: UploadFile | str | None = Field(None, description="A message in UTF-8, for `secret`.")
    exact: bool = Field(False, description="Hide a picture as the file that it is.")
    folder: bool = Field(False, description="Hide even a single file under its relative path.")

    @property
    def as_archive(self) -> bool:
        return self.folder or len(self.secret) > 1


class KeyedForm(BaseModel, extra="forbid"):
    passphrase: Passphrase | None = Field(None, description="Unless a key or `model` is given.")
    # Never a path: a request must not be able to look at the disk.
    model: Literal["paper"] | None = Field(None, description="The paper's model, which takes no passphrase.")
    previews: bool = Field(False, description="Add small pictures for display to a JSON answer.")


class HideForm(SecretForm, KeyedForm):
    cover: list[UploadFile] = Field(description="The picture that will be seen. Several share the secret.")
    recipient: list[str] = Field([], description="One public key, age1…, in place of a passphrase.")
    format: str | None = Field(
        None, description=f"The stego's: {FORMATS}. Default: png for one cover, {LIKE_THE_COVER} for several."
    )
    method: str | None = Field(None, description=f"{', '.join(METHODS)}. Default: {DEFAULT_METHOD}.")
    rate: float | None = Field(None, description="Bits a cover pixel for a picture, for the quiet limit.")
    allow_detectable: bool = Field(False, description="Go past the cover's quiet limit.")
    keep_metadata: bool = Field(False, description="Keep the cover's EXIF, location included.")


class RevealForm(KeyedForm):
    stego: list[UploadFile] = Field(description="One picture; or a secret's parts, loose or in a zip.")
    identity: UploadFile | str | None = Field(None, description="A secret key's file, or its text.")
