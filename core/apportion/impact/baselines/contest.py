"""Forecasters compete on the time before treatment, and the winner gives the baseline."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import DoesNotApplyError, InputError
from apportion.impact.baselines.forecast import Forecast, Forecaster, Task
from apportion.impact.baselines.trends import RunUp
from apportion.impact.estimates import FEWEST_PEERS, Estimate
from apportion.impact.panel import Panel
from apportion.impact.settings import ForecasterKey
from apportion.results import Progress

FORECASTERS: dict[ForecasterKey, Forecaster] = {
    "line": Forecaster("Straight line", 1),
    "proportional": Forecaster("Straight line, swings in proportion", 1, "proportional"),
    "growth": Forecaster("Steady growth rate", 1, "log"),
    "curve": Forecaster("Curved trend", 2),
    "alone": Forecaster("Straight line, ignoring the untreated", 1, uses_untreated=False),
    "flat": Forecaster("No trend of its own", 0),
}
SHORTEST_HISTORY = 5
FITTED_SHARE = 0.7
_LONGEST_RUN_UP = 4
_MOST_UNITS_FOR_RUN_UP = 20_000


@dataclass(frozen=True, eq=False)
class Baseline:
    """The winner's forecast, with the rivals that the contest could not rule out."""

    forecast: Forecast
    rivals: list[tuple[float, Floats]]
    """Each one's plausibility, and its gaps."""
    scores: pd.DataFrame
    """By forecaster: `smape`, `plausibility` and `verdict`."""

    def total(self, weights: Floats, scatter: Floats | None = None) -> Estimate:
        """As the forecast's, with the doubt about the winner added (Buckland and others, 1997)."""
        found = self.forecast.total(weights, scatter)
        doubt = sum(share * (weights @ gaps - found.value) ** 2 for share, gaps in self.rivals)
        return found._replace(error=float(np.sqrt(found.error**2 + doubt)))


def task_for(panel: Panel, seasons: tuple[float, ...], level: float) -> Task:
    """The treated periods of every unit with enough history to forecast from."""
    panel = panel.only(panel.before.sum(axis=1) >= SHORTEST_HISTORY)
    if not panel.after.any():
        raise DoesNotApplyError(
            f"No treated unit has the {SHORTEST_HISTORY} periods of history that a forecast needs."
        )
    controls = panel.values[:0]
    if min(panel.after.any(axis=1).sum(), (~panel.treated).sum()) < FEWEST_PEERS:
        # Too few to average: each untreated unit becomes a control series with its own weight.
        needed = panel.seen[panel.treated].any(axis=0)
        series = panel.values[~panel.treated & (panel.seen[:, needed].mean(axis=1) >= 0.9)]
        controls = pd.DataFrame(series.T).interpolate(limit_direction="both").to_numpy(float).T
        panel = panel.only(panel.treated)
    return Task(panel, panel.before, panel.after, controls, seasons, level)


def earlier(task: Task, periods: int) -> Task | None:
    """The same task with a pretend date, or None where that leaves too little history."""
    panel = task.panel.brought_forward(periods)
    panel = panel.only(panel.before.sum(axis=1) >= SHORTEST_HISTORY - 1)
    if not panel.after.any():
        return None
    return Task(panel, panel.before, panel.after, task.controls, task.seasons, task.level)


def best_baseline(task: Task, chosen: ForecasterKey | None, progress: Progress) -> Baseline:
    progress(0.1, "Looking for a dip or a spike before treatment")
    task = _with_run_up(task)
    trial = _trial(task)
    keys = _entrants(task)
    if chosen and chosen not in keys:
        raise InputError(f"“{FORECASTERS[chosen].name}” does not apply to this data.")
    smape, miss, noise, logs_fit_better = {}, {}, 0.0, False
    for done, key in enumerate(keys):
        progress(0.2 + 0.5 * done / len(keys), f"Trying: {FORECASTERS[key].name}")
        forecast = Forecast(FORECASTERS[key], trial)
        smape[key], miss[key] = _errors(forecast)
        if key == "line":
            noise = max(forecast.mean().error, 1e-9 * float(np.nanmax(np.abs(task.panel.values))))
            logs_fit_better = _noise_grows_with_size(forecast)

    # A forecaster needs a clearer win the more its forecasts scatter, or the more it assumes.
    head_start = {"line": 1.0, "proportional": 0.05, "growth": 0.02, "curve": 0.005, "alone": 0.005}
    if logs_fit_better:
        head_start |= {"proportional": 0.5, "growth": 2.0}
    head_start["flat"] = 1.0 if len(task.controls) and task.panel.treated.sum() == 1 else 0.0
    scores = pd.DataFrame({"smape": smape})
    eligible = [chosen] if chosen else [key for key in keys if head_start[key]]
    misfit = pd.Series({key: (miss[key] / (noise or 1)) ** 2 / 2 for key in eligible})
    odds = np.exp(misfit.min() - misfit) * (1.0 if chosen else pd.Series(head_start)[eligible])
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
        if key != winner and share > 0.05
    ]
    return Baseline(Forecast(FORECASTERS[winner], task), rivals, scores)


