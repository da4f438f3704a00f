"""Links between variables as charts and tables, for the pages and the report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from apportion.charts import budget as budget_charts
from apportion.charts import funnel as charts
from apportion.drivers import DriverResult
from apportion.drivers.budget import ReturnsResult
from apportion.drivers.budget.measures import (
    DIRECT_ROI,
    INDIRECT_ROI,
    INDUCED_SPEND,
    ROI,
    ROI_WITH_INDUCED,
)
from apportion.drivers.funnel.paths import EffectPaths
from apportion.drivers.measures.catalogue import CONTRIBUTION, DIRECT_PART, INDIRECT_PART
from apportion.drivers.records import Records
from apportion.report.blocks import Chart, Format, Table
from apportion.report.breakdown import USUAL, Breakdown
from apportion.report.columns import written_intervals
from apportion.results import Measure, Result
from apportion.wording import listing, money, number, outcome, percent


def diagram(records: Records) -> Chart:
    settings = records.settings
    caption = (
        "When a driver moves, whatever it feeds follows. The other drivers and the confounders are "
        "held. A confounder may move any driver, which is not drawn."
    )
    links = listing((f"{feeder} feeds {fed}" for feeder, fed in settings.feeds), most=3)
    figure = charts.causal_diagram(settings, records.noticed)
    return Chart("Causal diagram", figure, caption, links or "No variable feeds another")


def flow_blocks(result: DriverResult, breakdown: Breakdown = USUAL) -> tuple[Chart | Table, ...]:
    """Nothing where no driver feeds anything."""
    paths = result.contributions.paths
    if paths is None or not (feeding := _feeding(paths)):
        return ()
    unit, factor = (
        f"In {result.settings.target} {breakdown.scope(result)}",
        breakdown.factor(result),
    )
    caption = f"{unit}. Each effect reaches {result.settings.target} once."
    if min([*paths.direct[0], *paths.through.values()]) < 0:
        caption += " Grey ribbons take from it."
    finding, figure = _flow_finding(result, paths, factor), charts.flow(result, paths, factor)
    chart = Chart("How the effects flow", figure, caption, finding, leads=True)

    parts = {each.title: each for each in (DIRECT_PART, INDIRECT_PART, CONTRIBUTION)}
    frame = _with_intervals(result, feeding, parts, factor)
    frame["Through"] = [listing(b for a, b in paths.through if a == name) for name in feeding]
    caption = (
        f"{unit}. What one driver brings through another needs both, so it is in the contribution "
        "of both. The overlap takes it off once."
    )
    formats: dict[str, Format] = dict.fromkeys(frame.columns[1:-1], "outcome")
    terms = {title: measure.meaning for title, measure in parts.items()}
    return chart, Table(
        "Direct and indirect parts", frame, caption, formats, terms, finding=finding
    )


def path_blocks(returns: ReturnsResult, unit: str) -> tuple[Chart | Table, ...]:
    """Nothing where no paid driver feeds anything."""
    paths = returns.drivers.contributions.paths
    if paths is None or not (names := [name for name in _feeding(paths) if name in returns.paid]):
        return ()
    parts = {DIRECT_ROI.title: DIRECT_ROI, INDIRECT_ROI.title: INDIRECT_ROI, "Total ROI": ROI}
    top = max(names, key=lambda name: returns.channels[name].spend)
    direct, total = (number(returns.row(top, each.key).estimate) for each in (DIRECT_ROI, ROI))
    finding = f"{top} has an ROI of {total} in all, of which {direct} is direct"
    labels = [f"{name}: {title}" for name in names for title in parts]
    rois = pd.DataFrame([returns.row(name, each.key) for name in names for each in parts.values()])
    caption = f"ROI on every other page is the total. Lines are {returns.level:.0%} intervals."
    figure = budget_charts.dots(labels, {ROI.title: rois}, unit, mark=1 if returns.value else None)
    chart = Chart("Direct, indirect and total ROI", figure, caption, finding)

    caption = f"{unit}."
    if induced := returns.row(top, INDUCED_SPEND.key).estimate:
        caption += f" {top} also brings {money(induced)} of spend on other drivers {returns.each}."
    if returns.measure(INDUCED_SPEND.key)["estimate"].any():
        shown = (DIRECT_ROI, INDIRECT_ROI, INDUCED_SPEND, ROI_WITH_INDUCED)
        parts = {each.title: each for each in shown}
    frame, terms = _with_intervals(returns, names, parts), {t: m.meaning for t, m in parts.items()}
    formats: dict[str, Format] = {c: "money" for c in frame.columns if INDUCED_SPEND.title in c}
    return chart, Table("ROI by path", frame, caption, formats, terms, finding=finding)


def _feeding(paths: EffectPaths) -> list[str]:
    return [name for name in paths.graph.settings.drivers if paths.graph.followers(name)]


def _with_intervals(
    result: Result, names: Sequence[str], measures: dict[str, Measure], factor: int = 1
) -> pd.DataFrame:
    columns: dict[str, object] = {"Driver": names}
    for title, measure in measures.items():
        found = factor * result.measure(measure.key).loc[list(names)]
        columns[title] = found["estimate"].to_numpy()
        columns[f"{title} interval"] = written_intervals(found)
    return pd.DataFrame(columns)


def _flow_finding(result: DriverResult, paths: EffectPaths, factor: int) -> str:
    j = int(np.abs(paths.indirect[0]).argmax())
    name = result.settings.drivers[j]
    direct, indirect = factor * paths.direct[0, j], factor * paths.indirect[0, j]
    if not (causes := listing((b for a, b in paths.through if a == name), most=3)):
        return "No part of an effect can be traced through what its driver feeds"
    if direct * indirect > 0:
        share = percent(indirect / (direct + indirect))
        return f"{share} of what {name} brings comes through {causes}"
    return f"{name} brings {outcome(indirect)} through {causes}, and {outcome(direct)} by itself"
