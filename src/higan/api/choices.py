"""From a caller's arguments to a method and a credential."""

from numbers import Real
from pathlib import Path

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


def credential_for(keyed: bool, passphrase: str | None, key: bytes | None) -> Credential:
    if not keyed and (passphrase, key) != (None, None):
        raise UsageError("this model takes no passphrase: anyone with its weights can read the picture")
    if keyed and (passphrase is None) == (key is None):
        raise UsageError("give either a passphrase or a key")
    return RawKey(bytes(32) if key is None else key) if passphrase is None else Passphrase(passphrase)


def checked_rate(rate: object) -> float | None:
    if rate is None:
        return None
    if isinstance(rate, bool) or not isinstance(rate, Real) or not (rate <= MAX_RATE and float(rate) > 0):
        raise UsageError(f"the rate is a number of bits a pixel, above 0 and at most {MAX_RATE}")
    return float(rate)


def check_writes(method: str, file_format: str) -> None:
    if file_format == "JPEG" and not METHODS[method].writes_jpeg:
        raise UsageError(f"JPEG would destroy what `{method}` hides: save as .png")
