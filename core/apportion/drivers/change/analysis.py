"""Why the target changed between two periods."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.change.checks import change_checks
from apportion.drivers.change.due_to import DueTo, Side
from apportion.drivers.change.measures import (
    ACTUAL,
    ACTUAL_VERSUS,
    DUE_TO,
    DUE_TO_EFFECTIVENESS,
    DUE_TO_OVERLAP,
    DUE_TO_SPEND,
    OF_A_CHANGE,
    RECORDS,
    SUBTOTAL_DUE_TO,
    TOTAL,
    UNEXPLAINED,
)
from apportion.drivers.change.settings import ChangeSettings
from apportion.drivers.change.spans import DatedRecords, compared_spans
from apportion.drivers.measures.base_parts import TIME_ITEMS, TIME_LABELS, BaseParts
from apportion.drivers.measures.by_group import item_name
from apportion.drivers.model import Estimates, interval_of
from apportion.errors import InputError
from apportion.results import Guess, Measure, Progress, Result, Row, no_progress, tidy
from apportion.wording import bracketed, count, listing, outcome, percent

_NEARLY_AS_LARGE = 0.8  # About a fifth of a part is misplaced, so the order of these may be chance.


class Cause(NamedTuple):
    """One step from the earlier total to the later, under a label for people."""

    label: str
    kind: Literal["driver", "confounder", "time", "rest"]
    rows: Floats
    """The estimate, and then its draws."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ChangeResult(Result):
    """Each driver's, confounder's and pattern's part in the change from one period to another."""

    MEASURES = OF_A_CHANGE

    drivers: DriverResult
    due_to: DueTo
    per_record: bool
    level: float

    def causes(self, portions: Iterable[tuple[str, Floats]]) -> list[Cause]:
        """All the parts, given those of the drivers and their overlap, each under its label."""
        return _causes(self.drivers, self.due_to, portions)


def analyse_change(
    drivers: DriverResult,
    settings: ChangeSettings = ChangeSettings(),  # noqa: B008 (it is frozen)
    progress: Progress = no_progress,
) -> ChangeResult:
    """Split the change in the actual target between two periods into its causes.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> change = analyse_change(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> parts = change.measure("due_to")["estimate"]
    >>> bool(np.isclose(parts.drop("(total)").sum(), parts["(total)"]))
    True
    """
    progress(0.0, "Comparing the periods")
    fit, asked = drivers.whole, drivers.asked
    if taken := {*TIME_ITEMS, RECORDS, UNEXPLAINED, TOTAL} & {*fit.settings.explanatory}:
        raise InputError(f"Results use the name “{min(taken)}”. Rename that column.")
    if settings.period_from is None and settings.period_to is None:
        window = {"period_from": asked.window_from, "period_to": asked.window_to}
        settings = settings.model_copy(update=window)
    spans = compared_spans(DatedRecords.of(fit.records, asked.only), settings)
    per_record = not fit.records.adds_up if settings.per_record is None else settings.per_record
    versus, period = (Side.of(fit, span, per_record=per_record) for span in spans)
    due_to = DueTo(versus, period, BaseParts(fit.records))
    level = settings.level if "level" in settings.model_fields_set else fit.settings.level
    guesses = drivers.guesses
    if per_record and settings.per_record is None:
        sentence = f"“{fit.settings.target}” is taken as a rate or a level, so means are compared."
        options = {True: "Compare means", False: "Compare totals"}
        guesses += (Guess(sentence, ("per_record",), True, options),)
    return ChangeResult(
        table=tidy(_rows(drivers, due_to, level)),
        checks=tuple(change_checks(drivers, due_to)),
        summary=_summary(drivers, due_to, level, per_record=per_record),
        claim=drivers.claim,
        guesses=guesses,
        drivers=drivers,
        due_to=due_to,
        per_record=per_record,
        level=level,
    )


