"""The rows of a table of ROI: paid drivers, their channel groups, and all of them together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers import DriverResult
from apportion.drivers.budget import ReturnsResult
from apportion.drivers.budget.measures import (
    CONTRIBUTION,
    MARGINAL_ROI,
    ROI,
    SPEND_NOW,
    SUBTOTAL_MARGINAL_ROI,
    SUBTOTAL_SPEND,
)
from apportion.drivers.budget.roi import cost_per_outcome
from apportion.drivers.carried_in import carried_in
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.catalogue import (
    CONTRIBUTION_SHARE,
    SUBTOTAL_ROI,
    SUBTOTAL_SHARE,
    SUBTOTAL_TYPE1,
)
from apportion.drivers.measures.subtotals import ALL_PAID, with_all_paid
from apportion.report.breakdown import Breakdown
from apportion.results import Measure, tidy
from apportion.wording import listing

SUBTOTAL_OF = {
    CONTRIBUTION_SHARE: SUBTOTAL_SHARE,
    SPEND_NOW: SUBTOTAL_SPEND,
    CONTRIBUTION: SUBTOTAL_TYPE1,
    ROI: SUBTOTAL_ROI,
    MARGINAL_ROI: SUBTOTAL_MARGINAL_ROI,
}


def paid_rows(returns: ReturnsResult, breakdown: Breakdown | None = None) -> list[OutlineRow]:
    """The best ROI first. Without a breakdown, each group stands above its members."""
    groups = returns.drivers.channel_groups
    rois = pd.concat([returns.measure(each.key)["estimate"] for each in (ROI, SUBTOTAL_ROI)])
    ranked = groups.ordered(lambda row: -rois.dropna().get(row.name, -np.inf))
    if breakdown:
        drawn = breakdown.rows(groups)
        ranked = [row for row in ranked if row in drawn]
    spends = np.array([returns.channels[name].spend or np.nan for name in groups.drivers])
    unfitted = [OutlineRow(name, 0, (name,)) for name in returns.paid if name not in groups.drivers]
    return [*with_all_paid(groups, ranked, spends), *unfitted]


def comparable(returns: ReturnsResult, rows: list[OutlineRow]) -> tuple[list[OutlineRow], str]:
    """The rows for a chart of ROI, and a sentence on the rest, whose ROI would dwarf them."""
    carried = carried_in(returns.drivers.model, returns.drivers.records)
    kept = [row for row in rows if not {*row.drivers} <= {*carried}]
    if not kept or kept == rows:
        return rows, ""
    names = listing((row.name for row in rows if row not in kept), most=10)
    return kept, f" Not drawn: {names}, whose effect was mostly bought before these dates."


def about_carried_in(result: DriverResult) -> str:
    """For the caption of a table of ROI."""
    names = listing(carried_in(result.model, result.records), most=10)
    return f" Earlier spend inflates the return of {names}." if names else ""


def headline_drivers(result: DriverResult) -> tuple[str, tuple[str, ...], Floats]:
    """What to call them, their names, and the draws of what they brought.

    Paid drivers stand alone, or a reader takes their sum with a price rise for what media did.
    """
    drivers, increments = tuple(result.settings.drivers), result.increments
    paid = tuple(name for name in drivers if name in result.records.unit_costs)
    if paid in ((), drivers):
        return "paid media" if paid else "the drivers", drivers, increments.together
    return "paid media", paid, increments.of([OutlineRow(ALL_PAID, 0, paid)])[:, 0]


def costs_per_outcome(returns: ReturnsResult, rows: Sequence[OutlineRow]) -> pd.DataFrame:
    """Like `figures_of`. A row of several drivers has that of all its paid ones together."""
    spends = {name: each.above_neutral for name, each in returns.channels.items()}
    brought = figures_of(returns, CONTRIBUTION, rows).to_numpy()
    costs = (
        cost_per_outcome(
            np.nansum([spends[name] for name in row.drivers]) or np.nan,
            CONTRIBUTION.row(row.name, *figures),
        )
        for row, figures in zip(rows, brought, strict=True)
    )
    return tidy(costs).set_index("item").drop(columns="measure")


def figures_of(
    returns: ReturnsResult, measure: Measure, rows: Sequence[OutlineRow]
) -> pd.DataFrame:
    """Estimate, lower and upper for each row."""
    found = [returns.measure(each.key) for each in (measure, SUBTOTAL_OF.get(measure)) if each]
    return pd.concat(found).reindex([row.name for row in rows])
