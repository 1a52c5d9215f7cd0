"""Spreading work over the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from higan.work.progress import Item, track

Result = TypeVar("Result")

# Each thread holds a tile's worth of memory, so very wide machines are not filled.
THREADS = min(os.cpu_count() or 1, 8)


def in_parallel(
    label: str, task: Callable[[Item], Result], items: Sequence[Item], threads: int = 0
) -> list[Result]:
    """Map on all cores, or on at most `threads`, in order."""
    return list(in_order(label, task, items, threads))


def in_order(
    label: str, task: Callable[[Item], Result], items: Sequence[Item], threads: int = 0
) -> Iterator[Result]:
    """As `in_parallel`, for a caller who may stop early. Tasks that have not begun by then never do."""
    pool = ThreadPoolExecutor(min(threads or THREADS, THREADS))
    try:
        for future in track(label, [pool.submit(task, item) for item in items]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def both(label: str, first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    results: list[Any] = in_parallel(label, lambda task: task(), [first, second])
    return results[0], results[1]


@contextmanager
def meanwhile(check: Callable[[], None], after: Future[Any]) -> Iterator[None]:
    """Run `check` beside the block, once `after` is done. Its error comes before the block's."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(wait, [after])
        checked = pool.submit(check)
        try:
            yield
        finally:
            checked.result()
