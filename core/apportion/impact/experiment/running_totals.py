"""Totals that run on from date to date, as many testing tools export them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.experiment.design import Design
from apportion.impact.experiment.settings import ExperimentSettings
from apportion.results import Guess
from apportion.tables import find_column
from apportion.tables.columns import quoted
from apportion.tables.kinds import sample_sizes
from apportion.tables.kinds.quantities import MOST_REFUNDS

RUNNING_TOTALS = {True: "Running totals", False: "Each date's own"}
_FEWEST_RISES = 6
"""Two arms' four dates fall in rising order by chance once in 576 times."""


def without_running_totals(
    table: pd.DataFrame, design: Design, settings: ExperimentSettings
) -> tuple[pd.DataFrame, Design]:
    """With each date's own values in place of running totals, which would be counted many times."""
    if design.previous is None and settings.running_totals:
        message = "Running totals need one row for each arm and date."
        raise InputError(message, setting="running_totals")
    if design.previous is None or settings.running_totals is False:
        return table, design
    previous, size = np.where(design.arm >= 0, design.previous, -1), design.size
    names = [*settings.metrics, *filter(None, settings.denominators.values())]
    values = {find_column(table, name): columns.numbers(table, name) for name in names}
    if design.size_column and size is not None:
        values[design.size_column] = size
    averages = [n for n, v in values.items() if sample_sizes.is_average(pd.Series(v, name=n))]
    amounts = {name: each for name, each in values.items() if name not in averages}
    running = list(amounts)
    if settings.running_totals is None:
        steps = {name: _increase(each, previous)[previous >= 0] for name, each in amounts.items()}
        running = [name for name in amounts if _hardly_falls(steps[name])]
        is_named = any(map(sample_sizes.names_a_running_total, running))
        rises = max(((steps[name] > 0).sum() for name in running), default=0)
        # Traffic may well rise every day, but then what it does would sometimes fall.
        is_traffic = running == [design.size_column] and len(amounts) > 1
        if not is_named and (rises < _FEWEST_RISES or is_traffic):
            return table, design
        taken = is_named or any(_is_steep(values[name], previous) for name in running)
        reading = "running totals" if taken else "each date's own, and not for running totals"
        sentence = f"The values of {quoted(running)} keep rising. They are taken for {reading}."
        guess = Guess(sentence, ("running_totals",), taken, RUNNING_TOTALS)
        design = replace(design, guesses=(*design.guesses, guess))
        if not taken:
            return table, design
    own = {name: _increase(values[name], previous) for name in running}
    if design.size_column in own and size is not None:
        added = own[design.size_column]
        for name in averages:  # Of everybody so far.
            own[name] = _increase(values[name] * size, previous) / np.where(added, added, np.nan)
        design = replace(design, size=added)
    return table.assign(**own), design


def _increase(values: Floats, previous: Ints) -> Floats:
    """Since the last date that has a value."""
    while (blank := (previous >= 0) & np.isnan(values[previous])).any():
        previous = np.where(blank, previous[previous], previous)
    return np.asarray(values - np.append(values, 0)[previous])


def _hardly_falls(steps: Floats) -> bool:
    return bool(-steps[steps < 0].sum() < MOST_REFUNDS * steps[steps > 0].sum())


def _is_steep(values: Floats, previous: Ints) -> bool:
    """Whether the first value is of the size of the later steps, and is no level that they lift."""
    firsts = np.intersect1d(previous, np.flatnonzero(previous < 0))
    steps = _increase(values, previous)[previous >= 0]
    # A test's first day brings its most new users, but seldom five times as many as the others.
    return bool(np.nansum(values[firsts]) < 5 * len(firsts) * np.nanmean(steps))
