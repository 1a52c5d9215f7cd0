"""Telling whoever listens how far long work has come."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]  # label, parts done, parts in all

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda label, done, total: None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send the progress of the work inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(label: str, done: int, total: int) -> None:
    _listener.get()(label, done, total)


def track(label: str, items: Sequence[Item]) -> Iterator[Item]:
    """Iterate, and report each item when the loop is done with it."""
    for done, item in enumerate(items):
        report(label, done, len(items))
        yield item
    report(label, len(items), len(items))
