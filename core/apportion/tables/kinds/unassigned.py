"""The columns that have no role yet, from which each first guess is drawn."""

import re

import pandas as pd

_ROWS_LOOKED_AT = 20_000
_NOT_AN_IDENTIFIER = r"^(?!.*(^|[\W_])(id|rownames|index|year)$)"


class Unassigned:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.names = list(map(str, table.columns))
        self.taken: list[str] = []

    def free(self, pattern: str = "", kinds: str = "") -> list[str]:
        """Columns with no role yet, whose name holds the pattern and whose type is of a kind."""
        return [
            name
            for name in self.names
            if name not in self.taken
            and re.search(pattern, name, re.IGNORECASE)
            and (not kinds or self.table[name].dtype.kind in kinds)
        ]

    def measures(self) -> list[str]:
        """Free columns of numbers that do not look like identifiers."""
        return self.free(_NOT_AN_IDENTIFIER, "biuf")

    def variety(self, name: str) -> int:
        """The order of magnitude, in bits, of the number of different values in the first rows."""
        return int(self.table[name].head(_ROWS_LOOKED_AT).nunique()).bit_length()

    def repeats(self, *names: str) -> int:
        """How many of the first rows repeat an earlier one in these columns."""
        return int(self.table.head(_ROWS_LOOKED_AT).duplicated(list(names)).sum())
