"""What becomes of the rows in which a column is blank."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from apportion.drivers.settings import Blanks, DriverSettings
from apportion.errors import InputError
from apportion.results import Check, Guess
from apportion.tables.kinds.quantities import adds_up
from apportion.wording import count, listing

MEANINGS: dict[Blanks, str] = {
    "unknown": "Unknown: leave those rows out",
    "zero-before-start": "Zero before its first value",
    "zero": "Zero, wherever it is blank",
}
_STRAY = 0.02
"""Up to this share of blanks, their meaning hardly changes the answer."""


def with_zeros(typed: pd.DataFrame, settings: DriverSettings) -> tuple[pd.DataFrame, list[Check]]:
    """The table with the zeros that the user asked for, and a check that counts them."""
    if settings.date is None and "zero-before-start" in settings.blanks.values():
        raise InputError("A column has a start only where there are dates.", setting="date")
    zeros = {
        name: typed[name].isna() if meaning == "zero" else _before_start(typed, name, settings)
        for name, meaning in settings.blanks.items()
        if meaning != "unknown" and name in typed and typed[name].dtype.kind == "f"
    }
    if not (filled := _tally(pd.DataFrame(zeros))):
        return typed, []
    check = Check("Blanks as zeros", "pass", f"As you chose, blanks count as 0 in {filled}.")
    return typed.assign(**{name: typed[name].mask(rows, 0) for name, rows in zeros.items()}), [
        check
    ]


def blank_checks(gaps: pd.DataFrame) -> Iterator[Check]:
    if lost := int(gaps.any(axis=1).sum()):
        seen = f"{lost:,} of {len(gaps):,} rows are left out for blanks in {_tally(gaps)}."
        advice = "Where a blank means no spend, count it as zero."
        yield Check("Blanks", "review", seen, advice, setting="blanks")


def blank_guesses(typed: pd.DataFrame, settings: DriverSettings) -> Iterator[Guess]:
    """An amount's blanks are taken as unknown, though they often mean that nothing was spent."""
    observed = typed[settings.target].notna()
    for name in settings.drivers:
        blanks = int((typed[name].isna() & observed).sum())
        is_open = name not in settings.blanks and blanks > _STRAY * observed.sum()
        if is_open and typed[name].dtype.kind == "f" and adds_up(typed[name]):
            sentence = f"{_described(typed, name, settings)}. Those rows are left out."
            yield Guess(sentence, ("blanks", name), "unknown", meanings_for(settings.date))


def meanings_for(date: str | None) -> dict[Blanks, str]:
    return {key: label for key, label in MEANINGS.items() if date or key != "zero-before-start"}


def why_so_few(typed: pd.DataFrame, gaps: pd.DataFrame, settings: DriverSettings) -> str:
    """Which columns cost the rows, and the way out."""
    blanks = gaps.sum().sort_values(ascending=False, kind="stable")
    worst = str(blanks.index[0])
    others = _tally(gaps.drop(columns=worst))
    cause = _described(typed, worst, settings) + (f"; so are {others}." if others else ".")
    if worst not in settings.explanatory or typed[worst].dtype.kind != "f":
        return f"{cause} Fill the blanks, or choose another column."
    is_late = _before_start(typed, worst, settings).sum() == blanks.iloc[0]
    zero = "as zero before its start" if is_late else "as zero there"
    return f"{cause} If there was none of it then, count it {zero}. Or leave the column out."


def _described(typed: pd.DataFrame, name: str, settings: DriverSettings) -> str:
    blanks, early = int(typed[name].isna().sum()), int(_before_start(typed, name, settings).sum())
    if early == blanks < len(typed):
        return f"“{name}” is blank in the {count(blanks, 'row')} before its first value"
    return f"“{name}” is blank in {count(blanks, 'row')}"


def _before_start(typed: pd.DataFrame, name: str, settings: DriverSettings) -> "pd.Series[bool]":
    """The rows before the column's first value, in each group. Without dates there is no before."""
    if settings.date is None:
        return pd.Series(False, typed.index)
    dates = typed[settings.date]
    groups: Any = typed[settings.group] if settings.group else pd.Series(0, typed.index)
    starts = dates.where(typed[name].notna()).groupby(groups, observed=True).transform("min")
    return typed[name].isna() & dates.notna() & ~(dates >= starts)


def _tally(gaps: pd.DataFrame) -> str:
    return listing((f"{name} ({total:,})" for name, total in gaps.sum().items() if total), most=30)
