"""One forecaster's baseline for every treated unit, and the error of any sum of its gaps."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.impact.baselines import gaussian_process
from apportion.impact.baselines.matched_controls import (
    MatchedBias,
    MatchedControls,
    less_generation,
    lives_differ,
)
from apportion.impact.baselines.settings import ForecasterKey
from apportion.impact.baselines.trends import RunUp, Trends, ar1_correlation, noise_of
from apportion.impact.estimates import (
    FEWEST_PEERS,
    Estimate,
    centred,
    critical_value,
    from_influence,
    sums_by,
)
from apportion.impact.panel.data import Panel
from apportion.results import Check


@dataclass(frozen=True)
class Forecaster:
    name: str
    degree: int
    """Of each unit's own trend."""
    scale: Literal["additive", "proportional", "log"] = "additive"
    """How the shared movement reaches a unit: alike, by the unit's size, or as a percentage."""
    uses_untreated: bool = True


FORECASTERS: dict[ForecasterKey, Forecaster] = {
    "line": Forecaster("Straight line", 1),
    "proportional": Forecaster("Straight line, swings in proportion", 1, "proportional"),
    "growth": Forecaster("Steady growth rate", 1, "log"),
    "curve": Forecaster("Curved trend", 2),
    "alone": Forecaster("Straight line, ignoring the untreated", 1, uses_untreated=False),
    "flat": Forecaster("No trend of its own", 0),
}
SHORTEST_HISTORY = 5
"""Periods. The contest fits a trend to four of them, and scores it on the fifth."""
_SIZE_PASSES = 12
"""Of iterative proportional fitting. A panel without holes needs only one."""
_SMALLEST = 0.1
"""Of the average size: a unit with nothing in its history may still have something after it."""


@dataclass(frozen=True, eq=False)
class ForecastTask:
    """Forecast the `wanted` cells of a panel from its `history`."""

    panel: Panel
    history: Flags
    wanted: Flags
    controls: Floats
    """Series × periods that predict the panel, each with a weight of its own."""
    seasons: tuple[float, ...]
    level: float
    run_up: RunUp = RunUp()  # noqa: RUF009
    picking_delay: int = 0
    """The periods from a unit's date in the panel to when it was really picked."""
    checks: tuple[Check, ...] = ()
    """Word of what was left out of it."""

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        unit, period = np.nonzero(self.wanted)
        return unit, period

    @cached_property
    def since_start(self) -> Ints:
        return self.cells[1] - self.panel.start[self.cells[0]]

    @cached_property
    def matches(self) -> MatchedControls | None:
        if (~self.panel.treated).sum() < FEWEST_PEERS or not lives_differ(self.panel):
            return None
        matches = MatchedControls.of(
            self.panel, self.wanted, self.picking_delay, SHORTEST_HISTORY - 1
        )
        return matches if len(matches.key) else None

    def earlier(self, periods: int) -> "ForecastTask | None":
        """The same task with a pretend date, or None where that leaves too little history."""
        panel = self.panel.brought_forward(periods)
        panel = panel.only(panel.before.sum(axis=1) >= SHORTEST_HISTORY - 1)
        if not panel.after.any():
            return None
        delay, history, wanted = self.picking_delay + periods, panel.before, panel.after
        return ForecastTask(
            panel, history, wanted, self.controls, self.seasons, self.level, RunUp(), delay
        )


