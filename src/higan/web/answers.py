"""The answers that go out."""

import base64
from typing import Annotated

from pydantic import BaseModel, Field, PlainSerializer, RootModel

from higan.methods.base import Capacity

Base64 = Annotated[bytes, PlainSerializer(lambda data: base64.b64encode(data).decode(), return_type=str)]
Preview = Annotated[str, Field(description="A PNG of at most 1280 pixels a side, as a data: URL.")]
Kind = Annotated[str, Field(description="The secret's: picture, file, text or archive.")]


class About(BaseModel):
    max_bytes: int = Field(description="Of a request.")
    max_files: int
    suffixes: list[str] = Field(description="By which a folder's pictures are known.")
    samples: dict[str, str] = Field(description="A cover's and a secret's addresses.")


class NewPassphrase(BaseModel):
    passphrase: str


class KeyPair(BaseModel):
    recipient: str = Field(description="The public key, to give to senders.")
    identity: str = Field(description="The text of the secret key's file.")


class Capacities(RootModel[dict[str, Capacity]]):
    """By method."""


class Weight(BaseModel):
    kind: Kind
    size: int | None = Field(
        description="Bytes, to set against a capacity. Null for a picture, which is fitted."
    )


class Verdict(BaseModel):
    score: float = Field(description="0 to 1; higher is more like a stego.")
    flagged: bool
    verdict: str = Field(description='"flagged" or "not flagged", which proves nothing.')
    test: str | None = Field(description="The one that flagged the picture.")
    reason: str | None = Field(description="What that test saw.")
    certain: bool = Field(description="It saw a public signature.")


class Entry(BaseModel):
    name: str
    size: int


class Download(BaseModel):
    """An answer that is a file, unless JSON is asked for."""

    name: str = Field(description="Harmless on every system.")
    size: int = Field(description="In bytes.")
    width: int | None = Field(default=None, description="Null unless it is a picture.")
    height: int | None = None
    method: str
    notices: tuple[str, ...]
    data: Base64 = Field(repr=False, description="The file, in base64.")


class Contents(BaseModel):
    """A secret, as far as it can be shown."""

    kind: Kind
    text: str | None = Field(default=None, repr=False)
    files: list[Entry] = Field(
        default=[], description="A file or an archive's files, as the sender named them."
    )


class SecretPreviews(BaseModel):
    secret: Preview | None = Field(description="Null for a file, which is never rendered.")


class Revealed(Download, Contents):
    altered: bool = Field(description="The stego was changed after hiding.")
    previews: SecretPreviews | None


class Received(SecretPreviews, Contents):
    """What revealing the stego file gave."""

    name: str
    size: int | None = Field(description="A file's bytes.")
    width: int | None
    height: int | None
    exact: bool
    psnr: float | None = Field(description="dB against the secret at this size; null for a file or a copy.")


class StegoPreviews(BaseModel):
    """For parts there is only `received`."""

    received: Received
    cover: Preview | None = None
    stego: Preview | None = None
    residuals: dict[int, Preview] = Field(
        default={}, description="By gain; taken at full size, and then scaled."
    )
    changes: Preview | None = Field(default=None, description="A map of them, as bright for few as for many.")
    changed: float | None = Field(default=None, description="The share of the pixels that changed.")


class Stego(Download):
    psnr: float | None = Field(default=None, description="dB against the cover.")
    files: list[Entry] = Field(
        default=[], description="With several covers: the stegos, which come as a zip."
    )
    previews: StegoPreviews | None
