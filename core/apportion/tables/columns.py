"""Finding the column that a user means."""

import pandas as pd

from apportion.errors import InputError
from apportion.wording import listing


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column called `name`, give or take stray spaces and letter case."""
    if name in table.columns:
        return name
    matches = [column for column in table.columns if _plain(column) == _plain(name)]
    if len(matches) != 1:
        known = listing(map(str, table.columns), most=30)
        raise InputError(f"There is no column “{name}”. The columns are {known}.")
    return matches[0]


def _plain(name: object) -> str:
    return " ".join(str(name).split()).casefold()
