"""What a simulator hands over."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from apportion.arrays import Floats


@dataclass(frozen=True, eq=False)
class Simulation:
    table: pd.DataFrame
    choices: Mapping[str, Any]
    """The analysis's settings for this table, as JSON."""
    truth: Mapping[tuple[str, str], float]
    """True values, by the item and measure of the result's table."""
    expected: Callable[[pd.DataFrame], Floats] | None = None
    """For drivers: the true target in each row of a table like this one, with other spends."""


@dataclass(frozen=True)
class Sample:
    """A simulation that the dashboard offers as a demo."""

    key: str
    title: str
    story: str
    analysis: str
    page: str
    """Where its finished results are shown."""
    simulate: Callable[[], Simulation]
