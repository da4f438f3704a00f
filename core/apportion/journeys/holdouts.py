"""Calibrating a channel's credit by tests that held the channel back from random users."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.journeys.data.names import place_of
from apportion.journeys.data.prepared import ChannelEstimates, Credit, PreparedJourneys
from apportion.journeys.patterns import touches_by_channel
from apportion.journeys.settings import JourneySettings
from apportion.results import Check
from apportion.wording import interval, number

_CLEAR = 2
"""Standard errors between the model and a test."""


class Calibrated(NamedTuple):
    credit: Credit
    base: float
    checks: list[Check]


def calibrated(
    title: str, credit: Credit, base: float, prepared: PreparedJourneys, settings: JourneySettings
) -> Calibrated:
    """A model's credit for each tested channel, weighed with its tests by their precision.

    A test is randomised and the log is not. So where the two are further apart than chance
    explains, the excess counts as the variance of the model's bias, and the test prevails.
    """
    if not settings.holdouts:
        return Calibrated(credit, base, [])
    before = credit.conversions
    after, checks = ChannelEstimates(*map(np.copy, before)), []
    for code, test in _pooled_tests(prepared, settings):
        model = _Normal(before.estimate[code], before.standard_error[code] ** 2)
        gap = test.mean - model.mean
        variance = max(model.variance, gap**2 - test.variance)
        weight = variance / (variance + test.variance)
        both = _Normal(model.mean + weight * gap, weight * test.variance)
        after.estimate[code], after.standard_error[code] = both.mean, np.sqrt(both.variance)
        channel = prepared.journeys.channels[code]
        checks.append(_check(title, channel, model, test, both, settings.level))
    value = credit.value and _value(credit.value, before, after, prepared)
    base = np.clip(base - (after.estimate - before.estimate).sum(), 0, prepared.conversions)
    return Calibrated(Credit(after, value), float(base), checks)


def tested_conversions(
    prepared: PreparedJourneys, settings: JourneySettings
) -> dict[str, tuple[float, float]]:
    """By channel, the conversions that its tests alone imply, and their standard error."""
    pooled = _pooled_tests(prepared, settings) if settings.holdouts else ()
    return {prepared.paths.channels[code]: (test.mean, test.variance**0.5) for code, test in pooled}


class _Normal(NamedTuple):
    mean: float
    variance: float

    def written(self, level: float) -> str:
        margin = NormalDist().inv_cdf((1 + level) / 2) * self.variance**0.5
        return f"{number(self.mean)} ({interval(self.mean - margin, self.mean + margin)})"


def _pooled_tests(
    prepared: PreparedJourneys, settings: JourneySettings
) -> Iterator[tuple[int, _Normal]]:
    """Each tested channel, and the conversions that its tests imply for all its touches here."""
    paths = prepared.paths
    touches = touches_by_channel(paths)
    implied: dict[int, list[tuple[float, float]]] = {}
    for test in dict.fromkeys(settings.holdouts):
        code = place_of(test.channel, paths.channels, settings, "holdouts")
        scale = touches[code] / test.touches if test.touches else 1
        error = (test.upper - test.lower) / 2 / NormalDist().inv_cdf((1 + test.level) / 2)
        if scale * test.lower > prepared.conversions:
            raise InputError(
                f"The test of “{test.channel}” implies {number(scale * test.lift)} conversions, "
                f"and the data hold {number(prepared.conversions)}. Check its count of touches.",
                setting="holdouts",
            )
        implied.setdefault(code, []).append((scale * test.lift, (scale * error) ** -2))
    for code, tests in implied.items():
        lifts, precisions = np.array(tests).T
        yield code, _Normal(np.average(lifts, weights=precisions), 1 / precisions.sum())


def _value(
    value: ChannelEstimates,
    before: ChannelEstimates,
    after: ChannelEstimates,
    prepared: PreparedJourneys,
) -> ChannelEstimates:
    """A conversion is worth what the model's were, or the mean where it credited next to none."""
    worth: Floats = np.full(len(value.estimate), (prepared.value or 0) / prepared.conversions)
    is_clear = np.abs(before.estimate) > _CLEAR * before.standard_error
    np.divide(value.estimate, before.estimate, out=worth, where=is_clear)
    is_tested = (after.estimate != before.estimate) | (
        after.standard_error != before.standard_error
    )
    tested = worth * after.estimate, np.abs(worth) * after.standard_error
    return ChannelEstimates(*np.where(is_tested, tested, value))


def _check(
    title: str, channel: str, model: _Normal, test: _Normal, both: _Normal, level: float
) -> Check:
    seen = (
        f"For {channel}, {title} gives {model.written(level)} conversions from the log alone, and "
        f"testing gives {test.written(level)}. Its credit is {both.written(level)}."
    )
    if abs(test.mean - model.mean) <= _CLEAR * (model.variance + test.variance) ** 0.5:
        return Check("Holdout test", "pass", seen)
    return Check(
        "Holdout test",
        "review",
        f"{seen} The two disagree, so the credit follows the test.",
        "Check the test's count of touches. If it is right, channels that are aimed like this one "
        "may be off too.",
    )
