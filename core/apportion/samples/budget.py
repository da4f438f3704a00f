"""Marketing mixes whose true returns are known."""

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.samples.drivers import true_returns
from apportion.samples.sample import Sample, Simulation

_TEST_WEEKS = slice(120, 128)


def hidden_demand(seed: int = 0, weeks: int = 156) -> Simulation:
    """Weekly sales. Search spend follows a demand that is not in the table, and takes its credit.

    For eight weeks search was switched off in half of the country, and the loss was measured.
    """
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2023-01-02", periods=weeks, freq="7D")
    demand = np.convolve(rng.normal(size=weeks + 2), [0.8, 0.5, 0.3], "valid")
    season = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 330) / 365.25)

    def bursts(usual: float, running: float) -> Floats:
        is_on = (rng.random(weeks // 3 + 1) < running).repeat(3)[:weeks]
        return np.where(is_on, rng.lognormal(np.log(usual), 0.4, weeks).round(), 0.0)

    untested = pd.DataFrame({"Week": dates, "TV": bursts(20_000, 0.5)})
    untested["Social"] = bursts(8000, 0.7)
    untested["Search"] = np.round(12_000 * np.exp(0.4 * demand + rng.normal(0, 0.25, weeks)))
    untested.loc[rng.random(weeks) < 0.04, "Search"] = 0
    table = untested.copy()
    table.loc[table.index[_TEST_WEEKS], "Search"] /= 2

    def expected(spent: pd.DataFrame) -> Floats:
        tv = np.convolve(spent["TV"], 0.5 ** np.arange(1, 20))[:weeks]
        social, search = (spent[name].to_numpy() for name in ("Social", "Search"))
        lifts = 55 * np.tanh(tv / 25_000) + 16 * np.log1p(social / 5000)
        lifts += 40 * search / (search + 25_000)
        sales: Floats = 1000 * (200 + 15 * season + 9 * demand + lifts)
        return sales

    error = 4000
    lift = float((expected(table) - expected(untested)).sum() + rng.normal(0, error))
    test = {
        "driver": "Search",
        "start": f"{dates[_TEST_WEEKS][0]:%Y-%m-%d}",
        "end": f"{dates[_TEST_WEEKS][-1] + pd.Timedelta(days=6):%Y-%m-%d}",
        "spend_change": float((table["Search"] - untested["Search"]).sum()),
        "lift": round(lift),
        "lower": round(lift - 1.96 * error),
        "upper": round(lift + 1.96 * error),
    }
    drivers = ["TV", "Search", "Social"]
    truth = true_returns(table, expected, dict(table[drivers].mean()))
    choices = {
        "target": "Sales",
        "drivers": drivers,
        "date": "Week",
        "lift_tests": [test],
        "costs": {name: name for name in drivers},
    }
    sales = np.round(expected(table) + rng.normal(0, 4000, weeks))
    return Simulation(table.assign(Sales=sales), choices, truth, expected)


def unequal_budgets(seed: int = 0, weeks: int = 208) -> Simulation:
    """Weekly sales in the United States. Budgets differ a hundredfold, and Social wears out.

    The two smallest channels are lost in the noise, so their ROI has to rest on the prior.
    """
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2022-01-03", periods=weeks, freq="7D")
    season = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 340) / 365.25)
    # The weeks that start on these days hold Black Friday, and the last shopping days of Advent.
    black_friday = (dates.month == 11) & (dates.day >= 19) & (dates.day <= 25)
    advent = (dates.month == 12) & (dates.day >= 12) & (dates.day <= 18)
    peaks = 0.35 * black_friday + 0.25 * advent
    base = 2_000_000 * np.exp(0.08 * season + peaks + 0.0004 * np.arange(weeks))

    # Each channel's usual spend, its share of weeks on, the share that carries over, and its ROI.
    channels = {
        "TV spend": (110_000, 0.55, 0.5, 2.2),
        "Search spend": (45_000, 1.0, 0.1, 3.0),
        "Social spend": (40_000, 0.7, 0.3, 2.5),
        "Radio spend": (14_000, 0.5, 0.4, 1.0),
        "Podcast spend": (2000, 0.6, 0.3, 2.0),
        "Leaflet spend": (900, 0.7, 0.2, 1.5),
    }
    table = pd.DataFrame({"Week": dates})
    for name, (usual, running, _, _) in channels.items():
        is_on = (rng.random(weeks // 2 + 1) < running).repeat(2)[:weeks]
        table[name] = np.round(is_on * usual * rng.lognormal(0.15 * season + peaks, 0.4))

    def response(name: str, spent: pd.DataFrame) -> Floats:
        usual, _, kept, _ = channels[name]
        carried = np.convolve(spent[name], (1 - kept) * kept ** np.arange(20))[:weeks]
        wear = np.linspace(1, 0.2, weeks) if name == "Social spend" else 1.0
        shape: Floats = wear * carried / (carried + 1.5 * usual)
        return shape

    sizes = {n: c[3] * table[n].mean() / response(n, table).mean() for n, c in channels.items()}

    def expected(spent: pd.DataFrame) -> Floats:
        sales: Floats = base + sum(size * response(name, spent) for name, size in sizes.items())
        return sales

    truth = true_returns(table, expected, dict(table[list(channels)].mean()))
    choices = {
        "target": "Sales",
        "drivers": list(channels),
        "date": "Week",
        "country": "US",
        "costs": {name: name for name in channels},
    }
    sales = np.round(expected(table) + rng.normal(0, 30_000, weeks))
    return Simulation(table.assign(Sales=sales), choices, truth, expected)


SAMPLES = (
    Sample(
        "unequal_budgets",
        "Large and small channels",
        "Budgets that differ a hundredfold, holiday peaks, and a channel that wears out.",
        "drivers",
        "pages/returns.py",
        unequal_budgets,
    ),
    Sample(
        "hidden_demand",
        "A lift test corrects the model",
        "Search spend follows a demand that nobody recorded, and takes its credit.",
        "drivers",
        "pages/calibration.py",
        hidden_demand,
    ),
)
