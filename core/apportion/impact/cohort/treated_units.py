"""Which units were treated, where all have the same start and a column may say who had it."""

import numpy as np

from apportion import wording
from apportion.arrays import Flags
from apportion.errors import InputError
from apportion.impact.cohort.difference_in_differences import difference_in_differences
from apportion.impact.cohort.settings import CohortSettings
from apportion.impact.panel.data import LongTable, Panel
from apportion.results import Guess
from apportion.tables.columns import find_column, quoted
from apportion.tables.kinds.treatments import speaks_of_treatment

_SURE = 0.001
"""A p-value that a table's many unrelated yes or no columns will seldom reach by chance."""


def treated_units(
    rows: LongTable, panel: Panel, settings: CohortSettings
) -> tuple[Flags, list[Guess]]:
    """To take a pilot for all units would spread its effect over those that never had it."""
    every = np.ones(len(rows.units), dtype=bool)
    if settings.all_treated or not settings.unit or np.ptp(panel.start):
        return every, []
    roles = (settings.unit, settings.period, settings.metric)
    others = rows.table.columns.drop([find_column(rows.table, name) for name in roles])
    marks = {
        name: marked
        for name in others
        if (marked := rows.marked(name)) is not None and 0 < marked.sum() < len(marked)
    }
    named = [name for name in marks if speaks_of_treatment(rows.table[name])]
    everyone = f"All {wording.count(len(every), 'unit')}"
    only = {name: f"Only those that “{name}” marks" for name in marks}
    if len(named) == 1:
        name = named[0]
        sentence = (
            f"Only the {marks[name].sum():,} of {len(every):,} units that “{name}” marks are taken "
            "as treated."
        )
        options = {False: only[name], True: everyone}
        return marks[name], [Guess(sentence, ("all_treated",), False, options)]
    if possible := named or [n for n in marks if _moves_apart(panel.treating(marks[n]))]:
        raise InputError(
            f"{quoted(possible)} may mark the treated units. Choose the column that does, or say "
            "that all units were treated.",
            setting="treated_at",
        )
    taken = settings.treated_at
    guess = Guess(
        f"{everyone} are taken as treated.", ("treated_at",), taken, {taken: everyone, **only}
    )
    return every, [guess] if marks else []


def _moves_apart(panel: Panel) -> bool:
    """Whether the treated part from the rest at the start, and not before it."""
    found = difference_in_differences(panel)
    return found is not None and found.overall.p_value < _SURE and not found.pre_trend_p < _SURE
