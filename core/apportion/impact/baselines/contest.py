"""Forecasters compete on the time before treatment, and the winner gives the baseline."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats, Ints
from apportion.errors import DoesNotApplyError, InputError
from apportion.impact.baselines.controls import with_controls
from apportion.impact.baselines.forecast import (
    FORECASTERS,
    SHORTEST_HISTORY,
    Forecast,
    ForecastTask,
)
from apportion.impact.baselines.history import inspect_history, units_are_alike
from apportion.impact.baselines.matched_controls import picking_delay
from apportion.impact.baselines.settings import ForecasterKey
from apportion.impact.baselines.trends import RunUp
from apportion.impact.estimates import FEWEST_PEERS, Estimate, sums_by
from apportion.impact.panel.data import Panel
from apportion.results import Check, Progress
from apportion.tables.columns import quoted

FITTED_SHARE = 0.7
"""Of each history: the usual 70 to 30 split between fitting and scoring."""
LONGEST_HISTORY = 750
"""Periods before the first treatment: two years of days. Older ones cost more than they tell."""
_PRIOR_ODDS: dict[ForecasterKey, float] = {
    "line": 1.0,
    "proportional": 0.05,
    "growth": 0.02,
    "curve": 0.005,
    "alone": 0.005,
}
"""A forecaster needs a clearer win the more its forecasts scatter, or the more it assumes.

Without them the lowest SMAPE is often luck: benchmarks/forecaster_contest.py measures the harm.
"""
_FAVOURED_ODDS: dict[ForecasterKey, dict[ForecasterKey, float]] = {
    "growth": {"proportional": 1.5, "growth": 3.5},
    "proportional": {"proportional": 20.0},
}
"""The odds that replace those above, where the history favours a forecaster's scale."""
_FLAT_ODDS_WITH_CONTROLS = 4.0
"""Control series carry a single series' growth; for anything else "flat" would credit it."""
_PLAUSIBLE = 0.05
"""Each rival costs a forecast, so those with less weight than this are left out of the interval."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """The winner's forecast, with the rivals that the contest could not rule out."""

    forecast: Forecast
    rivals: list[tuple[float, Floats]]
    """Each one's plausibility, and its gaps."""
    scores: pd.DataFrame
    """By forecaster: `smape`, `plausibility` and `verdict`."""

    @property
    def scores_by_name(self) -> pd.DataFrame:
        return self.scores.rename(index=lambda key: FORECASTERS[key].name)

    def total(self, weights: Floats, scatter: Floats | None = None) -> Estimate:
        """As the forecast's, plus the uncertainty of model choice (Buckland and others, 1997)."""
        found = self.forecast.total(weights, scatter)
        model_variance = sum(
            share * (weights @ gaps - found.value) ** 2 for share, gaps in self.rivals
        )
        return found.widened(float(np.sqrt(model_variance)))


def task_for(
    panel: Panel, seasons: tuple[float, ...], level: float, controls: pd.DataFrame | None = None
) -> ForecastTask:
    """The treated periods of every unit with enough history. `controls` is series × periods."""
    first = int(panel.start[panel.before.any(axis=1)].min(initial=len(panel.timeline)))
    whole = panel.since(max(0, first - LONGEST_HISTORY))
    panel, checks = _with_history(whole), []
    if len(short := whole.units[~whole.treated].difference(panel.units)):
        seen = (
            f"Left out {wording.count(len(short), 'never treated unit')} with too few periods to "
            f"show a trend: {quoted(short)}."
        )
        checks.append(Check("Untreated units", "pass", seen))
    few = min(panel.after.any(axis=1).sum(), (~panel.treated).sum()) < FEWEST_PEERS
    if controls is None and few and not units_are_alike(panel):
        # Too few to average: each untreated unit becomes a control series with its own weight.
        controls = pd.DataFrame(panel.values[~panel.treated], panel.units[~panel.treated])
        panel = panel.only(panel.treated)
    series = panel.values[:0]
    if controls is not None:
        panel, series, about_controls = with_controls(panel, controls.iloc[:, -series.shape[1] :])
        panel, checks = _with_history(panel), checks + about_controls
    task = ForecastTask(panel, panel.before, panel.after, series, seasons, level)
    return replace(task, picking_delay=picking_delay(panel), checks=tuple(checks))


def _with_history(panel: Panel) -> Panel:
    panel = panel.only(panel.before.sum(axis=1) >= SHORTEST_HISTORY)
    if not panel.after.any():
        raise DoesNotApplyError(
            f"No treated unit has the {SHORTEST_HISTORY} periods of history that a forecast needs."
        )
    return panel


