"""Failures as the API reports them: a status, one line, and the form field concerned."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from higan.errors import HiganError, ModelError, UsageError


class Problem(BaseModel):
    error: str = Field(description="The cause, in one line.")
    kind: str | None = Field(description="The library's exception, such as `WrongPassphraseError`.")
    field: str | None = Field(description="The form field concerned.")


class RefusalError(HTTPException):
    def __init__(self, status: int, error: str, field: str | None = None, kind: str | None = None) -> None:
        super().__init__(status, error)
        self.problem = Problem(error=error, kind=kind, field=field)

    def response(self) -> Response:
        headers = {"Retry-After": "2"} if self.status_code == 503 else None
        return Response(self.problem.model_dump_json(), self.status_code, headers, "application/json")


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
        raise RefusalError(status, str(error), field, type(error).__name__) from None


async def answer_failure(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own answer would quote the form, passphrase and all.
        first = error.errors()[0]
        field = str(first["loc"][-1])
        cause = "send a file (with curl, -F NAME=@FILE)" if first["type"] == "value_error" else first["msg"]
        error = RefusalError(400, f"{field}: {cause[0].lower()}{cause[1:]}", field)
    assert isinstance(error, HTTPException)
    refusal = error if isinstance(error, RefusalError) else RefusalError(error.status_code, error.detail)
    response = refusal.response()
    response.headers.update(error.headers or {})
    return response
