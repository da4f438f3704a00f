"""Which units were treated, where all have the same start and a column may say who had it."""

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.cohort.difference_in_differences import difference_in_differences
from apportion.impact.cohort.settings import CohortSettings
from apportion.impact.columns import Labels
from apportion.impact.panel.data import LongTable, Panel
from apportion.results import Guess
from apportion.tables.columns import find_column, quoted
from apportion.tables.kinds.treatments import holds_groups, marks_the_untreated, speaks_of_treatment

_SURE = 0.001
"""A p-value that a table's many unrelated yes or no columns will seldom reach by chance."""
_STILL = 0.25
"""Of the other units' move. Less is taken for staying on course; a judgement."""


def has_chosen_groups(rows: LongTable, settings: CohortSettings) -> bool:
    """Whether `treated_at` says who was treated and `start` says when."""
    name = settings.treated_at
    return bool(name and settings.start and (settings.treated_groups or _groups(rows, name)))


def treated_units(
    rows: LongTable, panel: Panel, settings: CohortSettings
) -> tuple[Flags, list[Guess]]:
    """To take a pilot for all units would spread its effect over those that never had it."""
    every = np.ones(len(rows.units), dtype=bool)
    if settings.all_treated or not settings.unit or np.ptp(panel.start):
        return every, []
    if (name := settings.treated_at) and settings.treated_groups:
        return rows.in_groups(name, settings.treated_groups), []
    if name and settings.start and (groups := _groups(rows, name)):
        return _among(groups, name, rows, panel)
    roles = (settings.unit, settings.period, settings.metric)
    others = rows.table.columns.drop([find_column(rows.table, name) for name in roles])
    grouped = {name: groups for name in others if (groups := _groups(rows, name))}
    marks = {
        name: marked
        for name in grouped
        if (marked := rows.marked(name)) is not None and 0 < marked.sum() < len(marked)
    }
    named = [name for name in marks if speaks_of_treatment(rows.table[name])]
    everyone = f"All {wording.count(len(every), 'unit')}"
    if len(named) == 1:
        name = named[0]
        labels = quoted(_labels_of(marks[name], grouped[name]))
        sentence = (
            f"Only the {marks[name].sum():,} of {len(every):,} units with {labels} in “{name}” are "
            "taken as treated."
        )
        options = {False: f"Only those, by “{name}”", True: everyone}
        return marks[name], [Guess(sentence, ("all_treated",), False, options)]

    def may_mark(name: str) -> bool:
        if name in marks:
            return _moves_apart(panel.treating(marks[name]))
        # Regions may well gain unequally from a treatment of all, but each of them gains.
        codes = grouped[name].codes
        return any(_moves_alone(panel, codes == code) for code in np.unique(codes))

    if possible := named or list(filter(may_mark, grouped)):
        raise InputError(
            f"{quoted(possible)} may mark the treated units. Choose the column that does, or say "
            "that all units were treated.",
            setting="treated_at",
        )
    taken, only = settings.treated_at, {name: f"Only some, by “{name}”" for name in grouped}
    guess = Guess(
        f"{everyone} are taken as treated.", ("treated_at",), taken, {taken: everyone, **only}
    )
    return every, [guess] if grouped else []


def _among(groups: Labels, name: str, rows: LongTable, panel: Panel) -> tuple[Flags, list[Guess]]:
    """The units of the treated groups. To take the wrong ones would turn the impact round."""
    question = f"Which units were treated? “{name}” holds {quoted(groups.names)}."
    marked, is_said = rows.marked(name), speaks_of_treatment(columns.column(rows.table, name))
    if marked is None or not marked.any():
        raise InputError(question, setting="treated_groups")
    taken = _labels_of(marked, groups)
    if not is_said and _moves_alone(panel, ~marked):
        why = f"Those with {quoted(taken)} kept their course at the start, and the others did not."
        raise InputError(f"{question} {why}", setting="treated_groups")
    if is_said and len(groups.names) == 2 and not marks_the_untreated(name):
        return marked, []
    sentence = f"The {marked.sum():,} units with {quoted(taken)} in “{name}” are taken as treated."
    options = {taken: wording.listing(taken)} | {(label,): label for label in groups.names}
    return marked, [Guess(sentence, ("treated_groups",), taken, options)]


def _groups(rows: LongTable, name: str) -> Labels | None:
    found = rows.groups(name) if holds_groups(columns.column(rows.table, name)) else None
    return found.with_blanks() if found and np.ptp(found.codes) else None


def _labels_of(units: Flags, groups: Labels) -> tuple[str, ...]:
    return tuple(groups.names[code] for code in np.unique(groups.codes[units]))


def _moves_alone(panel: Panel, units: Flags) -> bool:
    """Whether these units leave their course at the start, while the rest keep theirs."""
    rest_is_still = _move(panel.only(~units)) < _STILL * _move(panel.only(units))
    return rest_is_still and _moves_apart(panel.treating(units))


def _move(panel: Panel) -> float:
    """How far the units' mean lies, after their one start, from the line that it followed."""
    means = pd.DataFrame(panel.values).mean().dropna()
    before, after = means[means.index < panel.start[0]], means[means.index >= panel.start[0]]
    if len(before) < 2:
        return np.nan
    line = np.polyfit(before.index, before, 1)
    return float(abs((after - np.polyval(line, after.index)).mean()))


def _moves_apart(panel: Panel) -> bool:
    """Whether the treated part from the rest at the start, and not before it."""
    found = difference_in_differences(panel)
    return found is not None and found.overall.p_value < _SURE and not found.pre_trend_p < _SURE
