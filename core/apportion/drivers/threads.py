"""Linear algebra on one thread: more only slow down small matrices, and change their rounding."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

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
