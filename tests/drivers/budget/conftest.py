import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers


def sales(table):
    """An S-shaped curve, a saturating one, a straight one and a useless driver."""
    return (
        200
        + 90 * table["tv"] ** 4 / (table["tv"] ** 4 + 110**4)
        + 25 * np.log1p(table["search"] / 30)
        + 0.002 * table["video"]
        + 8 * table["promo"]
        + 1.5 * table["weather"]
    )


@pytest.fixture(scope="session")
def truth():
    return sales


@pytest.fixture(scope="session")
def table():
    rng = np.random.default_rng(3)
    rows = 600

    def spend(usual):
        return usual * rng.lognormal(-0.1, 0.5, rows) * (rng.random(rows) < 0.85)

    made = pd.DataFrame({"tv": spend(100), "search": spend(80), "radio": spend(60)})
    made["video"] = spend(10_000)
    made["video cost"] = 0.004 * made["video"]
    made["promo"] = rng.random(rows) < 0.3
    made["weather"] = rng.normal(15, 5, rows)
    return made.assign(sales=sales(made) + rng.normal(0, 1, rows))


@pytest.fixture(scope="session")
def fit():
    def fitted(table, **choices):
        roles = {
            "target": "sales",
            "drivers": ("tv", "search", "radio", "video", "promo"),
            "confounders": ("weather",),
            "model": "smooth",
        }
        return analyse_drivers(table, DriverSettings(**roles | choices))

    return fitted


@pytest.fixture(scope="session")
def drivers(table, fit):
    return fit(table)
