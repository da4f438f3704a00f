"""A change between two periods as charts and tables, for its page and its section."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.charts import style
from apportion.charts.change import split_bars
from apportion.charts.waterfall import WaterfallStep, waterfall_of
from apportion.drivers.change import ChangeResult
from apportion.drivers.change.analysis import Cause, leading_causes
from apportion.drivers.change.measures import DUE_TO_EFFECTIVENESS, DUE_TO_SPEND
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.subtotals import ALL_PAID, with_all_paid
from apportion.drivers.model import Estimates, interval_of
from apportion.report.blocks import Chart, Format, Section, Table
from apportion.report.breakdown import (
    USUAL,
    Breakdown,
    about_overlap,
    indented,
    itemised,
    label_of,
    with_few_confounders,
)
from apportion.report.paid_rows import headline_drivers
from apportion.wording import interval, listing, number, outcome, percent

_RISE, _FALL = style.DIVERGING[-1][1], style.DIVERGING[0][1]
_SPENDING, _WORKING = "Spending more", "Working better"


def change_waterfall(
    result: ChangeResult, breakdown: Breakdown = USUAL, most_causes: int | None = None
) -> Chart:
    due_to, groups = result.due_to, result.drivers.channel_groups
    portions = breakdown.portions(groups, due_to.drivers[0], due_to.of)
    causes = result.causes((label_of(row), part) for row, part in portions)

    def step(cause: Cause) -> WaterfallStep:
        lower, upper = interval_of(cause.rows, result.level)
        colour = style.BASE if cause.kind == "rest" else _RISE if cause.rows[0] > 0 else _FALL
        return WaterfallStep(cause.label, cause.rows[0], style.under_whiskers(colour), lower, upper)

    first, last = (
        WaterfallStep(side.span.label, side.actual, style.MUTED, is_total=True)
        for side in (due_to.versus, due_to.period)
    )
    drawn = _largest_of(causes, most_causes) if most_causes else _with_few_confounders(causes)
    steps = [first, *map(step, drawn), last]
    figure = waterfall_of(steps, _unit(result), from_zero=False)
    caption = "Both ends are actual. Blue steps raised the result, and orange ones lowered it."
    caption += about_overlap(portions)
    caption += f" Lines are {result.level:.0%} intervals."
    if figure.layout.xaxis.range[0] > 0:
        caption += " The axis does not start at zero."
    return Chart("From one period to the other", figure, caption, headline(result), leads=True)


def headline(result: ChangeResult) -> str:
    due_to, target = result.due_to, result.drivers.settings.target
    total, before = due_to.total, due_to.versus.actual
    moved = percent(abs(total) / before) if before > 0 else outcome(abs(total))
    each = zip(result.drivers.settings.drivers, due_to.drivers.T, strict=True)
    change = f"{target} {'rose' if total >= 0 else 'fell'} {moved} on {_compared_with(result)}"
    if not (leading := leading_causes(result.causes(each), 1 if total >= 0 else -1)):
        return change
    word = ("lift" if total >= 0 else "drag") + ("s are" if leading[1:] else " is")
    named = listing(f"{cause.label} ({outcome(abs(cause.rows[0]))})" for cause in leading)
    bounds = (interval_of(cause.rows, result.level) for cause in leading)
    doubt = ", but that is uncertain" * any(lower <= 0 <= upper for lower, upper in bounds)
    return f"{change}. The largest {word} {named}{doubt}"


def _compared_with(result: ChangeResult) -> str:
    versus, period = result.due_to.versus.span, result.due_to.period.span
    if abs(versus.length - period.length) <= 1:  # A leap day, or a 53rd week.
        if versus.first == period.dated.years_from(period.first, -1):
            return "a year earlier"
        if versus.last + 1 == period.first:
            return "the period before"
    return versus.label


def change_table(result: ChangeResult, *, every_confounder: bool = True) -> Table:
    due_to, groups = result.due_to, result.drivers.channel_groups
    outline = itemised(groups.outline(due_to.drivers[0]), due_to.of)
    causes = result.causes((indented(row), part) for row, part in outline)
    others = causes[len(outline) :]
    held = sorted((c for c in others if c.kind == "confounder"), key=lambda c: -c.rows[0])
    causes = [*causes[: len(outline)], *held, *others[len(held) :]]
    causes = causes if every_confounder else _with_few_confounders(causes)
    parts = np.column_stack([cause.rows for cause in causes])
    changes, before = np.append(parts[0], due_to.total), due_to.versus.actual
    labels = [cause.label for cause in causes]
    bounds = f"{result.level:.0%} interval"
    frame = pd.DataFrame(
        {
            "Cause": [*labels, "Actual change"],
            "Change": changes,
            bounds: [*_intervals(parts, result.level), ""],
            "Growth": changes / before if before > 0 else np.nan,
        }
    )
    terms = {"Growth": "The change, as a share of the actual result that it is compared with."}
    formats: dict[str, Format] = {"Change": "outcome", bounds: "outcome", "Growth": "percent"}
    caption = f"In {_unit(result)}, {due_to.period.span.label} against {due_to.versus.span.label}."
    caption += about_overlap(outline)
    finding = f"The causes add up to the actual change of {outcome(due_to.total, signed=True)}"
    return Table(
        "Every cause", frame.dropna(axis=1, how="all"), caption, formats, terms, len(frame), finding
    )


def split_blocks(result: ChangeResult, breakdown: Breakdown = USUAL) -> tuple[Chart | Table, ...]:
    """Each channel's part, as spending more and as working better."""
    due_to, groups = result.due_to, result.drivers.channel_groups
    if not due_to.are_split.any():
        return ()
    split = {name for name, is_so in zip(groups.drivers, due_to.are_split, strict=True) if is_so}
    drawn = [row for row in breakdown.drawn(groups, due_to.drivers[0]) if split & {*row.drivers}]
    series = {title: part[0] for title, part in _split(result, drawn).items()}
    _, paid, _ = headline_drivers(result.drivers)
    whole = _split(result, [OutlineRow("", 0, paid)])
    more, better = (
        f"{'added' if part[0, 0] >= 0 else 'took away'} {outcome(abs(part[0, 0]))}"
        for part in whole.values()
    )
    finding = f"Changes in spend {more}, and changes in how well it worked {better}"
    caption = (
        "Spending more follows the response curve, so it allows for diminishing returns. Working "
        "better is what the same spend brought: through its timing, carry-over, the price of "
        "media, a larger base, or an effect that changed."
    )
    figure = split_bars([row.name for row in drawn], series, _unit(result))
    chart = Chart("Spending more, or working better?", figure, caption, finding)
    rows = [row for row in groups.outline(due_to.drivers[0]) if split & {*row.drivers}]
    return chart, _split_table(result, rows)


