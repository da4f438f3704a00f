"""A regional marketing mix whose true returns are known in every region."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from apportion.arrays import Floats
from apportion.samples.drivers import true_returns
from apportion.samples.sample import Sample, Simulation

_MILLIONS = {
    "Capital": 9.0,
    "North": 5.5,
    "Midlands": 4.0,
    "South": 3.0,
    "West": 2.2,
    "East": 1.5,
    "Coast": 1.0,
    "Highlands": 0.6,
    "Lakes": 0.4,
    "Islands": 0.2,
}
# Each channel's usual spend for a million people, its share of weeks on, the share that carries
# over, and its usual ROI.
_CHANNELS = {
    "TV": (3000, 0.5, 0.5, 1.8),
    "Search": (1500, 1.0, 0.1, 2.5),
    "Social": (1400, 0.7, 0.3, 2.0),
    "Leaflets": (900, 0.4, 0.2, 1.2),
}
_TESTED, _TEST_WEEKS = ("North", "West"), slice(70, 78)


def regional_mix(seed: int = 0, weeks: int = 104) -> Simulation:
    """Ten regions of very different size, in which a channel's ROI differs by about a third.

    TV is bought nationally, and its spend is repeated in every region's row. For eight weeks
    search was switched off in two regions, and the loss was measured.
    """
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2024-01-01", periods=weeks, freq="7D")
    millions = np.array(list(_MILLIONS.values()))[:, None]
    shape, shares = (len(millions), weeks), millions / millions.sum()
    season = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 330) / 365.25)
    base = 60_000 * millions * rng.lognormal(0, 0.1, millions.shape) * np.exp(0.08 * season)

    untested = pd.DataFrame(
        {
            "Week": np.tile(dates, len(millions)),
            "Region": np.repeat(list(_MILLIONS), weeks),
            "Population": np.repeat(1e6 * millions, weeks).round(),
        }
    )
    for name, (usual, running, _, _) in _CHANNELS.items():
        is_on = (rng.random((len(millions), weeks // 2 + 1)) < running).repeat(2, 1)[:, :weeks]
        spend = is_on * usual * rng.lognormal(0.1 * season, 0.4, shape)
        spend = (
            np.tile(millions.sum() * spend[0], len(millions)) if name == "TV" else millions * spend
        )
        untested[name] = spend.ravel().round()
    is_dark = untested["Region"].isin(_TESTED) & untested["Week"].isin(dates[_TEST_WEEKS])
    table = untested.assign(Search=untested["Search"].mask(is_dark, 0))

    def spent(rows: pd.DataFrame, name: str) -> Floats:
        money: Floats = rows[name].to_numpy().reshape(shape) * (shares if name == "TV" else 1)
        return money

    def response(rows: pd.DataFrame, name: str) -> Floats:
        usual, _, kept, _ = _CHANNELS[name]
        carried = lfilter([1 - kept], [1, -kept], spent(rows, name))
        heights: Floats = carried / (carried + 1.2 * usual * millions)
        return heights

    rois = {
        name: roi * rng.lognormal(0, 0.3, len(millions)) for name, (*_, roi) in _CHANNELS.items()
    }
    sizes = {n: rois[n] * spent(table, n).sum(1) / response(table, n).sum(1) for n in _CHANNELS}

    def expected(rows: pd.DataFrame) -> Floats:
        sales: Floats = base + sum(size[:, None] * response(rows, n) for n, size in sizes.items())
        return sales.ravel()

    error = 6000
    lift = round(float((expected(table) - expected(untested)).sum() + rng.normal(0, error)))
    test = {
        "driver": "Search",
        "start": f"{dates[_TEST_WEEKS][0]:%Y-%m-%d}",
        "end": f"{dates[_TEST_WEEKS][-1] + pd.Timedelta(days=6):%Y-%m-%d}",
        "spend_change": float((table["Search"] - untested["Search"]).sum()),
        "lift": lift,
        "lower": round(lift - 1.96 * error),
        "upper": round(lift + 1.96 * error),
        "groups": list(_TESTED),
    }
    truth = true_returns(table, expected, {name: spent(table, name).mean() for name in _CHANNELS})
    for name in _CHANNELS:
        for region, roi, spend in zip(_MILLIONS, rois[name], spent(table, name), strict=True):
            truth[f"{name} @ {region}", "roi"] = roi
            truth[f"{name} @ {region}", "type1_data"] = roi * spend.mean()
    choices = {
        "target": "Sales",
        "drivers": list(_CHANNELS),
        "date": "Week",
        "group": "Region",
        "size": "Population",
        "costs": {name: name for name in _CHANNELS},
        "lift_tests": [test],
    }
    # A small region's sales are noisier for their size.
    noise = rng.normal(0, 0.015 * millions**-0.25, shape).ravel()
    return Simulation(
        table.assign(Sales=np.round(expected(table) * (1 + noise))), choices, truth, expected
    )


SAMPLES = (
    Sample(
        "regional_mix",
        "Regions, large and small",
        "Each channel's ROI in ten regions, with national TV and a regional lift test.",
        "drivers",
        "pages/returns.py",
        regional_mix,
    ),
)
