"""A recommender's log, in which some surges of visitors are for one product and some for two."""

import numpy as np
import pandas as pd

from apportion.samples.sample import Sample, Simulation


def recommender_log(products: int = 300, rate: float = 0.03, seed: int = 0) -> Simulation:
    """`rate` of a product's visitors click because of the recommendation; others would anyway."""
    rng = np.random.default_rng(seed)
    shape = (products, 30)
    size = rng.lognormal(5, 0.4, (products, 1))
    demand = size * rng.lognormal(0, 0.15, shape)
    surge = np.zeros(shape)
    surge[np.arange(products), rng.integers(shape[1], size=products)] = rng.uniform(4, 9, products)
    shared = rng.random((products, 1)) < 0.4
    demand = demand + size * surge * shared
    visits = rng.poisson(demand + size * surge * ~shared)
    product, day = np.indices(shape).reshape(2, -1)
    table = pd.DataFrame(
        {
            "day": pd.date_range("2026-03-01", periods=shape[1])[day],
            "product": [f"Book {number + 1}" for number in product],
            "recommended": [f"Sequel {number + 1}" for number in product],
            "visits": visits.ravel(),
            "referred visits": (rng.binomial(visits, rate) + rng.poisson(0.06 * demand)).ravel(),
            "direct visits": rng.poisson(0.5 * demand).ravel(),
        }
    )
    roles = ("period", "product", "recommended", "visits", "referred", "direct")
    choices = dict(zip(roles, table.columns, strict=True))
    return Simulation(table, choices, {("(recommendations)", "causal_rate"): rate})


SAMPLES = (
    Sample(
        "recommender_log",
        "Recommender log",
        "Most clicks on a recommendation would have come anyway. Surges of visitors show how many.",
        "shocks",
        "pages/instrument.py",
        recommender_log,
    ),
)
