"""Checks of a baseline: its placebo date, its fit and its assumptions."""

import numpy as np

from apportion import wording
from apportion.impact.baselines.contest import FITTED_SHARE, Baseline
from apportion.impact.baselines.forecast import SHORTEST_HISTORY, Forecast
from apportion.impact.baselines.matched_controls import (
    lapses_are_hidden,
    lives_differ,
    matches_are_close,
)
from apportion.impact.estimates import Estimate, bounds_text, excludes_zero
from apportion.impact.panel.data import Panel
from apportion.results import Check, Row
from apportion.tables.columns import quoted

_GOOD_SMAPE = 0.15
"""A rule of thumb. It decides only whether the reader is warned."""


def placebo(baseline: Baseline, lead: int | None) -> tuple[Estimate | None, Check]:
    """The impact of a date on which nothing happened, `lead` periods before the real one."""
    forecast = baseline.forecast
    task, unit = forecast.task, forecast.task.panel.timeline.unit
    lead = lead or max(1, int(np.median(task.history[task.panel.treated].sum(axis=1))) // 4)
    pretend = task.earlier(lead)
    if pretend is None:
        seen = f"The history is too short for a pretend date {wording.count(lead, unit)} early."
        advice = "Add history, or try a later one."
        return None, Check("Placebo date", "review", seen, advice, "placebo")
    found = Forecast(forecast.forecaster, pretend).mean()
    row = Row("", "", *found.with_bounds(task.level))
    seen = (
        f"A pretend date {wording.count(lead, unit)} early shows an impact of "
        f"{wording.number(row.estimate, signed=True)}{bounds_text(row, task.level)}."
    )
    if not excludes_zero(row):
        return found, Check("Placebo date", "pass", seen)
    if task.run_up.is_clear:
        return found, Check("Placebo date", "review", seen, "The run-up accounts for some of it.")
    grave = found.p_value < 0.005 and abs(found.value) > abs(forecast.gaps.mean()) / 4
    advice = "Nothing had happened yet, so the baseline may be off by as much. Check the dates."
    return found, Check("Placebo date", "fail" if grave else "review", seen, advice)


def short_histories(whole: Panel, measured: Panel, needed: int) -> list[Check]:
    short = whole.units[whole.after.sum(axis=1) > 0].difference(measured.units)
    if short.empty:
        return []
    seen = (
        f"Left out {wording.count(len(short), 'treated unit')} without "
        f"{wording.count(needed, whole.timeline.unit)} of history: {quoted(short)}."
    )
    return [Check("History", "review", seen, "Add earlier data to include them.")]


def coverage_text(whole: Panel, measured: Panel) -> str:
    """For a headline whose total is not of all the treated."""
    units, covered = (int(each.after.any(axis=1).sum()) for each in (whole, measured))
    if covered < units:
        return f" That covers {covered:,} of the {units:,} treated units."
    periods, covered = (int(each.after.any(axis=0).sum()) for each in (whole, measured))
    treated = wording.count(periods, f"treated {whole.timeline.unit}")
    return f" That covers {covered:,} of the {treated}." if covered < periods else ""


def failure_text(checks: list[Check]) -> str:
    """For the headline, which is often all that is read."""
    failed = quoted(check.name for check in checks if check.verdict == "fail")
    return f" It may be far off, as it fails on {failed}." if failed else ""


def baseline_checks(baseline: Baseline, panel: Panel) -> list[Check]:
    forecast = baseline.forecast
    task = forecast.task
    smape = baseline.scores["smape"][baseline.scores["verdict"] == "Chosen"].iloc[0]
    seen = (
        f"“{forecast.forecaster.name}” missed the last {1 - FITTED_SHARE:.0%} of the history by "
        f"{wording.percent(smape)} (SMAPE)."
    )
    advice = "The metric is hard to forecast, or close to zero. Rely on the interval."
    checks = [
        *task.checks,
        Check("Forecast", "pass", seen)
        if smape < _GOOD_SMAPE
        else Check("Forecast", "review", seen, advice),
    ]
    checks += short_histories(panel, task.panel, SHORTEST_HISTORY)
    if task.run_up.is_clear:
        seen = (
            "Units had a dip or a spike just before treatment. Their return to normal is in the "
            "baseline, and is not credited."
        )
        advice = "If the treatment itself began earlier, correct the dates."
        checks.append(Check("Run-up", "review", seen, advice))
    if lapses_are_hidden(task.panel):
        seen = (
            "The treated were more often still active than the never treated, and purchases are "
            "too occasional to match them by that. Their later lapses count against the treatment."
        )
        advice = "Add the rows up into periods in which an active customer nearly always buys."
        checks.append(Check("Life cycle", "fail", seen, advice))
    elif forecast.bias and matches_are_close(task.panel):
        seen = (
            "Units joined or lapsed at different times, so each is set against never treated "
            "units at the same point of their lives."
        )
        checks.append(Check("Life cycle", "pass", seen))
    elif lives_differ(task.panel):
        seen = (
            "Units joined or lapsed at different times, and their own trends cannot foresee that."
        )
        advice = "If new units ramp up and level off, add never treated units of the same ages."
        checks.append(Check("Life cycle", "review", seen, advice))
    if forecast.follows_untreated or (len(task.controls) and forecast.forecaster.uses_untreated):
        seen = "The baseline follows the seasons and shocks seen where there was no treatment."
        checks.append(Check("Outside events", "pass", seen))
    else:
        seen = "Too few untreated units show what else happened after treatment, so it is forecast."
        advice = "Add untreated units or control series if something else changed at that time."
        checks.append(Check("Outside events", "review", seen, advice))
    return checks
