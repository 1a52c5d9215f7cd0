"""The routes."""

import mimetypes
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, File
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from higan.api.demo import SAMPLE_COVER
from higan.web import jobs
from higan.web.answering import FILE, JSON, LINES, Answer
from higan.web.gate import Gate
from higan.web.problems import Problem, answer_failure
from higan.web.schemas import (
    Capacities,
    CapacityForm,
    DetectForm,
    HideForm,
    Revealed,
    RevealForm,
    Stego,
    Verdict,
)
from higan.web.uploads import take

DESCRIPTION = f"""Multipart forms in. `hide` and `reveal` answer with a file,
or in JSON given `Accept: {JSON}`. Given `Accept: {LINES}`,
any call answers in lines of `{{"progress": {{"label", "done", "total"}}}}`,
and last one of `{{"result": ...}}` or `{{"problem": ...}}`.

    curl --fail -F cover=@cover.png -F secret=@secret.png -F 'passphrase=<passphrase.txt' \\
        http://127.0.0.1:8000/api/hide -o stego.png
"""
PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "The form lacks something or contradicts itself.",
        403: "The Host or Origin is foreign.",
        413: "Too many bytes or pixels.",
        422: "An input is unreadable or too small, or holds nothing for this passphrase.",
        503: "Busy; try again.",
    }.items()
}
OR_A_FILE: dict[int | str, dict[str, Any]] = {
    200: {
        "content": {FILE: {"schema": {"type": "string", "contentMediaType": FILE}}},
        "headers": {
            "Higan-Facts": {"description": "With a file: the rest of the JSON.", "schema": {"type": "string"}}
        },
    }
}

api = APIRouter(prefix="/api", responses=PROBLEMS, generate_unique_id_function=lambda route: route.name)


@api.post("/hide", response_model=Stego, responses=OR_A_FILE)
async def hide(form: Annotated[HideForm, File()]) -> Answer:
    """Hide a picture or a file in a cover picture."""
    cover, secret = take(form.cover), take(form.secret)
    pictures = {"cover": cover} if form.exact else {"cover": cover, "secret": secret}
    return Answer(partial(jobs.hide, form, cover, secret), **pictures)


@api.post("/reveal", response_model=Revealed, responses=OR_A_FILE)
async def reveal(form: Annotated[RevealForm, File()]) -> Answer:
    """Bring back what a picture holds."""
    stego = take(form.stego)
    return Answer(partial(jobs.reveal, form, stego), stego=stego)


@api.post("/capacity", response_model=Capacities)
async def capacity(form: Annotated[CapacityForm, File()]) -> Answer:
    """Say what each method can hide in a cover."""
    cover = take(form.cover)
    return Answer(partial(jobs.capacity, cover), cover=cover)


@api.post("/detect", response_model=Verdict)
async def detect(form: Annotated[DetectForm, File()]) -> Answer:
    """Score a picture for signs of hiding. "Not flagged" proves nothing."""
    picture = take(form.picture)
    return Answer(partial(jobs.detect, picture), picture=picture)


def create_app() -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says text/plain
    app = FastAPI(
        title="higan",
        version=version("higan"),
        description=DESCRIPTION,
        docs_url=None,  # these two pages load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Gate)
    app.add_exception_handler(HTTPException, answer_failure)
    app.add_exception_handler(RequestValidationError, answer_failure)
    app.include_router(api)
    app.mount("/samples", StaticFiles(directory=SAMPLE_COVER.parent))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
