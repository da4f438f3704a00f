"""One module a subcommand, each with a `register` function.

They import the engine inside their handlers, so that `apportion --help` answers at once.
"""

import argparse
from typing import TypeAlias

Subcommands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
