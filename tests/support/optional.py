"""Libraries that some computers cannot have."""

import os
from importlib.util import find_spec

import pytest


def require_jax():
    if not find_spec("jax"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs JAX")
