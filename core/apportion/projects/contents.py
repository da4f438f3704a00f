"""What a project holds that is saved."""

from dataclasses import dataclass, field
from typing import Any

from pandas import DataFrame

from apportion.projects.datasets import Dataset
from apportion.projects.fitted import Fitted
from apportion.projects.records import Record

UNTITLED = "Untitled"


@dataclass(eq=False)
class Contents:
    name: str = UNTITLED
    datasets: dict[str, Dataset] = field(default_factory=dict)
    """By the key of the analysis that reads them."""
    choices: dict[str, dict[str, Any]] = field(default_factory=dict)
    """As JSON: under an analysis's key its settings, which may be unfinished; else a page's."""
    weights: dict[str, DataFrame] = field(default_factory=dict)
    """What was trained and is too slow to train again. Replace a frame; never change one."""
    records: dict[str, Record] = field(default_factory=dict)
    """The last result of each analysis, as it is saved."""
    about: dict[str, str] = field(default_factory=dict)
    """For a group of choices, the key of the data that they are about."""
    fitted: dict[str, Fitted] = field(default_factory=dict, repr=False)
    """By the key of each analysis that has data of its own."""
