"""Running a job off the event loop, and answering with a file, JSON, or lines of progress."""

import json
import re
from collections.abc import Callable
from contextlib import nullcontext
from urllib.parse import quote

import anyio
from anyio import from_thread, to_thread
from fastapi import Response
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from higan.pictures import Upload
from higan.web.answers import Download
from higan.web.problems import RefusalError
from higan.web.uploads import count_pixels
from higan.work import Listener, reporting_to

FILE, JSON, LINES = "application/octet-stream", "application/json", "application/x-ndjson"

# A job already uses every core. The second worker lets small jobs pass a large one.
_workers = anyio.CapacityLimiter(2)
_one_large_job = anyio.Lock()
LARGE_PIXELS = 4_000_000
MAX_HEADER_NOTICES = 10  # clients refuse a long header


class Answer(Response):
    """Does the work as it is sent, and drops it if the client goes away."""

    def __init__(self, job: Callable[[], BaseModel], **pictures: list[Upload]) -> None:
        """`pictures` are the uploads that the job may decode, by form field."""
        super().__init__()
        self.job, self.pictures = job, pictures

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        accepted = Headers(scope=scope).get("accept", "")
        async with anyio.create_task_group() as tasks:

            async def stop_on_disconnect() -> None:
                while (await receive())["type"] != "http.disconnect":
                    pass
                tasks.cancel_scope.cancel()

            tasks.start_soon(stop_on_disconnect)
            if LINES in accepted:
                await self._stream(send)
            else:
                await (await self._response(as_json=JSON in accepted))(scope, receive, send)
            tasks.cancel_scope.cancel()

    async def _response(self, *, as_json: bool) -> Response:
        try:
            result = await self._run(lambda label, done, total: None)
        except RefusalError as refusal:
            return refusal.response()
        if isinstance(result, Download) and not as_json:
            return _attachment(result)
        return Response(await to_thread.run_sync(result.model_dump_json), media_type=JSON)

    async def _stream(self, send: Send) -> None:
        async def send_line(key: str, text: str) -> None:
            body = f'{{"{key}":{text}}}\n'.encode()
            await send({"type": "http.response.body", "body": body, "more_body": key == "progress"})

        def tell(label: str, done: int, total: int) -> None:
            from_thread.run(send_line, "progress", json.dumps({"label": label, "done": done, "total": total}))

        headers = [(b"content-type", LINES.encode())]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        try:
            result = await self._run(tell)
        except RefusalError as refusal:
            return await send_line("problem", refusal.text())
        await send_line("result", await to_thread.run_sync(result.model_dump_json))

    async def _run(self, listener: Listener) -> BaseModel:
        def listen(label: str, done: int, total: int) -> None:
            from_thread.check_cancelled()
            listener(label, done, total)

        def work() -> BaseModel:
            with reporting_to(listen):
                return self.job()

        pixels = await to_thread.run_sync(count_pixels, self.pictures)
        async with _one_large_job if pixels > LARGE_PIXELS else nullcontext():
            return await to_thread.run_sync(work, limiter=_workers)


def _attachment(download: Download) -> Response:
    """Never under its own media type: a secret page or SVG would run with this server's origin."""
    plain_name = re.sub(r"[^\w .-]", "_", download.name, flags=re.ASCII)
    disposition = f"attachment; filename=\"{plain_name}\"; filename*=UTF-8''{quote(download.name, safe='')}"
    # Twice encoded, since Pydantic makes infinity null and a header must be ASCII.
    brief = download.model_copy(update={"notices": download.notices[:MAX_HEADER_NOTICES]})
    facts = json.dumps(json.loads(brief.model_dump_json(exclude={"data", "previews", "text", "files"})))
    return Response(download.data, 200, {"Content-Disposition": disposition, "Higan-Facts": facts}, FILE)
