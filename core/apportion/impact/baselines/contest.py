"""Forecasters compete on the time before treatment, and the winner gives the baseline."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import DoesNotApplyError, InputError
from apportion.impact.baselines.forecast import FORECASTERS, SHORTEST_HISTORY, Forecast, Task
from apportion.impact.baselines.history import inspect_history, units_are_alike
from apportion.impact.baselines.trends import RunUp
from apportion.impact.baselines.twins import picking_delay
from apportion.impact.estimates import FEWEST_PEERS, Estimate
from apportion.impact.panel import Panel
from apportion.impact.settings import ForecasterKey
from apportion.results import Progress

FITTED_SHARE = 0.7
LONGEST_HISTORY = 750
"""Periods before the first treatment: two years of days. Older ones cost more than they tell."""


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
        return found.widened(float(np.sqrt(doubt)))


def task_for(panel: Panel, seasons: tuple[float, ...], level: float) -> Task:
    """The treated periods of every unit with enough history to forecast from."""
    first = int(panel.start[panel.before.any(axis=1)].min(initial=len(panel.timeline)))
    panel = panel.since(max(0, first - LONGEST_HISTORY))
    panel = panel.only(panel.before.sum(axis=1) >= SHORTEST_HISTORY)
    if not panel.after.any():
        raise DoesNotApplyError(
            f"No treated unit has the {SHORTEST_HISTORY} periods of history that a forecast needs."
        )
    controls = panel.values[:0]
    few = min(panel.after.any(axis=1).sum(), (~panel.treated).sum()) < FEWEST_PEERS
    if few and not units_are_alike(panel):
        # Too few to average: each untreated unit becomes a control series with its own weight.
        needed = panel.seen[panel.treated].any(axis=0)
        series = panel.values[~panel.treated & (panel.seen[:, needed].mean(axis=1) >= 0.9)]
        controls = pd.DataFrame(series.T).interpolate(limit_direction="both").to_numpy(float).T
        panel = panel.only(panel.treated)
    delay = picking_delay(panel)
    return Task(panel, panel.before, panel.after, controls, seasons, level, picking_delay=delay)


def best_baseline(task: Task, chosen: ForecasterKey | None, progress: Progress) -> Baseline:
    progress(0.1, "Looking for a dip or a spike before treatment")
    keys = _entrants(task)
    run_up, favoured = inspect_history(task, keys)
    task = replace(task, run_up=run_up)
    trial = _trial(task)
    if chosen and chosen not in keys:
        raise InputError(f"“{FORECASTERS[chosen].name}” does not apply to this data.")
    smape, miss, noise = {}, {}, np.inf
    for done, key in enumerate(keys):
        progress(0.2 + 0.5 * done / len(keys), f"Trying: {FORECASTERS[key].name}")
        forecast = Forecast(FORECASTERS[key], trial)
        smape[key], miss[key] = _errors(forecast)
        if key in ("line", "growth"):
            noise = min(noise, forecast.mean().error)

    # A forecaster needs a clearer win the more its forecasts scatter, or the more it assumes.
    head_start = {"line": 1.0, "proportional": 0.05, "growth": 0.02, "curve": 0.005, "alone": 0.005}
    if favoured == "growth":
        head_start |= {"proportional": 1.5, "growth": 3.5}
    if favoured == "proportional":
        head_start["proportional"] = 20.0
    # Control series carry a single series' growth; for anything else "flat" would credit it.
    head_start["flat"] = 4.0 if len(task.controls) and task.panel.treated.sum() == 1 else 0.0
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
        "alone": len(task.controls) > 0 or not task.panel.treated.all(),
    }
    return [key for key in FORECASTERS if applies.get(key, True)]


def _trial(task: Task) -> Task:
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
