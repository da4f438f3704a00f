"""How often a link is proposed unasked: where there is one, and where there is none.

    python benchmarks/funnel_noticing.py [--seeds 100] [--shared ../shared]

The reference worlds and the public files are used if they lie in that folder.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from apportion import DriverSettings, read_table
from apportion.drivers.records import prepare


def wobble(rng, weeks, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=weeks))


def pairs(seed, weeks):
    """By kind: TV, and a column that is a confounder or, if its kind says so, a paid channel."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2023-01-02", periods=weeks, freq="7D")
    demand, size = wobble(rng, weeks, rng.uniform(0, 0.8)), rng.lognormal(0, 0.35, weeks)
    is_on, usual = wobble(rng, weeks, 0.7) > 0, 100 * np.exp(0.08 * demand)
    peak = np.isin(dates.month, [11, 12]) | np.isin(dates.isocalendar().week, [14, 15, 26, 27])
    budget = rng.lognormal(0, 0.5, weeks // 13 + 1).repeat(13)[:weeks]
    budget *= 1 + 0.6 * (np.arange(weeks) % 13 > 10)

    def lifted(tv, kept):
        carried = lfilter([1 - kept], [1, -kept], tv)
        return usual + 90 * carried / (carried + 1.5)

    bursts, steady, noise = is_on * size, size, rng.lognormal(0, 0.12, weeks)
    kinds = {
        "Follows bursts": (bursts, lifted(bursts, rng.uniform(0.2, 0.7))),
        "Follows bursts at once": (bursts, lifted(bursts, 0)),
        "Follows steady spend": (steady**2, lifted(steady**2, rng.uniform(0.3, 0.7))),
        "A channel follows bursts": (bursts, lifted(bursts, rng.uniform(0, 0.7))),
        "No link: one season": ((peak | (demand > 1.3)) * size, usual * (1 + 0.5 * peak)),
        "No link: channels on one budget": (bursts * budget, budget * noise),
        "No link: steady channels on one budget": (steady * budget, budget * noise),
        "No link: a channel raised in campaigns": (bursts, (1 + is_on) * noise),
        "No link: TV follows demand": (usual**4 * noise / 1e8, usual),
        "No link: demand sets off TV": ((demand + 2 * np.log(size) > 0) * size, usual),
        "No link: TV is bought as demand rises": (demand.clip(0) * noise, usual),
        "No link: TV follows demand late": (np.roll(demand > 0, 1) * size, usual),
    }
    for kind, (tv, other) in kinds.items():
        table = pd.DataFrame({"date": dates, "tv": 1000 * tv, "other": other, "sales": usual + tv})
        roles = (["tv", "other"], []) if "channel" in kind else (["tv"], ["other"])
        yield kind, bool(noticed(table, *roles))


def noticed(table, drivers, confounders, target="sales", date="date", group=None):
    costs = {name: name for name in drivers}
    roles = {"drivers": drivers, "confounders": confounders, "date": date, "group": group}
    return prepare(table, DriverSettings(target=target, costs=costs, **roles)).noticed


def reference(folder, seeds):
    sys.path.insert(0, str(folder / "worlds"))
    import field_worlds

    def in_world(world):
        return noticed(world.table, world.drivers, world.confounders, group=world.group)

    for name, make in field_worlds.WORLDS.items():
        found = pd.Series([str(in_world(make(seed))) for seed in range(seeds)])
        print(name, found.value_counts().to_dict())
    for file in sorted((folder / "worlds" / "outside").glob("*.truth.csv")):
        world = field_worlds.from_file(file.with_name(file.name.replace(".truth", "")))
        print(file.name.removesuffix(".truth.csv"), in_world(world))
    for file, spend, held, *roles in (
        ("sibylhe_retail_data", "^mdsp_", "^me_|^mrkdn_|^st_ct|^va_", "sales", "wk_strt_dt"),
        ("robyn_dt_simulated_weekly", "_S$", "_B$|newsletter|_P$", "revenue", "DATE"),
        ("pymc_mmm_example", "^x", "^event", "y", "date_week"),
        ("meridian_national_all_channels", "_spend$", "_control$|^Org|^Pro", "conversions", "time"),
        ("meridian_geo_all_channels", "_spend$", "_control$|^Org", "conversions", "time", "geo"),
    ):
        table = read_table(folder / "data" / f"{file}.csv").table
        drivers, confounders = (list(table.filter(regex=names)) for names in (spend, held))
        print(file, noticed(table, drivers, confounders, *roles))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    args = parser.parse_args()
    shares = {
        f"{weeks} weeks": pd.DataFrame(dict(pairs(s, weeks)) for s in range(args.seeds)).mean()
        for weeks in (78, 156)
    }
    print(pd.DataFrame(shares).map("{:.0%}".format))
    if args.shared.is_dir():
        reference(args.shared, args.seeds)
