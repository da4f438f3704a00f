"""A cached property that never makes one visitor wait for another."""

import functools
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A type checker takes only the original for a property.
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):  # noqa: N801
        """Without Python 3.11's lock, which all the objects of a class would share.

        Two threads may then both work out a value, as they may from Python 3.12 on.
        """

        def __init__(self, func):
            super().__init__(func)
            self.lock = nullcontext()
