"""Long work: spreading it over the cores, and telling whoever listens how far it has come."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Listener = Callable[[str, int, int], None]  # label, parts done, parts in all

# Each thread holds a tile's worth of memory, so very wide machines are not filled.
THREADS = min(os.cpu_count() or 1, 8)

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


def in_parallel(label: str, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map on all cores, in order. NumPy, Pillow and ONNX Runtime release the interpreter lock."""
    pool = ThreadPoolExecutor(THREADS)
    try:
        return [future.result() for future in track(label, [pool.submit(task, item) for item in items])]
    finally:
        pool.shutdown(cancel_futures=True)
