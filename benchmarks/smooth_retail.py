"""The mix model on a real retailer's weekly sales, where nobody knows the truth.

    python benchmarks/smooth_retail.py [FILE]

Each figure comes from whole analyses of the weeks before a cut, as a user would have run them then.
FILE is the data of github.com/sibylhe/mmm_stan, which by default lies in ../shared/data.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from apportion import DriverSettings, analyse_drivers, forecast, read_table

FILE = Path(__file__).parents[2] / "shared" / "data" / "sibylhe_retail_data.csv"
QUARTER, YEAR = 13, 52


def figures(table, **more):
    spend = table.filter(regex="^mdsp_")
    roles = {"target": "sales", "date": "wk_strt_dt", "drivers": list(spend)}
    settings = DriverSettings(**roles, costs={name: name for name in spend}, **more)

    @cache
    def without(weeks):
        return analyse_drivers(table[: len(table) - weeks], settings)

    def roi(weeks):
        return without(weeks).measure("type1_data")["estimate"] / spend[: len(table) - weeks].mean()

    media = (roi(0) * spend.mean()).sum()
    of_all = media / spend.mean().sum()
    found = {
        "ROI of all media": f"{of_all:.2f}",
        "Media's share of sales": f"{media / table['sales'].mean():.1%}",
        "Largest ROI over that of all media": f"{roi(0).max() / of_all:.2f} ({roi(0).idxmax()})",
    }
    for weeks in (4, 8, QUARTER):
        move = ((roi(weeks) - roi(0)).abs() * spend.mean()).sum() / media
        found[f"ROIs' move without {weeks} weeks, weighted by spend"] = f"{move:.1%}"

    foreseen = pd.concat(
        forecast(without(weeks), table[-weeks:][:QUARTER]).measure("expected")
        for weeks in range(YEAR, 0, -QUARTER)
    )
    actual = table["sales"][-YEAR:].to_numpy()
    rivals = {"Forecast": foreseen["estimate"], "Last year's week": table["sales"][:-YEAR][-YEAR:]}
    for name, guess in rivals.items():
        errors = actual - guess.to_numpy()
        found[f"{name}, root mean squared error"] = f"{np.sqrt(np.mean(errors**2)) / 1e6:.1f}M"
        found[f"{name}, mean absolute error"] = f"{np.mean(np.abs(errors) / actual):.1%}"
    held = (foreseen["lower"] <= actual) & (actual <= foreseen["upper"])
    found["95% intervals that hold"] = f"{held.mean():.0%}"
    shown = ("Backtest", "Stability", "Placebo driver")
    return found | {c.name: c.verdict for c in without(0).checks if c.name in shown}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=FILE)
    table = read_table(parser.parse_args().file).table.sort_values("wk_strt_dt", ignore_index=True)
    confounders = list(table.filter(regex="^(me|mrkdn)_"))
    columns = {
        "Plain": figures(table),
        "US and confounders": figures(table, country="US", confounders=confounders),
    }
    print(pd.DataFrame(columns).to_string())


if __name__ == "__main__":
    main()
