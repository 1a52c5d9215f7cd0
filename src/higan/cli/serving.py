"""The command that starts the web page."""

from click import IntRange, command, option

from higan.cli.terminal import needing_extra


@command
@option("--port", type=IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one.")
@option("--browser/--no-browser", default=True, help="Open the page in a browser, or only print its address.")
def serve(port: int, browser: bool) -> None:
    """Serve a page and an HTTP API on this machine."""
    with needing_extra("web"):
        from higan import web

    web.serve(port, open_browser=browser)
