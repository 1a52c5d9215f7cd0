"""Failures as the API reports them: a status, one line, and the form field concerned."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from higan.api.choices import needs_passphrase
from higan.errors import HiganError, ModelError, UsageError
from higan.web.forms import KeyedForm

# The library names the command's options, which are form fields here.
_OPTION = re.compile(r"(?<=[ (])--(?:(allow-detectable|exact|keep-metadata)\b(?!\.)|(model|method) (\w+))")


class Problem(BaseModel):
    error: str = Field(description="The cause, in one line.")
    kind: str | None = Field(description="The library's exception, such as `WrongPassphraseError`.")
    field: str | None = Field(description="The form field concerned.")
    needed: int | None = Field(None, description="If the secret is too large: its bytes, packed.")
    room: int | None = Field(None, description="And those that the covers take.")
    missing: list[int] | None = Field(None, description="If parts are missing: which, numbered from 1.")
    count: int | None = Field(None, description="And how many there are in all.")


class RefusalError(HTTPException):
    def __init__(
        self, status: int, error: str, field: str | None = None, kind: str | None = None, **figures: Any
    ) -> None:
        super().__init__(status, error)
        self.problem = Problem(error=error, kind=kind, field=field, **figures)

    def text(self) -> str:
        return self.problem.model_dump_json(exclude_unset=True)

    def response(self) -> Response:
        headers = {"Retry-After": "2"} if self.status_code == 503 else None
        return Response(self.text(), self.status_code, headers, "application/json")


@contextmanager
def blaming(field: str, others: Mapping[type[HiganError], str] | None = None) -> Iterator[None]:
    """The library's errors inside the block concern `field`, unless `others` names one for their class."""
    try:
        yield
    except ModelError as error:  # only shipped models are used, so the installation is at fault
        raise RefusalError(500, str(error), kind=type(error).__name__) from None
    except HiganError as error:
        field = next((name for kind, name in (others or {}).items() if isinstance(error, kind)), field)
        status = 400 if isinstance(error, UsageError) else 422
        message = _OPTION.sub(lambda m: f"{(m[1] or m[2]).replace('-', '_')}={m[3] or 'true'}", str(error))
        raise RefusalError(status, message, field, type(error).__name__, **vars(error)) from None


def check_lock(form: KeyedForm, key_field: str, has_key: bool, method: str | None = None) -> None:
    """The library's own messages offer a raw key, which the server does not take."""
    with blaming("model" if form.model else "method"):
        keyed = needs_passphrase(form.model, method)
        if not keyed and (form.passphrase or has_key):
            raise UsageError("this model takes no passphrase or key")
    with blaming(key_field if has_key else "passphrase"):
        if keyed and bool(form.passphrase) == has_key:
            raise UsageError(f"a passphrase is needed, or `{key_field}`, and not both")


async def answer_failure(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own answer would quote the form, passphrase and all.
        first = error.errors()[0]
        field = str(first["loc"][:2][-1])
        cause = "send a file (with curl, -F NAME=@FILE)" if first["type"] == "value_error" else first["msg"]
        error = RefusalError(400, f"{field}: {cause[0].lower()}{cause[1:]}", field)
    assert isinstance(error, HTTPException)
    status = 413 if error.detail.startswith("Too many files") else error.status_code
    refusal = error if isinstance(error, RefusalError) else RefusalError(status, error.detail)
    response = refusal.response()
    response.headers.update(error.headers or {})
    return response
