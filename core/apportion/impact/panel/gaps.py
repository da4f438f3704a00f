"""What a panel's missing rows and blank cells stand for."""

from typing import NamedTuple

import numpy as np

from apportion import wording
from apportion.arrays import Flags, Floats
from apportion.errors import InputError
from apportion.impact.columns import BLANK_MEANINGS
from apportion.results import Check, Guess
from apportion.tables.kinds.missing_values import (
    MANY,
    Blank,
    holes_are_zeros,
    is_tally,
    may_omit_zeros,
    share_of,
)

_CHECK = "Missing rows"


class Settled(NamedTuple):
    values: Floats
    checks: list[Check]
    guesses: list[Guess]
    meaning: Blank


def settle_gaps(
    values: Floats, listed: Flags, metric: str, period: str, meaning: Blank | None
) -> Settled:
    """A table of sales often has no row where nothing was sold. `listed` is where it has one."""
    absent = _since_first(listed) & ~listed
    if not absent.any():
        return Settled(values, [], [], meaning or "unknown")
    holes = absent & _until_last(listed)
    likely: Blank = "zero" if holes_are_zeros(metric, values, holes) else "unknown"
    taken, missing = meaning or likely, wording.count(int(absent.sum()), period)
    guesses = []
    if meaning is None and may_omit_zeros(metric, values):
        reading = "zero, as in a table of sales" if taken == "zero" else "unknown, not as zero"
        sentence = f"“{metric}” has no row for {missing}. That is read as {reading}."
        guesses.append(Guess(sentence, ("gaps",), taken, BLANK_MEANINGS))

    if taken == "zero":
        values, seen = np.where(absent, 0.0, values), f"Counted {missing} without a row as zero."
        if holes.any():
            values[np.arange(len(listed)), listed.argmax(axis=1)] = np.nan
            seen += " Each unit's first row is left out: it is never zero, so it tilts the trend."
        return Settled(values, [Check(_CHECK, "pass", seen)], guesses, taken)
    if not holes.any():
        seen = f"The rows of {wording.count(int(absent.any(axis=1).sum()), 'unit')} end early."
        checks = [Check(_CHECK, "pass", f"{seen} Each counts only until then.")]
        return Settled(values, checks, guesses, taken)
    seen = (
        f"{wording.count(int(holes.sum()), period)} between a unit's first and last had no row. "
        "They count as unknown."
    )
    advice = f"If no row means that “{metric}” was zero, say so."
    check = Check(_CHECK, "fail" if likely == "zero" else "review", seen, advice, "gaps")
    return Settled(values, [check], guesses, taken)


def require_meaning_of_blanks(values: Floats, listed: Flags, metric: str) -> None:
    """A pivot table leaves a cell blank where nothing was sold, but a blank is never assumed 0."""
    seen = ~np.isnan(values)
    blanks = listed & ~seen & _since_first(seen) & _until_last(seen)
    many = share_of(blanks, values) > MANY
    if many and is_tally(metric, values) and holes_are_zeros(metric, values, blanks):
        raise InputError(
            f"“{metric}” is blank in {wording.count(int((listed & ~seen).sum()), 'row')} and is "
            "never zero. Say whether a blank means zero or is unknown.",
            setting="blanks",
        )


def _since_first(cells: Flags) -> Flags:
    return np.logical_or.accumulate(cells, axis=1)


def _until_last(cells: Flags) -> Flags:
    return _since_first(cells[:, ::-1])[:, ::-1]
