"""The `apportion` command. It imports nothing heavy until a subcommand runs."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from apportion import commands
from apportion.commands._loading import preload
from apportion.commands._options import with_option
from apportion.commands._paths import check_outputs
from apportion.commands.dashboard import open_dashboard
from apportion.errors import InputError

REFUSED = 2
# What a shell reports of a program that SIGINT or SIGPIPE ended: 128 and the signal's number.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # Spares a last, slow collection of everything that was imported.
    try:
        try:
            return _run(_parser().parse_args(arguments))
        finally:
            print(end="", flush=True)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten_output()
        return PIPE_CLOSED
    except OSError as error:
        _drop_unwritten_output()
        print(f"apportion: The output is not complete. {error}.", file=sys.stderr)
        return REFUSED


def _run(args: argparse.Namespace) -> int:
    try:
        check_outputs(args)
        preload(*args.modules)
        args.run(args)
    except InputError as error:
        print(f"apportion: {with_option(str(error), error.setting, args)}", file=sys.stderr)
        return REFUSED
    return 0


def _drop_unwritten_output() -> None:
    """Python would try to write it once more as it exits, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _print_version(args: argparse.Namespace) -> None:
    from importlib.metadata import version

    print("apportion", version("apportion"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="apportion",
        description="What caused this result, and how much of it? Alone, opens the dashboard.",
    )
    parser.add_argument(
        "--version", dest="run", action="store_const", const=_print_version, help="print it"
    )
    parser.set_defaults(run=open_dashboard, streamlit_options=[])
    parser.set_defaults(parser=parser, modules=(), options_for={}, updates={})
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            import_module(f"{commands.__name__}.{module.name}").register(subcommands)
    for subcommand in subcommands.choices.values():
        subcommand.set_defaults(parser=subcommand)
    return parser
