"""What a simulator hands over."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False)
class Simulation:
    table: pd.DataFrame
    choices: Mapping[str, Any]
    """The analysis's settings for this table, as JSON."""
    truth: Mapping[tuple[str, str], float]
    """True values, by the item and measure of the result's table."""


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
