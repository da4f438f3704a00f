"""The files that a subcommand reads and writes, checked before it does any work.

An argument with `type=Path` is read. One with `type=OutputPath` is written.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path

from apportion.commands._options import option_for
from apportion.errors import InputError
from apportion.writing import check_writable, write_atomically


class OutputPath(str):
    """The name of a file that the command will write."""


def check_outputs(args: argparse.Namespace) -> None:
    """Refuse an output that cannot be written, or that would harm an input or another output.

    A command's `updates` maps an output to the one input that it is meant to replace.
    """
    inputs, outputs = [], []
    for dest, given in vars(args).items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, OutputPath) and value:
                outputs.append((dest, Path(value)))
            elif isinstance(value, Path):
                inputs.append((dest, value))
    for dest, output in outputs:
        with naming_failure_to_write(output):
            check_writable(output)
            if _takes_standard_output(output):
                raise InputError(f"{output} also takes what the command prints.", setting=dest)
            for read_as, read in inputs:
                if harm := _harm(output, read, may_replace=args.updates.get(dest) == read_as):
                    raise InputError(f"{output} {harm}. Choose another name.", setting=dest)
    for (first, one), (second, other) in combinations(outputs, 2):
        if _same(one, other) and not one.is_char_device():
            options = f"{option_for(first, args)} and {option_for(second, args)}"
            raise InputError(f"{options} would both write {other}. Give each its own name.")


def save_file(path: str | Path, content: bytes) -> None:
    """Write the file of an option with `type=OutputPath`, which was checked before any work."""
    with naming_failure_to_write(path):
        write_atomically(Path(path), content)


@contextmanager
def naming_failure_to_write(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _harm(output: Path, read: Path, *, may_replace: bool) -> str:
    if not read.is_dir():
        return "is the file being read" if _same(output, read) and not may_replace else ""
    above = (*_real(output).parents, _real(output.parent))
    inside = any(_same(folder, read) for folder in above)
    linked = output.exists() and any(_same(output, member) for member in read.rglob("*"))
    return f"is in the folder being read, {read}" if inside or linked else ""


def _takes_standard_output(output: Path) -> bool:
    with suppress(OSError):  # Standard output need not be a file at all.
        return output.is_file() and os.path.samestat(output.stat(), os.fstat(sys.stdout.fileno()))
    return False


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    # The disks of macOS and Windows take "Plan.csv" and "plan.csv" for one name.
    is_new = not (one.exists() or other.exists())
    return is_new and str(_real(one)).casefold() == str(_real(other)).casefold()


def _real(path: Path) -> Path:
    """Unlike `Path.resolve` before Python 3.13, this does not fail on a loop of links."""
    return Path(os.path.realpath(path))
