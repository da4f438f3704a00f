"""The `apportion` command. It imports nothing heavy until a subcommand runs."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

import apportion
from apportion import commands
from apportion.commands._endings import REFUSED, exit_status, heeding_ctrl_c
from apportion.commands._loading import preload
from apportion.commands._options import with_option
from apportion.commands._paths import check_outputs
from apportion.commands._report import check_template
from apportion.commands.dashboard import open_dashboard
from apportion.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # Spares a last, slow collection of everything that was imported.
    return exit_status(lambda: _run(_parser().parse_args(arguments)))


def _run(args: argparse.Namespace) -> int:
    try:
        with heeding_ctrl_c():
            check_outputs(args)
            check_template(args)
            preload(*args.modules)
            args.run(args)
    except InputError as error:
        print(f"apportion: {with_option(str(error), error.setting, args)}", file=sys.stderr)
        return REFUSED
    return 0


def _print_version(args: argparse.Namespace) -> None:
    print("apportion", apportion.__version__)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="apportion",
        description="What caused this result, and how much of it? Alone, opens the dashboard.",
    )
    parser.add_argument(
        "--version", dest="run", action="store_const", const=_print_version, help="print it"
    )
    parser.set_defaults(run=open_dashboard, streamlit_options=[])
    parser.set_defaults(parser=parser, modules=(), options_for={}, updates={}, template=None)
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            import_module(f"{commands.__name__}.{module.name}").register(subcommands)
    for subcommand in subcommands.choices.values():
        subcommand.set_defaults(parser=subcommand)
    return parser
