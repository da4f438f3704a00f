"""Driver tables whose true contributions are known."""

from collections.abc import Callable, Collection, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.samples.sample import Sample, Simulation

_A_LITTLE = 1e-4  # More spend, over which a true curve is straight.


def marketing_mix(seed: int = 0, days: int = 1095) -> Simulation:
    """Daily sales. Spend follows the calendar, as demand does, and visits lie in between."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2023-01-02", periods=days)
    weekend = dates.day_of_week.to_numpy() >= 5
    holiday = (dates.month == 12) & (dates.day >= 10) & (dates.day <= 24) | (dates.day == 1)
    season = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 320) / 365.25)
    demand = 0.5 * season + 0.7 * weekend + 1.2 * holiday

    def spend(usual: float, running: float, burst_days: int) -> Floats:
        bursts = rng.normal(size=days // burst_days + 1).repeat(burst_days)[:days] + 0.4 * demand
        size = usual * np.exp(0.2 * demand + rng.normal(0, 0.35, days))
        spent: Floats = np.round(size * (bursts >= np.quantile(bursts, 1 - running)))
        return spent

    table = pd.DataFrame({"Date": dates, "Weekday": dates.day_name(), "Holiday": holiday})
    table["TV"], table["Search"] = spend(3000, 0.55, 9), spend(1500, 0.9, 2)
    table["Outdoor"], table["Email"] = spend(1200, 0.6, 5), spend(300, 0.7, 1)
    table["Coupons"], table["Radio"] = spend(900, 0.4, 3), spend(800, 0.6, 4)

    def effects(spent: pd.DataFrame) -> tuple[Floats, Floats]:
        """The sales that come through the website, and those that come through the shops."""
        tv = np.convolve(spent["TV"], 0.4 * 0.6 ** np.arange(40))[:days]
        tv = 1 - np.exp(-tv / 2500)
        search = np.log1p(spent["Search"].to_numpy() / 900)
        email = spent["Email"].to_numpy() / 350
        outdoor = spent["Outdoor"].to_numpy() / 1300
        online = (
            3500 * tv + 2400 * search + 2200 * tv * search + 1700 * email * np.exp(1 - email**2)
        )
        return online, 3000 * outdoor**4 / (1 + outdoor**4) + spent["Coupons"].to_numpy() ** 2 / 700

    def expected(spent: pd.DataFrame) -> Floats:
        sales: Floats = 20_000 + 3500 * demand + 1.5 * np.arange(days) + np.add(*effects(spent))
        return sales

    online, in_shops = (part + rng.normal(0, 500, days) for part in effects(table))
    table["Web visits"] = np.round(4000 + 600 * demand + 0.8 * online)
    table["Shop visits"] = np.round(1500 + 400 * demand + 0.2 * in_shops)
    luck = online + in_shops - np.add(*effects(table)) + rng.normal(0, 600, days)
    table["Sales"] = np.round(expected(table) + luck)
    drivers = ["TV", "Search", "Outdoor", "Email", "Coupons", "Radio"]
    choices = {
        "target": "Sales",
        "drivers": drivers,
        "confounders": ["Weekday", "Holiday"],
        "non_confounders": ["Web visits", "Shop visits"],
        "date": "Date",
        "costs": {name: name for name in drivers},
    }
    truth = true_returns(table, expected, dict(table[drivers].mean()))
    return Simulation(table, choices, truth, expected)


def synergy(seed: int = 0, rows: int = 5000) -> Simulation:
    """Three independent drivers, of which the first two work best together."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        rng.uniform(-1, 10, (rows, 3)).clip(0).round(2), columns=["X1", "X2", "X3"]
    )

    def expected(x: pd.DataFrame) -> Floats:
        return (30 + x["X1"] + 0.5 * x["X2"] + 0.8 * x["X1"] * x["X2"] + 2 * x["X3"]).to_numpy()

    truth = true_contributions(table, expected, dict.fromkeys(table.columns, 0))
    choices = {"target": "Y", "drivers": list(table.columns)}
    table["Y"] = expected(table) + rng.normal(0, 2, rows)
    return Simulation(table, choices, truth, expected)


def simpsons_paradox() -> Simulation:
    """The treated recover more often overall, yet less often among men and among women."""
    groups = {("Man", True): (270, 450), ("Man", False): (105, 150)}
    groups |= {("Woman", True): (30, 150), ("Woman", False): (135, 450)}
    rows = [
        (sex, treated, patient < recovered)
        for (sex, treated), (recovered, patients) in groups.items()
        for patient in range(patients)
    ]
    return Simulation(
        pd.DataFrame(rows, columns=["Sex", "Treated", "Recovered"]),
        {"target": "Recovered", "drivers": ["Treated"], "confounders": ["Sex"]},
        {
            ("Treated", "direct_effect"): -0.1,
            ("Treated", "total_effect"): 0.1,
            ("Treated", "type1_data"): -0.05,
        },
    )


def true_contributions(
    table: pd.DataFrame, expected: Callable[[pd.DataFrame], Floats], neutral: Mapping[str, float]
) -> dict[tuple[str, str], float]:
    def worth(factual: Collection[str]) -> float:
        levels = {name: level for name, level in neutral.items() if name not in factual}
        return float(expected(table.assign(**levels)).mean())

    truth = {("(base)", "base_data"): worth([])}
    for name in neutral:
        truth[name, "type1_data"] = worth(neutral) - worth(set(neutral) - {name})
        truth[name, "type2_data"] = worth([name]) - worth([])
    apart = sum(truth[name, "type1_data"] for name in neutral)
    truth["(overlap)", "overlap"] = worth(neutral) - worth([]) - apart
    for a, b in combinations(neutral, 2):
        truth[f"{a} × {b}", "synergy_data"] = worth([a, b]) - worth([a]) - worth([b]) + worth([])
    return {key: round(value, 9) for key, value in truth.items()}


def true_returns(
    table: pd.DataFrame, expected: Callable[[pd.DataFrame], Floats], spends: Mapping[str, float]
) -> dict[tuple[str, str], float]:
    """With the contributions, where every driver is paid. `spends` are means per record."""
    truth, today = true_contributions(table, expected, dict.fromkeys(spends, 0)), expected(table)
    for name, spend in spends.items():
        more = expected(table.assign(**{name: (1 + _A_LITTLE) * table[name]}))
        truth[name, "roi"] = float(truth[name, "type1_data"] / spend)
        truth[name, "marginal_roi"] = float((more - today).mean() / (_A_LITTLE * spend))
    together = today.mean() - truth["(base)", "base_data"]
    return truth | {("(all paid)", "subtotal_roi"): float(together / sum(spends.values()))}


SAMPLES = (
    Sample(
        "marketing_mix",
        "Marketing mix",
        "Three years of daily sales and six channels, one of which does nothing.",
        "drivers",
        "pages/overview.py",
        marketing_mix,
    ),
    Sample(
        "synergy",
        "Three drivers and a synergy",
        "Two of the drivers do far more together than apart.",
        "drivers",
        "pages/overview.py",
        synergy,
    ),
    Sample(
        "simpsons_paradox",
        "Simpson's paradox",
        "A treatment seems to help, until like is compared with like.",
        "drivers",
        "pages/curves.py",
        simpsons_paradox,
    ),
)