def _split(result: ChangeResult, rows: Sequence[OutlineRow]) -> dict[str, Floats]:
    """A change in the overlap within a channel group counts as its spending more."""
    due_to, groups = result.due_to, result.drivers.channel_groups
    spending = groups.summed(due_to.spending, rows)
    split = {name for name, is_so in zip(groups.drivers, due_to.are_split, strict=True) if is_so}
    for j, row in enumerate(rows):
        if row.name in ("", ALL_PAID, *groups.nesting):
            spending[:, j] += due_to.overlap_within([name for name in row.drivers if name in split])
    return {_SPENDING: spending, _WORKING: groups.summed(due_to.effectiveness, rows)}


def _split_table(result: ChangeResult, rows: list[OutlineRow]) -> Table:
    due_to, groups = result.due_to, result.drivers.channel_groups
    by_spend, (_, paid, _) = _split(result, rows)[_SPENDING][0], headline_drivers(result.drivers)
    are_paid = [{*row.drivers} <= {*paid} for row in rows]
    top = int(np.where(are_paid, np.abs(np.nan_to_num(by_spend)), -1).argmax())
    finding = f"The change in spend on {rows[top].name} mattered most: "
    finding += f"{outcome(by_spend[top], signed=True)} in {_unit(result)}"
    rows += with_all_paid(groups, [], due_to.period.spends)
    columns: dict[str, object] = {"Driver": list(map(indented, rows))}
    for title, summed in _split(result, rows).items():
        columns |= {
            title: summed[0],
            f"{title.split()[0]} interval": _intervals(summed, result.level),
        }
    formats: dict[str, Format] = dict.fromkeys(list(columns)[1:], "outcome")
    sides = {"before": due_to.versus, "now": due_to.period}
    for when, side in sides.items():
        is_paid = groups.summed(np.isfinite(side.spends).astype(float), rows) > 0
        spent = groups.summed(np.nan_to_num(side.spends), rows)
        columns[f"Spend {when}"], formats[f"Spend {when}"] = (
            np.where(is_paid, spent, np.nan),
            "money",
        )
    for when, side in sides.items():
        columns[f"ROI {when}"] = side.answers.rois(rows)[0]
    terms = {_SPENDING: DUE_TO_SPEND.meaning, _WORKING: DUE_TO_EFFECTIVENESS.meaning}
    caption = (
        f"In {_unit(result)}. With diminishing returns, spending more lowers an ROI by itself."
    )
    if any(due_to.overlap_within(row.drivers)[0] for row in rows):
        caption += " A row of several drivers counts any change in their overlap as spending more."
    frame = pd.DataFrame(columns).dropna(axis=1, how="all")
    return Table("Each channel's change", frame, caption, formats, terms, len(frame), finding)


def section(result: ChangeResult) -> Section:
    causes = change_table(result, every_confounder=False)  # Fifty holidays would fill two slides.
    blocks = (change_waterfall(result), causes, *split_blocks(result))
    return Section("Why it changed", result, blocks, assumptions=tuple(_assumptions(result)))


def _assumptions(result: ChangeResult) -> Iterator[str]:
    yield "No cause that is missing from the data changed along with a driver between the periods."
    yield "A driver's part is its contribution in the one period, less that in the other."
    unit = result.due_to.period.span.dated.calendar.unit
    yield f"Each {unit} counts whole, in the period that its date lies in."


def _with_few_confounders(causes: Sequence[Cause]) -> list[Cause]:
    held = [cause for cause in causes if cause.kind == "confounder"]
    if not held:
        return list(causes)
    parts = np.column_stack([cause.rows for cause in held])
    few = with_few_confounders([cause.label for cause in held], parts, parts[0])
    start = next(place for place, cause in enumerate(causes) if cause is held[0])
    fewer = [Cause(label, "confounder", rows) for label, rows in few]
    return [*causes[:start], *fewer, *causes[start + len(held) :]]


def _largest_of(causes: Sequence[Cause], most: int) -> list[Cause]:
    """The smallest share one step. The last cause, the unexplained, always has its own."""
    if len(causes) <= most:
        return list(causes)
    *known, unexplained = causes
    ranked = sorted(range(len(known)), key=lambda j: -abs(known[j].rows[0]))
    rest = np.sum([known[j].rows for j in ranked[most - 2 :]], axis=0)
    kept = [known[j] for j in sorted(ranked[: most - 2])]
    return [*kept, Cause("Other causes", "confounder", rest), unexplained]


def _unit(result: ChangeResult) -> str:
    records = result.drivers.records
    return records.settings.target + f" {records.each}" * result.per_record


def _intervals(parts: Floats, level: float) -> list[str]:
    ends = Estimates(parts).interval(level)
    return list(map(partial(interval, write=partial(number, signed=True)), *ends))
