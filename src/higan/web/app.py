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

import higan
from higan.api.demo import SAMPLE_COVER, SAMPLE_SECRET
from higan.pictures import Upload
from higan.pictures.formats import SUFFIXES
from higan.web import hiding, revealing
from higan.web.answering import FILE, JSON, LINES, Answer
from higan.web.answers import About, Capacities, KeyPair, NewPassphrase, Revealed, Stego, Verdict, Weight
from higan.web.forms import CapacityForm, DetectForm, HideForm, RevealForm, SecretForm
from higan.web.gate import MAX_REQUEST_BYTES, Gate
from higan.web.problems import Problem, RefusalError, answer_failure
from higan.web.uploads import MAX_FILES, take

DESCRIPTION = f"""Multipart forms in. `hide` and `reveal` answer with a file,
or in JSON given `Accept: {JSON}`. Given `Accept: {LINES}`,
any POST answers in lines of `{{"progress": {{"label", "done", "total"}}}}`,
and last one of `{{"result": ...}}` or `{{"problem": ...}}`.

    curl --fail -F cover=@photo.jpg -F secret=@notes.txt -F 'passphrase=<passphrase.txt' \\
        -F format=jpg http://127.0.0.1:8000/api/hide -o sent.jpg
"""
PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "The form lacks something or contradicts itself.",
        403: "The Host or Origin is foreign.",
        413: "Too many bytes, files or pixels.",
        422: "An input is unreadable, the secret is past a cover's limit, or nothing is found.",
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
    """Hide a picture, a message or files in a cover, or across several."""
    covers, (files, pictures) = [*map(take, form.cover)], _take_secret(form)
    return Answer(partial(hiding.hide, form, covers, files), cover=covers, secret=pictures)


@api.post("/reveal", response_model=Revealed, responses=OR_A_FILE)
async def reveal(form: Annotated[RevealForm, File()]) -> Answer:
    """Bring back what a picture holds, or a set of pictures."""
    stegos = [*map(take, form.stego)]
    # Always an upload, since the library would take a str for a path.
    identity = None if form.identity is None else take(form.identity)
    return Answer(partial(revealing.reveal, form, stegos, identity), stego=stegos)


@api.post("/capacity", response_model=Capacities)
async def capacity(form: Annotated[CapacityForm, File()]) -> Answer:
    """Say what each method can hide in a cover."""
    cover = take(form.cover)
    return Answer(partial(hiding.capacity, form, cover), cover=[cover])


@api.post("/weigh", response_model=Weight)
async def weigh(form: Annotated[SecretForm, File()]) -> Answer:
    """Say how much of a capacity a secret takes, once it is compressed."""
    files, pictures = _take_secret(form)
    return Answer(partial(hiding.weigh, form, files), secret=pictures)


@api.post("/detect", response_model=Verdict)
async def detect(form: Annotated[DetectForm, File()]) -> Answer:
    """Score a picture for signs of hiding. "Not flagged" proves nothing."""
    picture = take(form.picture)
    return Answer(partial(revealing.detect, picture), picture=[picture])


@api.post("/passphrase", response_model=NewPassphrase)
async def passphrase() -> Answer:
    """Draw a strong passphrase."""
    return Answer(lambda: NewPassphrase(passphrase=higan.new_passphrase()))


@api.post("/keygen", response_model=KeyPair)
async def keygen() -> Answer:
    """Draw a secret key and its public key. The server keeps neither."""
    identity = higan.keygen()
    return Answer(lambda: KeyPair(recipient=identity.recipient, identity=identity.to_text()))


@api.get("/about")
async def about() -> About:
    """The limits, the pictures' suffixes, and where the samples are."""
    samples = {"cover": f"samples/{SAMPLE_COVER.name}", "secret": f"samples/{SAMPLE_SECRET.name}"}
    return About(max_bytes=MAX_REQUEST_BYTES, max_files=MAX_FILES, suffixes=[*SUFFIXES], samples=samples)


def _take_secret(form: SecretForm) -> tuple[list[Upload], list[Upload]]:
    """Its files, and those of them that may be decoded."""
    if bool(form.secret) == (form.text is not None):
        raise RefusalError(400, "one of `secret` and `text` is required, and not both", "secret")
    if form.text is not None:
        return [take(form.text)], []
    files = [take(file, with_folders=form.as_archive) for file in form.secret]
    return files, [] if form.exact or form.as_archive else files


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
