"""Which channel to test next: the one whose uncertain ROI costs the plan most.

A channel's figure is the expected value of perfect information on its ROI: how much better the plan
would do, on average over the posterior, if it were made again once that ROI was known.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.budget.measures import ROI, SPEND_NOW
from apportion.drivers.budget.plan import BudgetResult
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.model import Scaled, quick_factor
from apportion.drivers.records import Records
from apportion.errors import DoesNotApplyError
from apportion.results import Check, Measure, Result, tidy
from apportion.tables.periods.calendar import DAYS_A_YEAR
from apportion.wording import bracketed, listing, outcome

TEST_VALUE = Measure(
    "test_value",
    "Worth of knowing",
    "outcome",
    "How much more the plan would bring, on average, if this channel's ROI were known.",
)
_ASKED, _POINTS = 5, 41  # Spends at which the model is asked, and at which a plan is tried.
_FINDINGS = 10  # What a test might find. Of 400 draws, each then has 40.
_NEGLIGIBLE = 1e-7  # Of what the channels that can move bring.


@dataclass(frozen=True, kw_only=True, eq=False)
class NextTestResult(Result):
    """The channels that the plan can move, the one most worth testing first."""

    MEASURES = (TEST_VALUE, ROI, SPEND_NOW)

    returns: ReturnsResult
    channel: str | None
    """None where no test is likely to change the plan."""


class _SpendCurve(NamedTuple):
    """Even spends between a channel's bounds, and rows of what each adds to the least."""

    spends: Floats
    gains: Floats


def next_test(plan: BudgetResult) -> NextTestResult:
    """Rank the channels by what doubt about their ROI costs this plan, within its bounds.

    >>> from apportion import DriverSettings, analyse_budget, analyse_drivers
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> plan = analyse_budget(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> sorted(next_test(plan).measure("test_value").index)
    ['Search', 'Social', 'TV']
    """
    returns, drivers = plan.returns, plan.returns.drivers
    ranges, planned = _room(plan)
    if not ranges:
        raise DoesNotApplyError("Choosing a test needs a spend that can move.")
    curves = {name: gain_curve(returns, name, *ends) for name, ends in ranges.items()}
    spare = sum(
        planned[name] * returns.channels[name].spend - curves[name][0][0] for name in ranges
    )
    kept = []
    if plan.settings.most_profit and returns.value:
        # Money that is not spent is worth itself, as if it were one more channel.
        room = sum(np.ptp(curve.spends) for curve in curves.values())
        kept, spare = (
            [_SpendCurve(np.array([0, room]), np.array([[0, room / returns.value]]))],
            room,
        )
    type1 = dict(
        zip(drivers.settings.drivers, drivers.contributions.bases["data"].type1.T, strict=True)
    )
    worth = {
        name: _worth(
            curve, type1[name], [*kept, *(c for c in curves.values() if c is not curve)], spare
        )
        for name, curve in curves.items()
    }
    ranked = sorted(worth, key=lambda name: -worth[name])
    matters = worth[ranked[0]] > _NEGLIGIBLE * sum(abs(type1[name][0]) for name in ranked)
    rows = [TEST_VALUE.row(name, worth[name]) for name in ranked]
    rows += [returns.row(name, each.key) for each in (ROI, SPEND_NOW) for name in ranked]
    return NextTestResult(
        table=tidy(rows),
        checks=tuple(_checks(returns, ranked)),
        summary=drivers.about_window(_summary(returns, ranked, worth) if matters else _NONE),
        claim=returns.claim,
        returns=returns,
        channel=ranked[0] if matters else None,
    )


def records_a_year(records: Records) -> float | None:
    """A test's cost is set against what it brings over a year, in all the groups."""
    if records.calendar is None or records.periods is None or records.numbering:
        return None
    return len(records) / len(np.unique(records.periods)) * DAYS_A_YEAR / records.calendar.step_days


