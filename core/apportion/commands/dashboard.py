"""`apportion` and `apportion dashboard`."""

import argparse
import os
from pathlib import Path

from apportion.commands import Subcommands

_COLOURS = (
    "primaryColor",
    "backgroundColor",
    "secondaryBackgroundColor",
    "textColor",
    "borderColor",
)


def register(subcommands: Subcommands) -> None:
    # With no option prefix of its own, this parser hands Streamlit's options on untouched.
    parser = subcommands.add_parser(
        "dashboard",
        help="open the dashboard with Streamlit's options, such as --server.port 8600",
        prefix_chars="\0",
        add_help=False,
    )
    parser.add_argument("streamlit_options", nargs="*")
    parser.set_defaults(run=open_dashboard)


def open_dashboard(args: argparse.Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    package = Path(__file__).parents[1]
    installed, checkout = package / "_app" / "app.py", package.parents[1] / "app.py"
    script = installed if installed.exists() else checkout
    _use_as_defaults(script.parent / ".streamlit" / "config.toml")
    streamlit(["run", str(script), *args.streamlit_options], prog_name="streamlit")


def _use_as_defaults(ours: Path) -> None:
    """Streamlit lets the file beside a script overrule the operator's, and has no switch for it."""
    from streamlit import config

    find = config.get_config_files

    def ours_first(file_name: str) -> list[str]:
        if file_name != ours.name:
            return find(file_name)
        theirs = [f for f in find(file_name) if os.path.realpath(f) != os.path.realpath(ours)]
        return [str(ours), *theirs]

    def give_way_to_their_theme() -> None:
        """Our [theme.light] and [theme.dark] would hide the colours of their plain [theme]."""
        if any(config.get_option(f"theme.{name}") for name in ("base", *_COLOURS)):
            for key in (f"theme.{mode}.{name}" for mode in ("light", "dark") for name in _COLOURS):
                if config.get_where_defined(key) == str(ours):
                    config.set_option(key, None)

    config.get_config_files = ours_first
    config.on_config_parsed(give_way_to_their_theme, force_connect=True)