def _entrants(task: Task) -> list[ForecasterKey]:
    lowest, highest = np.nanmin(task.panel.values), np.nanmax(task.panel.values)
    applies = {
        "proportional": lowest >= 0 and len(task.panel.start) >= FEWEST_PEERS and highest > 0,
        "growth": min(lowest, task.controls.min(initial=1)) > 0,
        "curve": task.history.sum(axis=1).min() >= SHORTEST_HISTORY + task.run_up.periods,
        "alone": len(task.controls) > 0 or not task.panel.treated.all(),
    }
    return [key for key in FORECASTERS if applies.get(key, True)]


def _trial(task: Task) -> Task:
    """Fit on the first 70% of each treated unit's history, and score on the rest."""
    history = task.history
    treated = task.panel.treated[:, None]
    if task.run_up.periods:
        trail = np.log(0.1) / np.log(max(task.run_up.persistence, 0.01))
        settled = task.panel.since_start < -task.run_up.periods - int(trail)
        history = history & (~treated | settled | (history.cumsum(axis=1) <= SHORTEST_HISTORY))
    count = history.cumsum(axis=1, dtype=np.int32)
    wanted = history & treated & (count > np.rint(FITTED_SHARE * count[:, -1:]))
    return Task(task.panel, history & ~wanted, wanted, task.controls, task.seasons, task.level)


def _errors(forecast: Forecast) -> tuple[float, float]:
    """SMAPE and mean absolute error of the aligned curve, each period weighed by its units."""
    task = forecast.task
    lead = -task.since_start
    units = np.bincount(lead)
    actual = np.bincount(lead, task.panel.values[task.wanted])
    missed = np.bincount(lead, forecast.gaps)
    size = np.abs(actual) + np.abs(actual - missed)
    smape = np.divide(2 * np.abs(missed), size, out=np.zeros(len(size)), where=size > 0)
    return float(np.average(smape, weights=units)), float(np.abs(missed).sum() / units.sum())


def _noise_grows_with_size(forecast: Forecast) -> bool:
    """Whether errors are likelier as percentages than as amounts."""
    history = forecast.task.history
    actual, fitted = forecast.task.panel.values[history], forecast.baseline[history]
    size = (np.abs(actual) + np.abs(fitted)).clip(1e-100)
    errors = actual - fitted
    return bool(
        np.mean((errors / size) ** 2) * np.exp(2 * np.log(size).mean()) < np.mean(errors**2)
    )


def _with_run_up(task: Task) -> Task:
    """Find units chosen for an unusual spell, whose return to normal is no effect of treatment."""
    panel = task.panel
    lengths = task.history[panel.treated].sum(axis=1)
    if len(lengths) < FEWEST_PEERS:
        return task
    stride = -(-len(panel.start) // _MOST_UNITS_FOR_RUN_UP)
    some = replace(task, panel=panel.only(np.arange(len(panel.start)) % stride == 0))
    longest = min(_LONGEST_RUN_UP, int(np.median(lengths)) - SHORTEST_HISTORY)
    for periods in range(longest, 0, -1):
        pretend = earlier(some, periods)
        if (
            pretend is None
            or not (first := pretend.wanted & (pretend.panel.since_start == 0)).any()
        ):
            continue
        pretend = replace(pretend, wanted=first)
        straight = Forecast(FORECASTERS["line"], pretend)
        # A bend in the trend also lifts the last periods, but leaves a curved trend nothing to see.
        if (step := straight.mean()).p_value < 0.002:
            curved = Forecast(FORECASTERS["curve"], pretend).mean()
            if curved.p_value < 0.05 and curved.value * step.value > 0:
                return _after_run_up(task, RunUp(periods, straight.persistence))
    return task


def _after_run_up(task: Task, run_up: RunUp) -> Task:
    settled = task.history & (task.panel.since_start < -run_up.periods)
    kept = ~task.panel.treated | (settled.sum(axis=1) >= 3)
    panel = task.panel.only(kept)
    return replace(task, panel=panel, history=panel.before, wanted=panel.after, run_up=run_up)
