"""The `apportion` command. It imports nothing heavy until a subcommand runs."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from apportion import commands
from apportion.commands._loading import preload
from apportion.commands.dashboard import open_dashboard
from apportion.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    atexit.register(gc.freeze)  # Spares a last, slow collection of everything that was imported.
    args = _parser().parse_args(arguments)
    preload(*args.modules)
    try:
        args.run(args)
    except InputError as error:
        print(f"apportion: {error}", file=sys.stderr)
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="apportion",
        description="What caused this result, and how much of it? Alone, opens the dashboard.",
    )
    parser.set_defaults(run=open_dashboard, streamlit_options=[], modules=())
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            import_module(f"{commands.__name__}.{module.name}").register(subcommands)
    return parser
