"""Funnels in which the variable that is fed really is a cause, for tests and benchmarks."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

from apportion.arrays import Floats
from apportion.samples.sample import Simulation


def visits(
    seed: int = 0,
    role: str = "confounders",
    *,
    multiplies: bool = False,
    chain: bool = False,
    regions: int = 1,
) -> Simulation:
    """TV brings visits, which have this `role`. In a chain, it first raises awareness."""
    rng = np.random.default_rng(seed)
    shape = (regions, 156 if regions == 1 else 78)
    size = rng.lognormal(0, 0.7 * (regions > 1), (regions, 1))
    season = 1 + 0.1 * np.sin(np.arange(shape[1]) / 8.3)

    def bursts() -> Floats:
        is_on = lfilter([1], [1, -0.7], rng.normal(size=shape)) > 0
        spend: Floats = size * is_on * rng.lognormal(9, 0.4, shape)
        return spend

    def curve(spend: Floats) -> Floats:
        heights: Floats = np.tanh(lfilter([0.6], [1, -0.4], spend / size) / 12_000)
        return heights

    tv, radio, noise = bursts(), bursts(), rng.normal(size=(3, *shape))

    def steps(tv: Floats) -> tuple[Floats, Floats]:
        awareness = 30 + 20 * curve(tv) + 3 * noise[0]
        lift = (awareness - 30) / 20 if chain else curve(tv)
        usual = 5000 * season * (1 + 0.1 * noise[1])
        return awareness, size * (usual * (1 + 0.6 * lift) if multiplies else usual + 3000 * lift)

    def sales(tv: Floats, seen: Floats) -> Floats:
        sold: Floats = size * (8e4 * season + 9000 * curve(tv) + 11_000 * curve(radio)) + 5 * seen
        if multiplies:
            media = np.exp(0.08 * curve(tv) + 0.1 * curve(radio))
            sold = size * 1e5 * season * media * (seen / size / 5000) ** 0.3
        return sold

    awareness, seen = steps(tv)
    columns = {"TV": tv, "Radio": radio, "Visits": seen, "Awareness": awareness}
    columns["Sales"] = sales(tv, seen) + size * 2000 * noise[2]
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    table["Week"] = np.tile(pd.date_range("2023-01-02", periods=shape[1], freq="7D"), regions)
    table["Region"] = [f"R{place}" for place in np.arange(regions).repeat(shape[1])]
    choices = {
        "drivers": ["TV", "Radio"],
        "costs": {"TV": "TV", "Radio": "Radio"},
        "date": "Week",
        "group": "Region" if regions > 1 else None,
    }
    lost = (sales(tv, seen) - sales(0 * tv, without) for without in (steps(0 * tv)[1], seen))
    return _funnel(table, choices, role, ["TV", *["Awareness"] * chain, "Visits"], *lost)


def trials(seed: int = 0, role: str = "drivers", rows: int = 4000) -> Simulation:
    """Customers, without dates. Those who see more TV are likelier to join a trial."""
    rng = np.random.default_rng(seed)
    is_keen = rng.random(rows) < 0.4
    tv = rng.poisson(1 + is_keen).astype(float)
    chance, untouched = (expit(-1.5 + is_keen + 0.6 * seen) for seen in (tv, 0))
    table = pd.DataFrame({"TV": tv, "Trial": rng.random(rows) < chance, "Keen": is_keen})
    direct = 4 * np.log1p(tv)
    table["Sales"] = 40 + 15 * is_keen + direct + 12 * table["Trial"] + rng.normal(0, 6, rows)
    choices = {"drivers": ["TV"], "confounders": ["Keen"]}
    return _funnel(
        table, choices, role, ["TV", "Trial"], direct + 12 * (chance - untouched), direct
    )


def _funnel(
    table: pd.DataFrame,
    choices: dict[str, Any],
    role: str,
    route: list[str],
    total: Floats,
    direct: Floats,
) -> Simulation:
    links = {role: [*choices.get(role, ()), *route[1:]], "feeds": list(pairwise(route))}
    truth = {("TV", "type1_data"): float(total.mean()), ("TV", "direct_part"): float(direct.mean())}
    return Simulation(table, {"target": "Sales", **choices, **links}, truth)
