import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers

CHANNELS = ["TV", "Search", "Social"]
GROUPS = {"Digital": ["Search", "Social"], "Media": ["Digital", "TV"]}


class Shop:
    """Weekly sales from 2023 to 2025 whose every part is known. 2024 has 53 Mondays.

    In the last 52 weeks TV gets half as much again, and Search's clicks cost half as much again.
    """

    def __init__(self, seed=0):
        rng, weeks = np.random.default_rng(seed), 157
        dates = pd.date_range("2023-01-02", periods=weeks, freq="7D")
        late = np.where(np.arange(weeks) >= weeks - 52, 1.5, 1.0)
        table = pd.DataFrame({"Week": dates})
        for name in CHANNELS:
            table[name] = (rng.random(weeks) < 0.7) * rng.lognormal(7, 0.4, weeks)
        table["TV"] *= late
        table["Search cost"] = table["Search"] * late
        table["Price"] = 10 + late + rng.normal(0, 0.5, weeks)
        black_friday = (dates.month == 11) & (dates.day >= 19) & (dates.day <= 25)
        self.parts = pd.DataFrame(
            {
                "TV": self.tv(table["TV"]),
                "Search": 3 * table["Search"],
                "Social": 1.5 * table["Social"],
                "Price": -1000 * table["Price"],
                "(trend)": 25.0 * np.arange(weeks),
                "(season)": 3000 * np.sin(2 * np.pi * dates.day_of_year / 365.25),
                "(holidays)": 9000.0 * black_friday,
            }
        )
        table["Sales"] = 50_000 + self.parts.sum(axis=1) + rng.normal(0, 200, weeks)
        self.table = table

    @staticmethod
    def tv(spend):
        return 9000 * spend / (spend + 1500)

    def settings(self, **more):
        roles = {"target": "Sales", "drivers": CHANNELS, "confounders": ["Price"], "date": "Week"}
        costs = {"TV": "TV", "Search": "Search cost", "Social": "Social"}
        usual = {"costs": costs, "country": "US", "channel_groups": GROUPS}
        return DriverSettings(**roles | usual | more)

    def between(self, start, end):
        return self.table["Week"].between(start, end)


@pytest.fixture(scope="session")
def shop():
    return Shop()


@pytest.fixture(scope="session")
def fit(shop):
    return analyse_drivers(shop.table, shop.settings())
