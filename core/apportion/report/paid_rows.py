"""The rows of a table of ROI: paid drivers, their channel groups, and all of them together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from apportion.drivers.budget import ReturnsResult
from apportion.drivers.budget.measures import (
    CONTRIBUTION,
    MARGINAL_ROI,
    ROI,
    SPEND_NOW,
    SUBTOTAL_MARGINAL_ROI,
    SUBTOTAL_SPEND,
)
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.catalogue import (
    CONTRIBUTION_SHARE,
    SUBTOTAL_ROI,
    SUBTOTAL_SHARE,
    SUBTOTAL_TYPE1,
)
from apportion.drivers.measures.subtotals import with_all_paid
from apportion.report.breakdown import Breakdown
from apportion.results import Measure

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


def figures_of(
    returns: ReturnsResult, measure: Measure, rows: Sequence[OutlineRow]
) -> pd.DataFrame:
    """Estimate, lower and upper for each row."""
    found = [returns.measure(each.key) for each in (measure, SUBTOTAL_OF.get(measure)) if each]
    return pd.concat(found).reindex([row.name for row in rows])
