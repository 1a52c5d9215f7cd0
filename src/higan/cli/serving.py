"""The command that starts the web page."""

from typing import Annotated

from typer import Option

from higan.cli.terminal import needing_extra


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Serve a page and an HTTP API on this machine."""
    with needing_extra("web"):
        from higan import web

    web.serve(port, open_browser=browser)
