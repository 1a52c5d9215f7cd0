"""Checks before a body is read: who sent it, how large it is, and whether there is room."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from higan.web.problems import RefusalError

MAX_REQUEST_BYTES = 256 * 2**20  # a lossless stego of the largest picture
MAX_HELD_BYTES = 2 * MAX_REQUEST_BYTES
MAX_HELD_REQUESTS = 8  # arriving, waiting, at work or being answered

# Any port, so that a tunnel works. Any other name could be a site that points its DNS at this machine.
LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
RESPONSE_HEADERS = {
    "Cache-Control": "no-store",  # a browser's cache is on disk
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.held: list[int] = []  # the bytes of each request that is inside

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            _check_sender(headers)
            size = self._admit(headers) if scope["method"] == "POST" else None
        except RefusalError as refusal:
            return await refusal.response()(scope, receive, send_marked)
        try:
            await self.app(scope, _counted(receive), send_marked)
        finally:
            if size is not None:
                self.held.remove(size)

    def _admit(self, headers: Headers) -> int:
        chunked = "transfer-encoding" in headers
        size = MAX_REQUEST_BYTES if chunked else int(headers.get("content-length", 0))
        _check_size(size)
        if len(self.held) >= MAX_HELD_REQUESTS or sum(self.held) + size > MAX_HELD_BYTES:
            raise RefusalError(503, "higan is busy with other requests; try again in a moment")
        self.held.append(size)
        return size


def _check_sender(headers: Headers) -> None:
    host = headers.get("host", "")
    if not LOCAL_HOST.fullmatch(host):
        raise RefusalError(403, "this server answers only as 127.0.0.1 or localhost")
    if headers.get("origin") not in (None, f"http://{host}"):
        raise RefusalError(403, "this server answers only its own page")


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        limit = MAX_REQUEST_BYTES >> 20
        raise RefusalError(413, f"the upload is over the limit of {limit} MiB")


def _counted(receive: Receive) -> Receive:
    """A chunked body states no length, so it is cut off when it passes the limit."""
    size = 0

    async def receive_counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return receive_counted
