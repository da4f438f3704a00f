"""`apportion` and `apportion dashboard`."""

import argparse
from pathlib import Path

from apportion.commands import Subcommands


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
    streamlit(["run", str(script), *args.streamlit_options], prog_name="streamlit")
