"""How a command ends when something outside it gets in the way: in one line, or in silence."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

REFUSED = 2
# What a shell reports of a program that SIGINT or SIGPIPE ended: 128 and the signal's number.
INTERRUPTED, PIPE_CLOSED = 130, 141


def exit_status(run: Callable[[], int]) -> int:
    try:
        try:
            return run()
        finally:
            print(end="", flush=True)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten_output()
        return PIPE_CLOSED
    except OSError as error:
        cause = ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
        with suppress(OSError):  # Standard error may be on the same full disk.
            print(f"apportion: The output is not complete: {cause}.", file=sys.stderr)
        _drop_unwritten_output()
        return REFUSED


@contextmanager
def heeding_ctrl_c() -> Iterator[None]:
    """DuckDB answers Ctrl-C with an error of its own, which keeps no trace of the cause."""
    pressed = threading.Event()

    def note(*_: object) -> None:
        pressed.set()
        raise KeyboardInterrupt

    # Only the main thread hears signals, and a background job is meant to ignore this one.
    heard = threading.current_thread() is threading.main_thread()
    if not heard or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed.is_set():
            raise KeyboardInterrupt


def _drop_unwritten_output() -> None:
    """Python would try to write it once more as it exits, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
