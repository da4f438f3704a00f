"""Whether two periods can be compared, and whether the model explains what lies between them."""

from collections.abc import Iterator

import numpy as np

from apportion.drivers.analysis import DriverResult
from apportion.drivers.change.due_to import DueTo
from apportion.drivers.checks.overall import model_check
from apportion.results import Check
from apportion.wording import count, listing, outcome, percent

_MOST_UNEXPLAINED = 0.25  # A judgement, as a share of all the parts' sizes.


def change_checks(drivers: DriverResult, due_to: DueTo) -> Iterator[Check]:
    yield model_check(drivers.checks)
    yield _like_for_like(due_to)
    versus, period = due_to.versus.span, due_to.period.span
    if shared := len(np.intersect1d(versus.positions, period.positions)):
        seen = f"The two periods share {count(shared, 'record')}, which cancel out."
        yield Check("Overlap", "review", seen, "Compare periods that lie apart.", "versus_from")
    if unknown := drivers.model.left_out:
        seen = f"The effect of {listing(unknown, most=20)} is unknown, and is shown as 0."
        yield Check("Left out", "review", seen, "Any real effect is in the other parts.")
    yield _unexplained(due_to)


def _like_for_like(due_to: DueTo) -> Check:
    spans = (due_to.period.span, due_to.versus.span)
    unit = spans[0].dated.calendar.unit
    lengths = [count(span.periods_seen, unit) for span in spans]
    if due_to.is_like_for_like:
        seen = f"The comparison is of {lengths[0]} with {lengths[1]}."
        return Check("Like for like", "pass", seen)
    now, then = (len(span.positions) + len(span.left_out) for span in spans)
    seen = (
        f"The period has {count(now, 'record')} in {lengths[0]}, against {then:,} in {lengths[1]}."
    )
    if blank := sum(len(span.left_out) for span in spans):
        seen += f" The totals hold {count(blank, 'record')} with a blank, which no cause explains."
    seen += f" That alone makes {outcome(due_to.records[0, 0], signed=True)}, a step of its own."
    return Check(
        "Like for like", "review", seen, "The drivers' parts hold their share of those records too."
    )


def _unexplained(due_to: DueTo) -> Check:
    rest = due_to.unexplained[0, 0]
    moved = np.abs(np.r_[due_to.drivers[0], due_to.base_parts[0], rest]).sum()
    share = abs(rest) / moved if moved else 0.0
    seen = f"{outcome(rest, signed=True)} is unexplained: {percent(share)} of all that moved."
    if share <= _MOST_UNEXPLAINED:
        return Check("Unexplained", "pass", seen)
    advice = "Look for a cause that the table lacks, or compare longer periods."
    return Check("Unexplained", "review", seen, advice)
