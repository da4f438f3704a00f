"""An earlier plan, against what was then spent and what came of it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.budget import measures
from apportion.drivers.budget.horizon import timeline_of
from apportion.drivers.budget.measures import TARGET, measured
from apportion.drivers.budget.reference import paid_channels, prices_by_group, recorded_spend
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.budget.schedule import expected_column
from apportion.drivers.budget.supplied import SuppliedRows
from apportion.drivers.window import span_of
from apportion.errors import DoesNotApplyError, InputError
from apportion.results import Result, tidy
from apportion.tables.columns import quoted
from apportion.wording import count, money, outcome, percent


@dataclass(frozen=True, kw_only=True, eq=False)
class ActualsResult(Result):
    """Totals over the part of a plan that the records now cover."""

    MEASURES = measures.OF_ACTUALS

    returns: ReturnsResult
    by_date: pd.DataFrame
    """The `date`, and `planned` and `actual` spend, and the `expected` and `observed` target."""
    groups: Collection[str]
    """Those that the plan is for."""


def against_actual(returns: ReturnsResult, calendar: pd.DataFrame) -> ActualsResult:
    """Compare a plan's schedule, or its calendar, with records that now reach into its period.

    >>> from apportion import DriverSettings, analyse_drivers, analyse_returns
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> planned = sample.table[["Week"]][-4:].assign(TV=10_000)
    >>> against_actual(returns, planned).row("TV", "spend_scheduled").estimate
    40000.0
    """
    records = returns.drivers.whole.records
    unit, date = timeline_of(records)[0].unit, timeline_of(records)[1]
    given = SuppliedRows.of(records, calendar)
    if not len(rows := np.flatnonzero(given.places(records.table) >= 0)):
        raise DoesNotApplyError("The records do not reach the plan's first date yet.")
    paid = paid_channels(returns)
    if not (names := [name for name in returns.channels if name in paid and given.has(name)]):
        raise InputError(f"The plan has no column for any of {quoted(paid, 20)}.")
    table, observed = records.table.iloc[rows], records.target[rows]
    actual = {name: recorded_spend(returns, name)[rows] for name in names}
    planned = {name: given.amounts(table, name, actual[name], repeats=False) for name in names}
    if blank := [name for name in names if np.isnan(planned[name]).any()]:
        raise InputError(
            f"The plan has blanks for {quoted(blank)}. Write 0 where none was planned."
        )
    expected = given.amounts(
        table, expected_column(records), observed.clip(0), repeats=False, least=-np.inf
    )

    found = [measures.SPEND_SCHEDULED.row(name, float(planned[name].sum())) for name in names]
    found += [measures.SPEND_ACTUAL.row(name, float(actual[name].sum())) for name in names]
    due = measured(
        TARGET, measures.DUE_TO_SPEND, _due_to_spend(returns, rows, planned, actual), returns.level
    )
    found += [
        measures.EXPECTED_THEN.row(TARGET, float(expected.sum())),
        measures.OBSERVED.row(TARGET, float(observed.sum())),
        due,
    ]
    columns = {"planned": sum(planned.values()), "actual": sum(actual.values())}
    by_record = pd.DataFrame(columns | {"expected": expected, "observed": observed})
    by_date = by_record.groupby(records.times.to_numpy()[rows]).sum(min_count=1)
    sums, target = by_date.sum(min_count=len(by_date)), records.settings.target
    summary = (
        f"In the {count(table[date].nunique(), unit)} {span_of(records.subset(rows))}, "
        f"{money(sums['actual'])} was spent against {money(sums['planned'])} planned. "
        f"{target} came to {outcome(sums['observed'])}"
    )
    if sums["expected"] > 0:
        miss = percent(sums["observed"] / sums["expected"] - 1, signed=True)
        summary += f", against {outcome(sums['expected'])} expected ({miss})"
    summary += f". Departing from the plan changed it by {outcome(due.estimate, signed=True)}."
    if blanks := int((given.places(records.incomplete.dropna(subset=date)) >= 0).sum()):
        summary += f" These figures leave out {count(blanks, 'row')} with a blank."
    return ActualsResult(
        table=tidy(found),
        checks=(returns.checks[0],),
        summary=summary,
        claim=returns.claim,
        returns=returns,
        by_date=by_date.rename_axis("date").reset_index(),
        groups=list(records.subset(rows).groups),
    )


def _due_to_spend(
    returns: ReturnsResult, rows: Ints, planned: dict[str, Floats], actual: dict[str, Floats]
) -> Floats:
    """The target in these records, less what it would have been with the planned spend."""
    whole = returns.drivers.whole
    table, codes = whole.records.table.iloc[rows], whole.records.group_codes[rows]
    as_planned = {
        name: (
            table[name].to_numpy(float)
            + (planned[name] - actual[name]) / prices_by_group(returns, name, rows)[codes]
        ).clip(0)[None]
        for name in planned
        if returns.channels[name].can_be_planned
    }
    respond = whole.model.responder(table, np.arange(len(rows)), draws_every=1)
    due: Floats = (respond({}) - respond(as_planned)).sum(axis=2)[:, 0]
    return due
