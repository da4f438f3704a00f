"""What the history says before any contest: the kind of noise, and any run-up to treatment."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from apportion.impact.baselines.forecast import FORECASTERS, Forecast, ForecastTask
from apportion.impact.baselines.matched_controls import less_generation
from apportion.impact.baselines.settings import ForecasterKey
from apportion.impact.baselines.trends import RunUp
from apportion.impact.estimates import FEWEST_PEERS, mean_of
from apportion.impact.panel.data import Panel

_USUAL_RUN_UP = 3
"""Periods: units are often picked on a bad month or a bad quarter (Ashenfelter's dip)."""
_MOST_UNITS = 10_000
"""A sample of this many gives a mean to a hundredth of the units' standard deviation."""
_FEWEST_DEGREES = 8
"""With fewer, a unit's variance is too rough to compare with the others'."""


def inspect_history(
    task: ForecastTask, entrants: list[ForecasterKey]
) -> tuple[RunUp, ForecasterKey]:
    """The run-up to guard against, and the forecaster whose scale the history favours.

    A run-up too small to detect can still bias a trend by more than its error, so where units look
    picked, one is assumed.
    """
    panel = task.panel
    stride = -(-len(panel.start) // _MOST_UNITS)
    some = np.zeros(len(panel.start), dtype=bool)
    some[::stride] = True
    if panel.treated.sum() <= _MOST_UNITS:
        some |= panel.treated
    panel = panel.only(some)
    task = replace(task, panel=panel, history=panel.before, wanted=panel.after)
    pretend = task.earlier(1)
    if pretend is None:
        return RunUp(), "line"
    straight = Forecast(FORECASTERS["line"], pretend)
    favoured: ForecasterKey = "line"
    if "growth" in entrants and _noise_grows_with_size(straight):
        favoured = "growth"
    elif "proportional" in entrants and _swings_grow_with_size(straight):
        favoured = "proportional"
    if pretend.wanted.sum() < FEWEST_PEERS:
        return RunUp(), favoured

    usual = FORECASTERS[favoured]
    trials = {1: straight if favoured == "line" else Forecast(usual, pretend)}
    if longer := task.earlier(_USUAL_RUN_UP):
        trials[_USUAL_RUN_UP] = Forecast(usual, longer)
    persistence = trials[max(trials)].persistence
    for periods, forecast in reversed(trials.items()):
        step = forecast.mean()
        if step.p_value < 0.005:
            # A bend in the trend also lifts the last periods, but a curved trend takes that up.
            curved = Forecast(FORECASTERS["curve"], forecast.task).mean()
            if curved.value / step.value > 0.4:
                spell = max(_USUAL_RUN_UP, periods + 1)
                return RunUp(spell, persistence, is_clear=True), favoured
    # Where the shared movement must be forecast, the last periods are too precious to spare.
    guarded = straight.follows_untreated and _treated_differ(panel)
    return RunUp(_USUAL_RUN_UP * guarded, persistence), favoured


def units_are_alike(panel: Panel) -> bool:
    """Whether many untreated units, and the treated, stray equally far from their shared path.

    Then the untreated show both that path and the noise, however few the treated are.
    """
    history = panel.values[:, panel.before[panel.treated].all(axis=0)]
    whole = ~np.isnan(history).any(axis=1)
    untreated, degrees = whole & ~panel.treated, history.shape[1] - 2
    if untreated.sum() < 2 * FEWEST_PEERS or degrees < _FEWEST_DEGREES:
        return False
    own = (history[whole] - history[untreated].mean(axis=0)).T
    squares = np.polyfit(np.arange(len(own)), own, 1, full=True)[1]
    treated, rest = squares[panel.treated[whole]], squares[untreated[whole]]
    # Each sum is chi-squared if they are; 1.5 leaves room for noise that lingers.
    low, high = np.quantile(rest, [0.1, 0.9])
    even = high <= 1.5 * low * chdtri(degrees, 0.1) / chdtri(degrees, 0.9)
    bounds = chdtri(degrees, [0.9995, 0.0005]) / degrees * rest.mean()
    return bool(even and bounds[0] <= treated.min() and treated.max() <= bounds[1])


def _treated_differ(panel: Panel) -> bool:
    """Whether the treated stood higher or lower than the rest, as units picked by the metric do."""
    standing = less_generation(panel.values, panel.before, panel).mean(axis=1, where=panel.before)
    return mean_of(standing[panel.treated]).minus(mean_of(standing[~panel.treated])).p_value < 0.05


def _swings_grow_with_size(straight: Forecast) -> bool:
    """Whether units' histories fit better with the shared movement scaled to their size."""
    task = straight.task
    scaled = Forecast(FORECASTERS["proportional"], task)
    squares = [
        ((task.panel.values - each.baseline) ** 2).sum(axis=1, where=task.history)
        for each in (straight, scaled)
    ]
    gain = mean_of(squares[0] - squares[1])
    return gain.value > gain.error


def _noise_grows_with_size(forecast: Forecast) -> bool:
    """Whether the errors are clearly likelier as percentages than as amounts."""
    history = forecast.task.history
    actual, fitted = forecast.task.panel.values[history], forecast.baseline[history]
    size, errors = actual + np.abs(fitted), actual - fitted
    as_percentages = np.mean((errors / size) ** 2) * np.exp(2 * np.log(size).mean())
    return bool(as_percentages < np.mean(errors**2) * np.exp(-6 / len(errors)))
