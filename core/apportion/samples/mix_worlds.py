"""Simulated marketing mixes of many kinds, each with the function that made its target.

Their curves and carry-over come from several families, most of which the smooth model does not
have built in. Tests and benchmarks use them to score it against the truth.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from apportion.arrays import Floats

Curve = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class MixWorld:
    table: pd.DataFrame
    """The target is "sales"."""
    drivers: tuple[str, ...]
    mean: Callable[[pd.DataFrame], Floats]
    confounders: tuple[str, ...] = ()
    conditions: dict[str, float] = field(default_factory=dict)
    """The drivers that are not activities, with their neutral levels. Other drivers' is zero."""

    @property
    def neutral(self) -> dict[str, float]:
        return dict.fromkeys(self.drivers, 0.0) | self.conditions

    @property
    def roles(self) -> dict[str, Any]:
        """The driver analysis's settings."""
        kinds = dict.fromkeys(self.drivers, "activity") | dict.fromkeys(
            self.conditions, "condition"
        )
        return {
            "target": "sales",
            "drivers": self.drivers,
            "confounders": self.confounders,
            "date": "date" if "date" in self.table else None,
            "group": "region" if "region" in self.table else None,
            "neutral": self.neutral,
            "kinds": kinds,
        }

    def lost_without(self) -> Floats:
        """Each driver's true Type 1 contribution, per record."""
        without = [self.table.assign(**{name: level}) for name, level in self.neutral.items()]
        return np.array([np.mean(self.mean(self.table) - self.mean(rest)) for rest in without])


@dataclass(frozen=True)
class Mix:
    """How a dated world differs from three years of plain weekly sales."""

    periods: int = 160
    step: str = "7D"
    channels: int = 4
    curves: Literal["saturating", "straight", "free"] = "saturating"
    longest_mean_lag: float = 2.0
    delayed: bool = False
    always_on: bool = False
    useless_and_harmful: bool = False
    multiply: bool = False
    wander: float = 0.0
    """The level's step in each period, as a share of the base."""
    noise: float = 0.03
    correlation: float = 0.0
    regions: int = 1
    mean_count: float = 0.0
    """Where it is set, sales are counts of about this size."""
    price_is_driver: bool = False


def mix(seed: int, recipe: Mix) -> MixWorld:
    rng = np.random.default_rng(seed)
    # Spend runs before the first date, as it does for a going concern.
    lead = 30
    shape = (recipe.regions, lead + recipe.periods)
    dates = pd.date_range("2018-01-01", periods=shape[1], freq=recipe.step)
    year = 2 * np.pi * dates.day_of_year.to_numpy() / 365.25 + rng.uniform(0, 6)
    season = np.sin(year) + rng.uniform(0, 0.5) * np.cos(2 * year)
    season = season + (0.8 * (dates.day_of_week >= 5) if recipe.step == "D" else 0)
    sizes = (
        np.exp(rng.normal(0, 0.8, (recipe.regions, 1))) if recipe.regions > 1 else np.ones((1, 1))
    )
    level = 1 + 0.08 * season + rng.uniform(-0.1, 0.2) * np.linspace(0, 1, shape[1])
    level = level * np.exp(np.cumsum(rng.normal(0, recipe.wander, shape[1])))
    level = level * np.exp(rng.normal(0, 0.1, sizes.shape))

    names = [f"channel_{number + 1}" for number in range(recipe.channels)]
    spend = {name: sizes * _spend(rng, season, shape, recipe.always_on) for name in names}
    kernels = {name: _kernel(rng, recipe) for name in names}
    curves = {name: _curve(rng, recipe.curves) for name in names}
    heights = dict(zip(names, rng.uniform(0.03, 0.25, len(names)), strict=True))
    if recipe.useless_and_harmful:
        heights |= {names[-1]: 0.0, names[-2]: -0.08}
    price = 20 * np.exp(0.05 * _persistent(rng, shape, 0.6))

    columns: dict[str, Any] = {"date": np.tile(dates[lead:], recipe.regions)}
    if recipe.regions > 1:
        columns["region"] = np.repeat([f"R{k}" for k in range(recipe.regions)], recipe.periods)
    columns |= {name: each[:, lead:].ravel() for name, each in (spend | {"price": price}).items()}
    table = pd.DataFrame(columns)

    def mean(records: pd.DataFrame) -> Floats:
        lifts = []
        for name in names:
            now = records[name].to_numpy(float).reshape(recipe.regions, -1)
            before = spend[name][:, :lead] * now.sum() / table[name].sum()
            series = np.hstack([before, now]) / sizes / 1000
            carried = np.array([np.convolve(row, kernels[name])[: shape[1]] for row in series])
            lifts.append(heights[name] * curves[name](carried[:, lead:]))
        prices = records["price"].to_numpy(float).reshape(recipe.regions, -1)
        base = level[:, lead:] * (prices / 20) ** -1.2
        total = base * np.prod(np.add(lifts, 1), axis=0) if recipe.multiply else base + sum(lifts)
        expected: Floats = (sizes * total * (recipe.mean_count or 50_000)).ravel()
        return expected

    expected = mean(table)
    shocks = _persistent(rng, (recipe.regions, recipe.periods), recipe.correlation).ravel()
    if recipe.mean_count:
        table["sales"] = rng.poisson(expected * np.exp(recipe.noise * shocks))
    else:
        table["sales"] = expected * (1 + recipe.noise * shocks)
    if recipe.price_is_driver:
        return MixWorld(table, (*names, "price"), mean, conditions={"price": 21.0})
    return MixWorld(table, tuple(names), mean, ("price",))


