"""A marketing mix in which one channel feeds another."""

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.samples.drivers import true_returns
from apportion.samples.sample import Sample, Simulation


def search_funnel(seed: int = 0, weeks: int = 156) -> Simulation:
    """Weekly sales. TV makes people search, and search spend follows the queries.

    Queries also rise with demand, so with them held TV seems to lose money. A query sells nothing
    by itself: only the adverts that are bought against it do.
    """
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2023-01-02", periods=weeks, freq="7D")
    season = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 330) / 365.25)
    demand = (
        1 + 0.08 * season + np.convolve(rng.normal(0, 0.025, weeks + 2), [1, 0.6, 0.3], "valid")
    )

    def bursts(usual: float, running: float, length: int) -> Floats:
        is_on = (rng.random(weeks // length + 1) < running).repeat(length)[:weeks]
        amounts: Floats = is_on * usual * rng.lognormal(0.1 * season, 0.35)
        return amounts

    table = pd.DataFrame({"Week": dates, "TV": bursts(40_000, 0.5, 3).round()})
    table["Social"] = bursts(12_000, 0.7, 2).round()

    def awareness(spent: pd.DataFrame) -> Floats:
        carried: Floats = np.convolve(spent["TV"], 0.6 * 0.4 ** np.arange(20))[:weeks]
        return np.tanh(carried / 60_000)

    def queries(spent: pd.DataFrame) -> Floats:
        asked: Floats = 50_000 * demand + 60_000 * awareness(spent)
        return asked

    table["Queries"] = np.round(queries(table))
    table["Search"] = np.round(queries(table) * bursts(0.25, 0.9, 1))

    def sales(spent: pd.DataFrame, search: Floats) -> Floats:
        lifts = 70 * awareness(spent) + 18 * np.log1p(spent["Social"].to_numpy() / 8000)
        sold: Floats = 1000 * (400 * demand + lifts + 160 * search / (search + 45_000))
        return sold

    def search(spent: pd.DataFrame) -> Floats:
        """The column says how much is bid, as the spend that today's queries would bring."""
        followed: Floats = spent["Search"].to_numpy() * queries(spent) / queries(table)
        return followed

    def expected(spent: pd.DataFrame) -> Floats:
        return sales(spent, search(spent))

    drivers, without_tv = ["TV", "Search", "Social"], table.assign(TV=0.0)
    truth = true_returns(table, expected, dict(table[drivers].mean()))
    direct = float((expected(table) - sales(without_tv, search(table))).mean())
    truth["TV", "direct_part"] = direct
    truth["TV", "indirect_part"] = truth["TV", "type1_data"] - direct
    truth["TV", "induced_spend"] = float((search(table) - search(without_tv)).mean())
    choices = {
        "target": "Sales",
        "drivers": drivers,
        "confounders": ["Queries"],
        "feeds": [["TV", "Queries"], ["Queries", "Search"]],
        "date": "Week",
        "costs": {name: name for name in drivers},
    }
    observed = np.round(expected(table) + rng.normal(0, 5000, weeks))
    return Simulation(table.assign(Sales=observed), choices, truth, expected)


SAMPLES = (
    Sample(
        "search_funnel",
        "TV makes people search",
        "TV feeds queries, and search spend follows them. With queries held, TV seems harmful.",
        "drivers",
        "pages/overview.py",
        search_funnel,
    ),
)
