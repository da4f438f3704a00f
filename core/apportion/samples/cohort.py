"""Customers who were already growing adopt a feature, each in a month of their own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.samples.sample import Sample, Simulation


class Market(NamedTuple):
    """How units behave when nobody treats them."""

    periods: int = 36
    growth: float = 0.4
    season: float = 4.0
    shocks: float = 1.5
    """The size of the lingering shocks that hit every unit alike."""
    noise: float = 5.0
    persistence: float = 0.3
    compounding: bool = False
    """Whether all of these act as percentages."""

    def paths(self, rng: np.random.Generator, keen: Floats) -> Floats:
        """Units × periods. Keen units are larger and grow faster."""
        time = np.arange(self.periods)
        level = 100 + 15 * (keen + rng.normal(size=len(keen)))
        slope = self.growth * (1 + keen + 0.5 * rng.normal(size=len(keen)))
        shared = self.season * np.sin(2 * np.pi * time / 12 + rng.uniform(0, 2 * np.pi))
        shared += self.shocks * lingering(rng, 0.6, 1, self.periods)[0]
        own = self.noise * lingering(rng, self.persistence, len(keen), self.periods)
        change: Floats = slope[:, None] * time + shared + own
        return (
            level[:, None] * np.exp(change / 100) if self.compounding else level[:, None] + change
        )


def lingering(rng: np.random.Generator, persistence: float, series: int, periods: int) -> Floats:
    """Noise of variance 1 that keeps a part of itself from one period to the next."""
    noise = rng.normal(size=(series, periods))
    for period in range(1, periods):
        fresh = np.sqrt(1 - persistence**2) * noise[:, period]
        noise[:, period] = persistence * noise[:, period - 1] + fresh
    return noise


def long_table(values: Floats, **starts: Floats) -> pd.DataFrame:
    """One row a customer and month, with each start as a date. NaN values get no row."""
    months = pd.date_range("2023-01-01", periods=values.shape[1], freq="MS")
    unit, period = np.nonzero(~np.isnan(values))
    names = pd.Series(np.arange(len(values))).map("C{:05}".format)
    table = {"customer": names.array[unit], "month": months[period], "usage": values[unit, period]}
    for name, start in starts.items():
        dates = pd.Series(months).reindex(np.where(np.isinf(start), -1, start).astype(int))
        table[name] = dates.to_numpy()[unit]
    return pd.DataFrame(table)


def adoption(
    units: int = 1200,
    effect: float = 8.0,
    seed: int = 0,
    *,
    market: Market = Market(),  # noqa: B008
    untreated: float = 0.4,
    starts: tuple[int, int] = (18, 28),
    leaving: float = 0.2,
    after_dip: int = 0,
) -> Simulation:
    """`after_dip` gives the treatment to units that did badly in that many periods before it."""
    rng = np.random.default_rng(seed)
    start = rng.integers(starts[0], starts[1] + 1, units).astype(float)
    treated = rng.random(units) >= untreated
    values = market.paths(rng, 1.0 * treated * (not after_dip))
    since = np.arange(market.periods) - start[:, None]
    if after_dip:
        recent = values.mean(axis=1, where=(since < 0) & (since >= -after_dip))
        treated = recent <= np.quantile(recent, 1 - untreated)
    gain = effect * treated[:, None] * np.clip((since + 1) / 3, 0, 1)
    # The smallest customers are the likeliest to leave.
    leaves = values[:, 0].argsort().argsort() * rng.random(units) < leaving * units / 4
    stays = ~leaves[:, None] | (since <= rng.integers(0, 8, units)[:, None])
    start[~treated] = np.inf
    table = long_table(np.where(stays, values + gain, np.nan), adopted=start, signed=start - 3)
    measured = gain[stays & treated[:, None] & (since >= 0)]
    choices = {"unit": "customer", "period": "month", "metric": "usage", "treated_at": "adopted"}
    truth = {"impact": measured.mean(), "total_impact": measured.sum()}
    return Simulation(
        table.round({"usage": 3}),
        choices | {"other_dates": ["signed"], "gaps": "unknown", "cost": 25_000.0},
        {("(treatment)", measure): float(value) for measure, value in truth.items()},
    )


def launch(effect: float = 40.0, seed: int = 0, *, persistence: float = 0.4) -> Simulation:
    """One region's daily sales, beside three regions with no campaign."""
    rng = np.random.default_rng(seed)
    days, start = 140, 112
    week = np.array([-30, -20, -10, 0, 25, 50, -15])[np.arange(days) % 7]
    demand = 1000 + week + np.cumsum(rng.normal(0.5, 8, days))
    regions = np.outer([1.0, 0.8, 1.3, 0.6], demand) + 12 * lingering(rng, persistence, 4, days)
    regions[0, start:] += effect
    table = pd.DataFrame(regions.T.round(1), columns=["North", "South", "East", "West"])
    table.insert(0, "day", pd.date_range("2026-01-05", periods=days))
    choices = {"period": "day", "metric": "North", "controls": ["South", "East", "West"]}
    return Simulation(
        table,
        choices | {"start": f"{table['day'][start]:%Y-%m-%d}"},
        {
            ("(treatment)", "impact"): effect,
            ("(treatment)", "total_impact"): effect * (days - start),
        },
    )


SAMPLES = (
    Sample(
        "feature_adoption",
        "Feature adoption",
        "Fast-growing customers adopt a feature in different months. How much did it add?",
        "cohort",
        "pages/cohort.py",
        adoption,
    ),
    Sample(
        "regional_launch",
        "Regional campaign",
        "A campaign runs in one region, and three other regions show what would have happened.",
        "cohort",
        "pages/cohort.py",
        launch,
    ),
)