class Forecast:
    """Each unit's own trend, plus the movement that the untreated and not yet treated share."""

    def __init__(self, forecaster: Forecaster, task: ForecastTask) -> None:
        self.forecaster, self.task = forecaster, task
        panel, logged = task.panel, forecaster.scale == "log"
        included = (panel.treated | forecaster.uses_untreated).astype(np.float64)
        history = task.history
        values = self._scaled(panel.values, history)
        by_size = forecaster.scale == "proportional" and values.any()
        usual = _usual_level(values, history) if by_size else None
        self._size = included * _sizes(values, history, usual)
        self._trends = trends = Trends(history, panel.start, forecaster.degree, task.run_up)

        self._information = information = gaussian_process.Information.of(
            trends.information(self._size)
        )
        sums = included @ ((values - trends.fitted(values)) * history)
        path = information.solve(sums)
        fitted = _fitted(trends, values, self._size, path)
        self._residuals = (values - fitted) * history * included[:, None]
        self.persistence, understated = 0.0, 1.0
        spare = history.sum(axis=1) - trends.terms
        degrees = max(0, round(included @ spare) - len(information.strength))
        if degrees:
            own = self._residuals
            if task.matches and forecaster.uses_untreated:  # A life cycle is not lasting noise.
                own = less_generation(own, history, panel)
            self.persistence, understated = noise_of(own, trends, included > 0)

        self._movement = None
        untreated_seen = history[~panel.treated & (included > 0)].sum(axis=0)
        fewest = int(untreated_seen[task.wanted.any(axis=0)].min())
        self.follows_untreated = fewest >= FEWEST_PEERS
        """Whether untreated units showed the shared movement, so that it was not forecast."""
        if self.follows_untreated and not self._few:
            # The untreated units' residuals are too small by their own part in the movement.
            self._residuals *= np.sqrt(fewest / (fewest - 1))
        else:
            variance = np.vdot(self._residuals, self._residuals) * understated / max(degrees, 1)
            noise = gaussian_process.UnitNoise(float(variance), degrees, self.persistence)
            controls = task.controls if forecaster.uses_untreated else task.controls[:0]
            controls = np.log(controls) if logged else controls
            self._movement = gaussian_process.infer(
                information, sums, noise, task.seasons, controls
            )
            path = self._movement.path
            fitted = _fitted(trends, values, self._size, path)
        self._understated = understated
        self.baseline = self._unscaled(fitted, values, trends)

        self.bias = None
        if self._movement is None and task.matches:
            self.bias = self._bias_in(task.matches, path, usual)
            self.baseline[task.wanted] += self.bias.expected
        self.gaps = (panel.values - self.baseline)[task.wanted]

    def scatter(self, kind: Ints | None = None) -> Floats:
        """The gaps less those of cells of the same kind and age, whose effects should be alike."""
        periods = self.baseline.shape[1]
        kind = np.zeros_like(self.task.since_start) if kind is None else kind
        age = pd.factorize(kind * 2 * periods + self.task.since_start)[0]
        return centred(self.gaps, pd.factorize(age * periods + self.task.cells[1])[0], age, kind)

    def total(self, weights: Floats, scatter: Floats | None = None) -> Estimate:
        """A weighted sum of the gaps between actual and baseline, one weight a wanted cell."""
        every, used = weights, np.flatnonzero(weights)
        unit, period, weights = self.task.cells[0][used], self.task.cells[1][used], weights[used]
        value = float(weights @ self.gaps[used])
        scatter = self._scatter if scatter is None else scatter
        own = sums_by(unit, weights * scatter[used], len(self._size))
        rounding = self.task.panel.rounding * np.abs(weights).sum()
        if not rounding:
            return Estimate(0.0, 0.0)
        if self.bias:  # The matched controls share any error in the shared movement, so it cancels.
            influence = own - self.bias.influence(every, len(own))
            return from_influence(value, influence).widened(rounding)
        if self.forecaster.scale == "log":
            weights = weights * self.baseline[unit, period]
        shared = self._exposure(unit, period, weights * self._size[unit])
        if self._movement is None:
            influence = own - self._residuals @ self._information.solve(shared)
            return from_influence(value, influence).widened(rounding)

        level, noise_units, variance = self.task.level, 0.0, 0.0
        owners = np.unique(unit)
        if len(owners) < FEWEST_PEERS:
            for mine in (unit == owner for owner in owners):
                exposure = self._exposure(unit[mine], period[mine], weights[mine])
                if len(errors := self._errors_of_untreated(exposure)) >= FEWEST_PEERS:
                    widening = critical_value(level, len(errors)) / critical_value(level)
                    variance += float(np.mean(errors**2)) * widening**2
                else:
                    noise_units += float(exposure @ self._correlation @ exposure)
        else:
            variance = (from_influence(value, own).margin(level) / critical_value(level)) ** 2
        margin = self._movement.margin(shared, noise_units, variance, level)
        return Estimate(value, margin / critical_value(level)).widened(rounding)

    def mean(self) -> Estimate:
        return self.total(np.full(len(self.gaps), 1 / len(self.gaps)))

    @cached_property
    def _few(self) -> bool:
        return bool(self.task.wanted.any(axis=1).sum() < FEWEST_PEERS)

    @cached_property
    def _correlation(self) -> Floats:
        return ar1_correlation(self.persistence, self.baseline.shape[1])

    @cached_property
    def _scatter(self) -> Floats:
        return self.scatter()

    def _exposure(self, unit: Ints, period: Ints, weights: Floats) -> Floats:
        """How a weighted sum of gaps moves with a change, by period, in the units' values."""
        direct = np.bincount(period, weights, self.baseline.shape[1])
        return direct - self._trends.history_weights(unit, period, weights)

    def _errors_of_untreated(self, exposure: Floats) -> Floats:
        """What the same forecast misses in each untreated unit that was seen throughout."""
        task = self.task
        seen = task.history[:, exposure != 0].all(axis=1)
        return self._residuals[seen & ~task.panel.treated & (self._size > 0)] @ exposure

    def _bias_in(self, matches: MatchedControls, path: Floats, usual: Floats | None) -> MatchedBias:
        """The same forecast, made for the matched controls."""
        task, actual = self.task, self.task.panel.values[matches.unit]
        values = self._scaled(actual, matches.history)
        size = _sizes(values, matches.history, usual)
        trends = Trends(matches.history, matches.start, self.forecaster.degree, task.run_up)
        theirs = self._unscaled(_fitted(trends, values, size, path), values, trends)
        gaps = (actual - theirs)[matches.cells]
        if self.forecaster.scale == "log":
            return MatchedBias(matches, gaps, theirs[matches.cells], self.baseline[task.wanted])
        scales = size[matches.cells[0]], self._size[task.cells[0]]
        return MatchedBias(matches, gaps, *(each.clip(_SMALLEST) for each in scales))

    def _scaled(self, values: Floats, history: Flags) -> Floats:
        """The history on the forecaster's scale, and zero elsewhere."""
        if self.forecaster.scale == "log":
            return np.log(np.where(history, values, 1.0))
        return np.where(history, values, 0.0)

    def _unscaled(self, fitted: Floats, values: Floats, trends: Trends) -> Floats:
        if self.forecaster.scale != "log":
            return fitted
        # A forecast of the logarithm is not the logarithm of the mean.
        history = trends.history
        squares = ((values - fitted) ** 2 * history).sum(axis=1, keepdims=True)
        spare = history.sum(axis=1) - trends.terms
        variances = squares * self._understated / np.maximum(spare, 1)[:, None]
        fitted = fitted + variances * (1 - trends.leverage(self.persistence)) / 2
        return np.asarray(np.exp(fitted.clip(max=values[history].max() + 30)))


def _fitted(trends: Trends, values: Floats, size: Floats, path: Floats) -> Floats:
    shared = np.outer(size, path)
    return trends.fitted(values - shared) + shared


def _usual_level(values: Floats, history: Flags) -> Floats:
    """By period, the level of a unit of average size, whichever units are seen then."""
    by_unit, by_period, seen = values.sum(axis=1), values.sum(axis=0), history.astype(float)
    usual = np.ones(len(by_period))
    for _ in range(_SIZE_PASSES):
        sizes = by_unit / (seen @ usual).clip(1e-300)
        usual = by_period / ((sizes / sizes.mean()) @ seen).clip(1e-300)
    return usual


def _sizes(values: Floats, history: Flags, usual: Floats | None) -> Floats:
    """Each unit's history as a multiple of the usual level in the same periods."""
    if usual is None:
        return np.ones(len(values))
    return np.asarray(values.sum(axis=1) / (history @ usual).clip(1e-300))
