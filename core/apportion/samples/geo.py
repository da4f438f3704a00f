"""Regions of very different size, which share seasons and shocks unevenly, and a test in a few."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from apportion.arrays import Floats
from apportion.samples.sample import Sample, Simulation

_ROLES = {"region": "region", "period": "date", "metric": "sales"}
_COOLDOWN, _AFTERWARDS = 7, 14
_SPEND_RATE = 0.04
"""Of a region's usual sales."""


@dataclass(frozen=True)
class GeoWorld:
    """How regions move without a test. Amounts are standard deviations of the logarithm."""

    regions: int = 40
    typical: float = 4000.0
    """The median region's sales in a period. They are counts, so small ones are noisier."""
    drift: float = 0.0
    """Of each step of a region's own random walk."""
    trend: float = 0.0
    """Of a region's own growth over all periods."""
    peak: float = 0.0
    """The height of a holiday near the end, which regions feel unevenly."""
    heavy_tails: bool = False

    def sales(self, periods: int, rng: np.random.Generator) -> Floats:
        """Regions × periods."""
        time, shape = np.arange(periods), (self.regions, periods)
        shared = [
            0.12 * np.cos(2 * np.pi * time / 7),
            *(
                size * _lasting(rng, (periods,), memory)
                for size, memory in ((0.1, 0.97), (0.06, 0.7))
            ),
            self.peak * (np.abs(time - periods + 15) < 5),
        ]
        passing = 0.6 * rng.standard_t(3, shape) if self.heavy_tails else rng.normal(size=shape)
        own = 0.035 * passing + self.drift * rng.normal(size=shape).cumsum(axis=1)
        own += rng.lognormal(np.log(0.014), 0.3, (self.regions, 1)) * _lasting(rng, shape, 0.88)
        own += self.trend * rng.normal(size=(self.regions, 1)) * time / periods
        sizes = self.typical * rng.lognormal(0, 1, (self.regions, 1))
        felt = rng.normal(1, 0.4, (self.regions, len(shared))) @ np.array(shared)
        return np.asarray(rng.poisson(sizes * np.exp(felt + own)), dtype=np.float64)


def long_table(sales: Floats, every: str = "D") -> pd.DataFrame:
    region, period = np.indices(sales.shape).reshape(2, -1)
    dates = pd.date_range("2026-01-05", periods=sales.shape[1], freq=every)
    names = np.array([region_name(number) for number in range(len(sales))])
    return pd.DataFrame({"date": dates[period], "region": names[region], "sales": sales.ravel()})


def region_name(number: int) -> str:
    return f"Region {number + 1:02}"


def regional_history(regions: int = 40, days: int = 180, seed: int = 0) -> Simulation:
    table = long_table(GeoWorld(regions).sales(days, np.random.default_rng(seed)))
    return Simulation(table, _ROLES | {"periods": 28, "count": 4, "expected_roi": 2.0}, {})


def regional_test(
    regions: int = 40,
    treated: Sequence[int] = (2, 5, 8, 11),
    lift: float = 0.06,
    roi: float = 2.0,
    seed: int = 0,
) -> Simulation:
    """Half a year, four weeks of more spend (or less, for a negative `lift`), and two weeks after.

    The lift carries over, so a little of it falls after the test.
    """
    rng, start, stop = np.random.default_rng(seed), 182, 210
    usual = GeoWorld(regions).sales(stop + _AFTERWARDS, rng)
    spend = _SPEND_RATE * usual.mean(axis=1, keepdims=True) * rng.lognormal(0, 0.05, usual.shape)
    extra = np.zeros(usual.shape)
    extra[list(treated), start:stop] = lift / roi * usual[list(treated), start:stop]
    gained = roi * lfilter([0.5], [1, -0.5], extra)
    table = long_table((usual + gained).round()).assign(spend=(spend + extra).ravel().round(2))
    dates = table["date"].dt.strftime("%Y-%m-%d")
    choices = _ROLES | {
        "treated": [region_name(number) for number in treated],
        "start": dates[start],
        "end": dates[stop - 1],
        "cooldown": _COOLDOWN,
        "spend": "spend",
    }
    whole = gained[:, : stop + _COOLDOWN].sum()
    truth = {
        "lift": gained[:, :stop].sum(),
        "lift_with_cooldown": whole,
        "spend_change": extra.sum(),
        "roi": whole / extra.sum() if lift else 0.0,
    }
    return Simulation(table, choices, {("(test)", key): value for key, value in truth.items()})


def _lasting(rng: np.random.Generator, shape: tuple[int, ...], memory: float) -> Floats:
    """Shocks of variance 1 that fade along the last axis."""
    return np.asarray(lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape)))


SAMPLES = (
    Sample(
        "regional_test",
        "Heavy-up test",
        "Four of forty regions got more advertising for four weeks.",
        "geo_test",
        "pages/geo_test.py",
        regional_test,
    ),
    Sample(
        "regional_history",
        "Regional sales",
        "Half a year of daily sales in forty regions, from which to choose four for a test.",
        "geo_design",
        "pages/geo_test.py",
        regional_history,
    ),
)
