"""A page and an HTTP API over the library, for this machine alone (docs/web.md)."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from higan.errors import UsageError
from higan.web.app import create_app

LOOPBACK = "127.0.0.1"


def serve(port: int, *, open_browser: bool) -> None:
    """Run until interrupted. Port 0 takes any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise UsageError(f"cannot listen on port {port}: {cause}; choose another with --port") from None
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    # No access log: a careless client may put a passphrase in an address.
    config = uvicorn.Config(create_app(), access_log=False, log_level="error", ws="none")
    with listener, suppress(KeyboardInterrupt):
        print(f"higan is at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        if open_browser:  # in a thread, since opening may not return until the browser closes
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])
