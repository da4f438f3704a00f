"""Whole pieces of work share the cores, and the linear algebra within each has one thread.

More threads there only slow down small matrices, and change their rounding.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 4  # With more, the threads mostly wait for the interpreter.

_lock = Lock()
_limits = ExitStack()
_users = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so it lasts until the last of several visitors is done."""
    global _users
    with _lock:
        _users += 1
        _limits.enter_context(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


def each_of(work: Callable[[T], R], items: Iterable[T], *, in_parallel: bool) -> Iterator[R]:
    """The results in order. Threads pay only where the work is on large arrays."""
    if not in_parallel:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS)) as pool:
        yield from pool.map(work, items)


def meanwhile(work: Callable[[], R], *, in_parallel: bool) -> Callable[[], R]:
    """What waits for the result of the work, which may start now."""
    if not in_parallel:
        return work
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future.result
