"""Importing a command's engine as quickly as can be."""

import gc
import sys
from importlib import import_module


def preload(*modules: str) -> None:
    """Imports leave no garbage, yet searching them for it takes a tenth of a typical run."""
    if missing := [module for module in modules if module not in sys.modules]:
        gc.disable()
        try:
            for module in missing:
                import_module(module)
            gc.freeze()
        finally:
            gc.enable()