def best_baseline(task: ForecastTask, chosen: ForecasterKey | None, progress: Progress) -> Baseline:
    progress(0.1, "Looking for a dip or a spike before treatment")
    keys = _entrants(task)
    run_up, favoured = inspect_history(task, keys)
    task = replace(task, run_up=run_up)
    trial = _trial(task)
    if chosen and chosen not in keys:
        name = FORECASTERS[chosen].name
        raise InputError(f"“{name}” does not apply to this data.", setting="forecaster")
    smape, noise = {}, np.inf
    for done, key in enumerate(keys):
        progress(0.2 + 0.5 * done / len(keys), f"Trying: {FORECASTERS[key].name}")
        forecast = Forecast(FORECASTERS[key], trial)
        smape[key] = _smape(forecast)
        if key in ("line", "growth"):
            noise = min(noise, forecast.mean().error)

    prior = _PRIOR_ODDS | _FAVOURED_ODDS.get(favoured, {})
    is_controlled_series = len(task.controls) and task.panel.treated.sum() == 1
    prior["flat"] = _FLAT_ODDS_WITH_CONTROLS if is_controlled_series else 0.0
    scores = pd.DataFrame({"smape": smape})
    eligible = [chosen] if chosen else [key for key in keys if prior[key]]
    misfit = (scores["smape"][eligible] / (_smape_by_chance(trial, noise) or 1)) ** 2 / 2
    odds = np.exp(misfit.min() - misfit) * (1.0 if chosen else pd.Series(prior)[eligible])
    scores["plausibility"] = (odds / odds.sum()).reindex(keys, fill_value=0.0)
    winner = keys[int(scores["plausibility"].argmax())]
    scores["verdict"] = np.select(
        [scores.index == winner, scores["smape"] >= scores["smape"][winner]],
        ["Chosen", "Scored worse"],
        np.where(scores.index.isin(eligible) | bool(chosen), "No clear win", "Ignores growth"),
    )

    progress(0.7, "Forecasting the baseline")
    rivals = [
        (share, Forecast(FORECASTERS[key], task).gaps)
        for key, share in zip(keys, scores["plausibility"], strict=True)
        if key != winner and share > _PLAUSIBLE
    ]
    return Baseline(Forecast(FORECASTERS[winner], task), rivals, scores)


def _entrants(task: ForecastTask) -> list[ForecasterKey]:
    lowest, highest = np.nanmin(task.panel.values), np.nanmax(task.panel.values)
    applies = {
        "proportional": lowest >= 0 and len(task.panel.start) >= FEWEST_PEERS and highest > 0,
        "growth": min(lowest, task.controls.min(initial=1)) > 0,
        "alone": len(task.controls) > 0 or not task.panel.treated.all(),
    }
    return [key for key in FORECASTERS if applies.get(key, True)]


def _trial(task: ForecastTask) -> ForecastTask:
    """Fit on the first 70% of each treated unit's history, and score on the rest."""
    history = task.history
    treated = task.panel.treated[:, None]
    if task.run_up.is_clear:
        trail = np.log(0.1) / np.log(max(task.run_up.persistence, 0.01))
        settled = task.panel.since_start < -task.run_up.periods - int(trail)
        history = history & (~treated | settled | (history.cumsum(axis=1) <= SHORTEST_HISTORY))
    count = history.cumsum(axis=1, dtype=np.int32)
    wanted = history & treated & (count > np.rint(FITTED_SHARE * count[:, -1:]))
    return replace(task, history=history & ~wanted, wanted=wanted, run_up=RunUp())


def _smape(forecast: Forecast) -> float:
    """Of the aligned curve, each period weighed by its units."""
    units, actual = _curve(forecast.task)
    missed = np.bincount(-forecast.task.since_start, forecast.gaps)
    size = np.abs(actual) + np.abs(actual - missed)
    smape = np.divide(2 * np.abs(missed), size, out=np.zeros(len(size)), where=size > 0)
    return float(np.average(smape, weights=units))


def _smape_by_chance(trial: ForecastTask, noise: float) -> float:
    """The score of a sound forecaster that is off by its standard error. SMAPE is at most 2."""
    units, actual = _curve(trial)
    size = np.maximum(np.abs(actual), noise * units / 2)
    smape = np.divide(noise * units, size, out=np.zeros(len(size)), where=size > 0)
    return float(np.average(smape, weights=units))


def _curve(trial: ForecastTask) -> tuple[Ints, Floats]:
    """By periods before treatment: the units that are scored, and their total."""
    lead = -trial.since_start
    return np.bincount(lead), sums_by(lead, trial.panel.values[trial.wanted])
