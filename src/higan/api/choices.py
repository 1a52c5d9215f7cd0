"""From a caller's arguments to a method and a credential."""

from numbers import Real
from pathlib import Path
from typing import Any

from higan.envelope.credentials import Credential, Passphrase, RawKey
from higan.errors import UsageError
from higan.methods import BY_MODEL_KIND, METHODS, load_method
from higan.models import load_model

MAX_RATE = 4


def named_method(method: str | None, model: str | Path | None) -> str | None:
    """The method that the caller asked for, by its name or by one of its models."""
    if method is not None:
        load_method(method)
    if model is None:
        return method
    owner = BY_MODEL_KIND[load_model(model, *BY_MODEL_KIND).kind]
    if method not in (None, owner):
        raise UsageError(f"that model is for `{owner}`, not `{method}`")
    return owner


def needs_passphrase(model: str | Path | None, method: str | None = None) -> bool:
    named = named_method(method, model)
    return named is None or METHODS[named].keyed


def credentials_for(
    keyed: bool,
    passphrase: str | None,
    key: bytes | None,
    *,
    recipient: str | None = None,
    identity: Any = None,
) -> list[Credential]:
    """One, unless a key file holds several identities."""
    given = sum(lock is not None for lock in (passphrase, key, recipient, identity))
    if not keyed and given:
        raise UsageError("this model takes no passphrase: anyone with its weights can read the picture")
    if keyed and given != 1:
        raise UsageError("give just one of a passphrase, a key, and a recipient or identity")
    if recipient is None and identity is None:
        return [RawKey(bytes(32) if key is None else key) if passphrase is None else Passphrase(passphrase)]
    from higan.envelope.recipients import Recipient, read_identities

    if isinstance(recipient, list | tuple):
        raise UsageError("a stego has one recipient: hide the secret again, in another photo, for the next")
    return [*read_identities(identity)] if recipient is None else [Recipient(recipient)]


def checked_rate(rate: object) -> float | None:
    if rate is None:
        return None
    if isinstance(rate, bool) or not isinstance(rate, Real) or not (rate <= MAX_RATE and float(rate) > 0):
        raise UsageError(f"the rate is a number of bits a pixel, above 0 and at most {MAX_RATE}")
    return float(rate)


def check_writes(method: str, file_format: str) -> None:
    if file_format == "JPEG" and not METHODS[method].writes_jpeg:
        raise UsageError(f"JPEG would destroy what `{method}` hides: save as .png")
