"""First guesses at the roles in an impact analysis. Each list has the likeliest column first."""

import re
from typing import Any

import pandas as pd

from apportion.errors import InputError
from apportion.tables.columns import plain
from apportion.tables.kinds.period_names import names_time
from apportion.tables.kinds.quantities import names_a_rival
from apportion.tables.kinds.treatments import names_arms, speaks_of_treatment, treated_rows
from apportion.tables.kinds.vocabulary import (
    ACCOUNT_HOLDER,
    JOINING,
    PERIOD_WORDS,
    ROWS_LOOKED_AT,
    SALES,
    says,
    words,
)
from apportion.tables.periods.labels import read_periods

_NOT_AN_IDENTIFIER = r"^(?!.*(^|[\W_])(id|rownames|index|year)$)"

_PERIODS = "|".join((*PERIOD_WORDS, "date|period|time"))
_UNIT = f"{ACCOUNT_HOLDER}|unit|store|region|county"
_UNITS = rf"({_UNIT})(?!s)|(^|[\W_])(id|geo|market|city|state|dma|location|zip(code)?)$"
_START = rf"{JOINING}|first|start\w*|launch\w*|since|live|at"
_LIFE_EVENT = (
    r"sign(ed)?|up|signup|creat\w*|regist\w*|acqui\w*|birth\w*|churn\w*|cancel\w*|end(ed)?|left"
    r"|closed|last|order|purchase|login|seen|active"
)
_FILLERS = f"at|on|of|is|has|flag|{_UNIT}"
_NEVER = ("", "0", "0.0", "never", "inf")
_UNITS_LOOKED_AT = 1000
_NEARLY_ALL = 0.9
"""A date that opens or closes this share of the units' histories is no treatment's."""

# The columns of an instrument's table, and of a recommender's log.
_NAMES = {
    "outcome": ("outcome|^y$",),
    "treatment": ("treat|^x$",),
    "instruments": (r"instr|^z\d*$",),
    "period": ("^date$", _PERIODS),
    "product": ("^product|item|treatment.*id",),
    "recommended": ("recommend|outcome.*id",),
    "direct": ("direct|aux",),
    "referred": ("refer|click|outcome",),
    "visits": ("visit|view|treatment_val",),
}


class Unassigned:
    """The columns that have no role yet, from which each first guess is drawn."""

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
        return int(self.table[name].head(ROWS_LOOKED_AT).nunique()).bit_length()

    def repeats(self, *names: str) -> int:
        """How many of the first rows repeat an earlier one in these columns."""
        return int(self.table.head(ROWS_LOOKED_AT).duplicated(list(names)).sum())


def periods(columns: Unassigned) -> list[str]:
    """A sign-up date looks like the period, but it does not tell a unit's rows apart."""
    unit = units(columns)[:1]
    dates = [name for name in _dates(columns) if name not in unit]
    return sorted(
        dates,
        key=lambda name: (columns.table[name].dtype.kind == "f", columns.repeats(*unit, name)),
    )


def units(columns: Unassigned) -> list[str]:
    dates = _dates(columns)
    names = columns.free(_UNITS, "iO") or [n for n in columns.free(kinds="O") if n not in dates]
    return sorted(filter(columns.repeats, names), key=columns.repeats)


def metrics(columns: Unassigned) -> list[str]:
    """One's own sales, and then the first of those that vary most."""
    return sorted(
        columns.measures(),
        key=lambda name: (not says(name, SALES) or names_a_rival(name), -columns.variety(name)),
    )


def starts(
    columns: Unassigned, unit: str | None, period: str | None, *, may_end: bool = False
) -> list[str]:
    """Columns that date a treatment, or switch to yes with it. Those that spare some come first.

    With `may_end`, a column may also switch back once, if it spares some units altogether.
    """
    if not unit or not period:
        return []
    table = columns.table
    rows = table[table[unit].isin(table[unit].dropna().unique()[:_UNITS_LOOKED_AT])]
    rows = rows.reset_index(drop=True)
    when = _moments(rows[period])
    rows = rows.loc[when.sort_values().index]
    begun = {
        name: _begun(rows[name], rows[unit], when[rows.index], may_end=may_end)
        for name in columns.free()
        if not _is_life_event(name)
    }
    found = {name: each for name, each in begun.items() if each is not None}
    return sorted(found, key=lambda n: (found[n].notna().all(), not says(n, _START)))


def marks(columns: Unassigned) -> list[str]:
    """Columns such as “Pilot”, that say which units were treated."""
    named = (name for name in columns.free() if speaks_of_treatment(columns.table[name]))
    return [name for name in named if treated_rows(columns.table[name]) is not None]


def _dates(columns: Unassigned) -> list[str]:
    return [*columns.free(_PERIODS), *filter(names_time, columns.free()), *columns.free(kinds="M")]


def _is_life_event(name: str) -> bool:
    """“Signup date” is one. “Signup bonus” and “Churn prevention” say more, and are not."""
    rest = [word for word in words(name) if not (names_time(word) or says(word, _FILLERS))]
    return bool(rest) and all(says(word, _LIFE_EVENT) for word in rest)


def _begun(
    column: "pd.Series[Any]", unit: "pd.Series[Any]", when: "pd.Series[Any]", *, may_end: bool
) -> "pd.Series[Any] | None":
    """Each unit's start, if the column gives starts that fall within the units' own periods."""
    own = when.groupby(unit)
    if (flags := treated_rows(column)) is not None:
        yes = pd.Series(flags == 1, column.index)
        ended = (yes.groupby(unit).cummax() & (flags == 0)).groupby(unit).cummax()
        start = when.where(yes).groupby(unit).min()
        if ended.any() and not (may_end and start.hasnans and not (ended & yes).any()):
            return None
    elif column.groupby(unit).nunique().max() == 1:
        given = column.groupby(unit).first()
        start = _moments(given.mask(given.map(plain).isin(_NEVER)))
        is_dated = start.dtype.kind == "M"
        # A plain number with a value for every unit, such as a tier, is seldom a period.
        if is_dated != (when.dtype.kind == "M") or not (
            is_dated or start.hasnans or says(str(column.name), _START)
        ):
            return None
    else:
        return None
    # Joining comes with or before the first row, and leaving with or after the last.
    last = own.max()
    joining, leaving = start <= own.min(), (start > last) | ((start == last) & (last < when.max()))
    return start if (joining | leaving).sum() < _NEARLY_ALL * start.count() else None


def _moments(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Dates or numbers, for comparing; blanks where they are neither."""
    try:
        return read_periods(values, fractions=True).values
    except InputError:
        return pd.Series(float("nan"), values.index)


def arms(columns: Unassigned) -> list[str]:
    return list(filter(names_arms, columns.free()))


def named_like(columns: Unassigned, role: str) -> list[str]:
    return next(filter(None, map(columns.free, _NAMES[role])), [])