def _room(plan: BudgetResult) -> tuple[dict[str, tuple[float, float]], dict[str, float]]:
    """The bounds and the planned spend of each channel that can move, as factors on today's."""
    records = plan.reference.scale() * len(plan.reference.planned)  # That an amount is for.
    today = {name: records * plan.returns.channels[name].spend for name in plan.planned}
    moving = {
        name: plan.limits[name] for name in today if today[name] and plan.limits[name].is_open
    }
    ranges = {name: (at.low / today[name], at.high / today[name]) for name, at in moving.items()}
    return ranges, {name: plan.planned[name] / today[name] for name in moving}


def gain_curve(returns: ReturnsResult, name: str, low: float, high: float) -> _SpendCurve:
    from scipy.interpolate import CubicSpline

    asked = np.unique([quick_factor(factor) for factor in np.linspace(low, high, _ASKED)])
    asked = asked if len(asked) > 1 else np.array([low, high])
    # A plan pays for the spend that a channel induces, so that spend does not follow for nothing.
    fed = {fed for _, fed in returns.drivers.settings.feeds}
    others = {n: Scaled(1.0) for n in returns.paid if n in fed and not returns.channels[n].stuck}
    rows = returns.drivers.model.expect([{**others, name: Scaled(at)} for at in asked]).rows
    factors = np.linspace(low, high, _POINTS)
    expected = CubicSpline(asked, rows, axis=1)(factors)
    return _SpendCurve(factors * returns.channels[name].spend, expected - expected[:, :1])


def _worth(own: _SpendCurve, lost: Floats, others: Sequence[_SpendCurve], spare: float) -> float:
    """`lost` has the rows of what a test measures, and `spare` is the money above the minimums."""
    if not others:
        return 0.0
    # The other channels take what is left, the steepest stretches of their curves first.
    widths = np.concatenate([np.diff(curve.spends) for curve in others])
    rises = np.concatenate([np.diff(curve.gains[0]) for curve in others])
    order = np.argsort(-rises / widths)
    taken, gained = (np.append(0, steps[order].cumsum()) for steps in (widths, rises))
    left = spare - (own.spends - own.spends[0])
    misses = np.abs(left - left.clip(0, taken[-1]))
    is_feasible = misses <= misses.min() + 1e-9 * spare
    findings = np.array_split(own.gains[1:][np.argsort(lost[1:])], _FINDINGS)
    plans = np.array([draws.mean(axis=0) for draws in findings]) + np.interp(left, taken, gained)
    plans = plans[:, is_feasible]
    return max(float(plans.max(axis=1).mean() - plans.mean(axis=0).max()), 0.0)


_NONE = "No test is likely to change this plan: it holds for any plausible ROI of each channel."


def _summary(returns: ReturnsResult, ranked: list[str], worth: Mapping[str, float]) -> str:
    first, roi = ranked[0], returns.row(ranked[0], ROI.key)
    records, span = 1.0, returns.each
    if per_year := records_a_year(returns.drivers.records):
        records, span = per_year, "a year"
    doubt = bracketed(roi.lower, roi.upper)
    sentence = (
        f"Test {first} next. Not knowing its ROI{doubt} costs the plan about "
        f"{outcome(records * worth[first])} in {returns.drivers.settings.target} {span}"
    )
    if not ranked[1:]:
        return f"{sentence}."
    return f"{sentence}, against {outcome(records * worth[ranked[1]])} for {ranked[1]}."


def _checks(returns: ReturnsResult, ranked: list[str]) -> Iterator[Check]:
    seen = "The figures are for an exact test, and for the doubt that the model knows of."
    advice = "Test a channel that follows demand too, however sure the model is of it."
    yield Check("What a test is worth", "pass", seen, advice)
    if national := [name for name in ranked if name in returns.drivers.records.national]:
        seen = f"So far {listing(national)} has only been bought nationally."
        yield Check("National channels", "pass", seen, "A geo test needs it bought by region.")
