"""Whole pieces of work share the cores, and the linear algebra within each has one thread.

More threads there only slow down small matrices, and change their rounding.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import islice
from threading import Lock
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

_WORKERS = min(os.cpu_count() or 1, 4)  # More would mostly wait for the interpreter.
_is_shared = ContextVar("is_shared", default=False)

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
    """The results in order. Threads pay only where the work is on large arrays.

    Each thread holds on to the memory that it has used, so there are no more than cores: the
    caller takes a share, and work that is already shared starts no others.
    """
    if not in_parallel or _is_shared.get() or _WORKERS == 1:
        yield from map(work, items)
        return
    waiting = iter(items)
    with ThreadPoolExecutor(_WORKERS - 1) as pool:
        while batch := list(islice(waiting, _WORKERS)):
            others = [pool.submit(_shared, work, item) for item in batch[1:]]
            yield _shared(work, batch[0])
            yield from (future.result() for future in others)


def meanwhile(work: Callable[[], R], *, in_parallel: bool) -> Callable[[], R]:
    """What waits for the result of the work, which may start now."""
    if not in_parallel:
        return work
    pool = ThreadPoolExecutor(1)
    future = pool.submit(_shared, work)
    pool.shutdown(wait=False)
    return future.result


def _shared(work: Callable[..., R], *given: object) -> R:
    token = _is_shared.set(True)
    try:
        return work(*given)
    finally:
        _is_shared.reset(token)