def shoppers(seed: int, rows: int = 15_000, drivers: int = 4) -> MixWorld:
    """One row a shopper, who buys or not. Loyal ones get more messages, and the last is useless."""
    rng = np.random.default_rng(seed)
    tiers = {"guest": -0.6, "member": 0.0, "gold": 0.7}
    table = pd.DataFrame({"tier": rng.choice(list(tiers), rows), "age": rng.uniform(18, 80, rows)})
    names = [f"messages_{number + 1}" for number in range(drivers)]
    loyalty = table["tier"].map(tiers).to_numpy(float) - ((table["age"].to_numpy() - 45) / 35) ** 2
    for name in names:
        table[name] = rng.poisson(rng.uniform(1, 3) * np.exp(rng.uniform(0, 0.6) * loyalty)) * 1.0
    curves = [_curve(rng, "saturating") for _ in names]
    heights = np.append(rng.uniform(0.8, 2.8, drivers - 1) / drivers, 0)

    def mean(records: pd.DataFrame) -> Floats:
        log_odds = loyalty - 2.2
        for name, curve, height in zip(names, curves, heights, strict=True):
            log_odds = log_odds + height * curve(records[name].to_numpy(float) / 2)
        chance: Floats = 1 / (1 + np.exp(-log_odds))
        return chance

    table["sales"] = (rng.random(rows) < mean(table)).astype(float)
    return MixWorld(table, tuple(names), mean, ("tier", "age"))


def _persistent(rng: np.random.Generator, shape: tuple[int, int], correlation: float) -> Floats:
    """Standard normal noise that is correlated along each row."""
    noise = rng.standard_normal(shape)
    for period in range(1, shape[1]):
        fresh = np.sqrt(1 - correlation**2) * noise[:, period]
        noise[:, period] = correlation * noise[:, period - 1] + fresh
    return noise


def _spend(
    rng: np.random.Generator, season: Floats, shape: tuple[int, int], always_on: bool
) -> Floats:
    """About 1,000 while it is on, and more in the high season."""
    amounts = np.exp(0.2 * season + rng.uniform(0.3, 0.6) * _persistent(rng, shape, 0.3))
    dark = -np.inf if always_on else rng.uniform(-1.5, 0.4)
    spend: Floats = 1000 * amounts * (_persistent(rng, shape, 0.65) + 0.3 * season > dark)
    return spend


def _kernel(rng: np.random.Generator, recipe: Mix) -> Floats:
    lags = np.arange(int(8 * recipe.longest_mean_lag) + 1)
    mean_lag = recipe.longest_mean_lag * rng.random() ** 1.5
    weights: Floats = (mean_lag / (1 + mean_lag)) ** lags
    if recipe.delayed and rng.random() < 0.7:
        weights = rng.uniform(0.5, 0.85) ** ((lags - rng.uniform(1, 4)) ** 2)
    kernel: Floats = weights / weights.sum()
    return kernel


def _curve(rng: np.random.Generator, kind: str) -> Curve:
    """A curve that is 0 at 0 and 1 at 1."""
    knee, power = rng.uniform(0.4, 1.6), rng.uniform(1, 2.5)
    families: dict[str, list[Curve]] = {
        "straight": [lambda x: x],
        "saturating": [
            lambda x: np.tanh(x / knee / 1.5),
            lambda x: 1 - np.exp(-x / knee),
            lambda x: np.log1p(2 * x / knee),
            lambda x: x**power / (x**power + knee**power),
        ],
        "free": [
            lambda x: x * np.exp(-x / knee),
            lambda x: np.sin(np.minimum(x, 2.5)),
            lambda x: x**1.6,
            lambda x: np.floor(np.minimum(x, 2) * 2),
        ],
    }
    curve = families[kind][rng.integers(len(families[kind]))]
    return lambda x: curve(x) / curve(np.ones(1))


MIXES = {
    "plain": Mix(),
    "multiplying": Mix(multiply=True),
    "straight lines": Mix(curves="straight"),
    "delayed peaks": Mix(delayed=True),
    "wandering level": Mix(wander=0.015),
    "correlated noise": Mix(correlation=0.6),
    "always on": Mix(always_on=True),
    "useless and harmful": Mix(channels=5, useless_and_harmful=True),
    "price as a driver": Mix(price_is_driver=True),
    "monthly": Mix(periods=60, step="MS", channels=3, longest_mean_lag=0.7, noise=0.02),
    "daily, long carry-over": Mix(periods=900, step="D", longest_mean_lag=12, noise=0.04),
    "free-form curves": Mix(periods=700, step="D", curves="free", longest_mean_lag=0.5),
    "panel": Mix(periods=104, regions=12, noise=0.06, correlation=0.3),
    "counts": Mix(periods=730, step="D", mean_count=8, multiply=True, noise=0.1),
}
WORLDS: dict[str, Callable[[int], MixWorld]] = {
    **{name: partial(mix, recipe=recipe) for name, recipe in MIXES.items()},
    "yes/no": shoppers,
}
