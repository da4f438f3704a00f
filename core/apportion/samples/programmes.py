"""Three customer programmes that overlap, one of which does nothing."""

import numpy as np

from apportion.samples.cohort import Market, long_table
from apportion.samples.sample import Sample, Simulation

NAMES = ("Training", "Account manager", "Newsletter")


def overlapping(
    units: int = 1500,
    effects: tuple[float, float, float] = (6.0, 3.0, 0.0),
    seed: int = 0,
    *,
    synergy: float = 0.0,
    market: Market = Market(),  # noqa: B008
    untreated: float = 0.25,
) -> Simulation:
    """`synergy` is the extra gain while the first two run together."""
    rng = np.random.default_rng(seed)
    keen = rng.random(units) >= untreated
    joins = keen[:, None] & (rng.random((units, 3)) < 0.45)
    joins[np.flatnonzero(keen), rng.integers(3, size=keen.sum())] = True
    starts = np.where(joins, rng.integers(20, 32, (units, 3)), np.inf)
    active = starts[:, None, :] <= np.arange(market.periods)[:, None]
    together = synergy * (active[..., 0] & active[..., 1])
    values = market.paths(rng, joins.sum(axis=1) / 2) + active @ effects + together
    parts = active.sum(axis=(0, 1)) * effects + together.sum() * np.array([0.5, 0.5, 0])
    truth = {(name, "shapley"): float(part) for name, part in zip(NAMES, parts, strict=True)}
    return Simulation(
        long_table(values.round(3), **dict(zip(NAMES, starts.T, strict=True))),
        {"unit": "customer", "period": "month", "metric": "usage", "programmes": list(NAMES)},
        truth | {("(all programmes)", "total_impact"): float(parts.sum())},
    )


SAMPLES = (
    Sample(
        "customer_programmes",
        "Customer programmes",
        "Training, account managers and a newsletter reach the same customers. Which one worked?",
        "programmes",
        "pages/programmes.py",
        overlapping,
    ),
)
