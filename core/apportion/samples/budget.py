"""A marketing mix that misleads until a lift test corrects it."""

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.samples.drivers import true_contributions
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
    truth = true_contributions(table, expected, dict.fromkeys(drivers, 0))
    truth |= {(name, "roi"): truth[name, "type1_data"] / table[name].mean() for name in drivers}
    choices = {"target": "Sales", "drivers": drivers, "date": "Week", "lift_tests": [test]}
    sales = np.round(expected(table) + rng.normal(0, 4000, weeks))
    return Simulation(table.assign(Sales=sales), choices, truth, expected)


SAMPLES = (
    Sample(
        "hidden_demand",
        "A lift test corrects the model",
        "Search spend follows a demand that nobody recorded, and takes its credit.",
        "drivers",
        "pages/calibration.py",
        hidden_demand,
    ),
)