def _rows(drivers: DriverResult, due_to: DueTo, level: float) -> Iterator[Row]:
    def rows(measure: Measure, items: Sequence[str], values: Floats) -> list[Row]:
        return Estimates(values).tabulate(measure, items, level)

    groups = drivers.channel_groups
    yield from rows(DUE_TO, groups.drivers, due_to.drivers)
    times, confounders = np.hsplit(due_to.base_parts, [len(TIME_ITEMS)])
    yield from rows(DUE_TO, drivers.settings.confounders, confounders)
    yield from rows(DUE_TO, TIME_ITEMS, times)
    if not due_to.is_like_for_like:
        yield from rows(DUE_TO, [RECORDS], due_to.records)
    # Scripts add up a fixed list of items, which has none for the overlap.
    yield from rows(DUE_TO, [UNEXPLAINED], due_to.unexplained + due_to.overlap)
    yield from rows(DUE_TO_OVERLAP, [UNEXPLAINED], due_to.overlap)
    yield DUE_TO.row(TOTAL, due_to.total)
    subtotals = groups.subtotals
    names = [row.name for row in subtotals]
    yield from rows(SUBTOTAL_DUE_TO, names, due_to.of(subtotals))
    split = [name for name, is_so in zip(groups.drivers, due_to.are_split, strict=True) if is_so]
    yield from rows(DUE_TO_SPEND, split, due_to.spending[:, due_to.are_split])
    yield from rows(DUE_TO_EFFECTIVENESS, split, due_to.effectiveness[:, due_to.are_split])
    for group, parts in due_to.by_group().items() if drivers.asked.by_group else ():
        yield from rows(DUE_TO, [item_name(name, group) for name in groups.drivers], parts)
    yield ACTUAL_VERSUS.row(TOTAL, due_to.versus.actual)
    yield ACTUAL.row(TOTAL, due_to.period.actual)


def _causes(
    drivers: DriverResult, due_to: DueTo, portions: Iterable[tuple[str, Floats]]
) -> list[Cause]:
    causes = [Cause(label, "driver", part) for label, part in portions]
    times, confounders = np.split(due_to.base_parts.T, [len(TIME_ITEMS)])
    held = zip(drivers.settings.confounders, confounders, strict=True)
    causes += [Cause(name, "confounder", part) for name, part in held]
    dated = zip(TIME_LABELS, times, strict=True)
    causes += [Cause(label, "time", part) for label, part in dated if part.any()]
    if not due_to.is_like_for_like:
        causes.append(Cause(_records_label(due_to), "rest", due_to.records[:, 0]))
    return [*causes, Cause("Unexplained", "rest", due_to.unexplained[:, 0])]


def leading_causes(causes: Iterable[Cause], sign: int) -> list[Cause]:
    """The largest cause in this direction, and the next if it is nearly as large."""
    ranked = sorted((c for c in causes if sign * c.rows[0] > 0), key=lambda c: -abs(c.rows[0]))
    return [c for c in ranked[:2] if c.rows[0] / ranked[0].rows[0] >= _NEARLY_AS_LARGE]


def _records_label(due_to: DueTo) -> str:
    versus, period = due_to.versus.span, due_to.period.span
    extra, unit = period.periods_seen - versus.periods_seen, period.dated.calendar.unit
    each_period = (len(span.positions) / span.periods_seen for span in (versus, period))
    if not extra or len(set(each_period)) > 1:
        return "Missing records"
    return f"{count(abs(extra), unit)} {'more' if extra > 0 else 'fewer'}"


def _summary(drivers: DriverResult, due_to: DueTo, level: float, *, per_record: bool) -> str:
    versus, period, total = due_to.versus, due_to.period, due_to.total
    records = period.answers.records
    subject = records.settings.target + f" {records.each}" * per_record
    if len(records.groups) < len(drivers.whole.records.groups) and drivers.asked.only:
        subject += f" in {listing(records.groups, most=5)}"
    relative = f" ({percent(abs(total) / versus.actual)})" if versus.actual > 0 else ""
    moved = f"{outcome(abs(total))}{relative} {'more' if total > 0 else 'less'} than"
    sentence = (
        f"In {period.span.label}, {subject} came to {outcome(period.actual)}, which is "
        f"{moved if total else 'the same as'} in {versus.span.label}."
    )
    causes = _causes(drivers, due_to, zip(drivers.settings.drivers, due_to.drivers.T, strict=True))
    ways = [("lift", 1), ("drag", -1)]
    unsure = []
    for word, sign in ways if total >= 0 else reversed(ways):
        for rank, cause in zip(("largest", "next"), leading_causes(causes, sign), strict=False):
            amount = outcome(cause.rows[0], signed=True)
            if cause is causes[-1]:
                sentence += f" The {rank} {word}, {amount}, is unexplained."
                continue
            lower, upper = interval_of(cause.rows, level)
            bounds = bracketed(lower, upper, outcome)
            sentence += f" The {rank} {word} is {cause.label}, {amount}{bounds}."
            unsure += [cause.label] * bool(lower <= 0 <= upper)
    if unsure:
        sentence += f" The data cannot tell the part of {listing(unsure)} from none."
    return sentence
