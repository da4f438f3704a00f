"""Each amount's total in its file beside its total in the prepared table, and what lies between."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from apportion.wording import listing

REPEATED_ROWS = "Repeated rows"
REPEATED_AMOUNTS = "Stated on several rows"
UNDATED_ROWS = "Rows without a date"
PARTIAL_PERIODS = "Partly covered periods"
PERIODS_WITH_GAPS = "Periods with a gap"
OUTSIDE_THE_RANGE = "Outside the date range"
COPIES_FOR_GROUPS = "Copies for each group"
COLUMN_LEFT_OUT = "Column left out"
_UNEXPLAINED = "Not accounted for"
_ROUNDING = 1e-9
"""Of the largest figure: what adding floats in another order can change."""


@dataclass(frozen=True)
class Total:
    file: str
    amount: str
    """The file's column."""
    column: str
    """The table's column: a channel, the amount itself, or nothing if it is left out."""
    in_file: float
    in_table: float
    differences: Mapping[str, float]
    """What each step added or took away, as measured on the rows that it touched."""

    @property
    def unexplained(self) -> float:
        parts = [self.in_file, *self.differences.values(), -self.in_table]
        rest = -math.fsum(parts)
        return rest if abs(rest) > _ROUNDING * max(1.0, *map(abs, parts)) else 0.0

    @property
    def account(self) -> dict[str, float]:
        rest = {_UNEXPLAINED: self.unexplained} if self.unexplained else {}
        return {**self.differences, **rest}

    def __str__(self) -> str:
        name = f"“{self.amount}”" + f" for “{self.column}”" * (self.column not in ("", self.amount))
        before, after = exactly(self.in_file), exactly(self.in_table)
        ends = f"{name} is {before} in the file and {after} in the table"
        steps = [f"{why.lower()} {exactly(size, '+')}" for why, size in self.account.items()]
        return f"{ends}: {listing(steps, most=len(steps))}." if steps else f"{ends}."


class Ledger:
    """The totals of one file's amounts, by the table's column, on their way through the steps."""

    def __init__(self, file: str, amounts: Mapping[str, str], in_file: "pd.Series[float]") -> None:
        self._file, self._amounts, self._in_file = file, amounts, in_file
        self._differences: dict[str, dict[str, float]] = {column: {} for column in amounts}
        self._left_out: list[Total] = []
        self.names = {column: column for column in amounts}
        """What each column is called now. A join may put the file's name before it."""

    def enter(self, reason: str, changes: "pd.Series[float]") -> None:
        """`changes` are by the columns' present names."""
        by_name = changes.to_dict()
        for column, name in self.names.items():
            if change := float(by_name.get(name, 0.0)):
                self._differences[column][reason] = change

    def lose(self, reason: str, rows: pd.DataFrame) -> None:
        self.enter(reason, -self._sums(rows))

    def leave_out(self, amounts: pd.DataFrame) -> None:
        for name, size in amounts.astype(float).sum().items():
            self._left_out.append(
                Total(self._file, str(name), "", size, 0, {COLUMN_LEFT_OUT: -size})
            )

    def totals(self, table: pd.DataFrame) -> list[Total]:
        in_file, in_table = self._in_file.to_dict(), self._sums(table).to_dict()
        kept = [
            Total(
                self._file,
                self._amounts[column],
                name,
                float(in_file.get(column, 0.0)),
                float(in_table[name]),
                self._differences[column],
            )
            for column, name in self.names.items()
        ]
        return [*kept, *self._left_out]

    def _sums(self, rows: pd.DataFrame) -> "pd.Series[float]":
        return rows[list(self.names.values())].astype(float).sum()


def by_amount(totals: Sequence[Total]) -> list[tuple[Total, list[Total]]]:
    """Each amount over all its channels, with those channels."""
    found: list[tuple[Total, list[Total]]] = []
    for (file, amount), group in groupby(totals, lambda total: (total.file, total.amount)):
        parts = list(group)
        if len(parts) == 1:
            found.append((parts[0], []))
            continue
        differences: Counter[str] = Counter()
        for part in parts:
            differences.update(part.differences)
        in_file = math.fsum(part.in_file for part in parts)
        in_table = math.fsum(part.in_table for part in parts)
        found.append((Total(file, amount, amount, in_file, in_table, dict(differences)), parts))
    return found


def totals_table(totals: Sequence[Total]) -> pd.DataFrame:
    """One row a column of the table. Each row adds up from the file's total to the table's."""
    reasons = dict.fromkeys(reason for total in totals for reason in total.account)
    return pd.DataFrame(
        {"File": total.file, "Amount": total.amount, "Column": total.column}
        | {"In the file": total.in_file}
        | {reason: total.account.get(reason, 0.0) for reason in reasons}
        | {"In the table": total.in_table}
        for total in totals
    )


def exactly(size: float, sign: str = "-") -> str:
    """To the cent, so that it can be ticked off against the export."""
    return f"{size:{sign}z,.2f}".removesuffix(".00").replace("-", "−")
