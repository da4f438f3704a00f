"""A test of two offers against none, with a row for each customer and week."""

import numpy as np
import pandas as pd

from apportion.samples.sample import Sample, Simulation

ARMS = ("No offer", "Free delivery", "Gift wrap")


def offers(users: int = 4000, lift: float = 1.5, seed: int = 0) -> Simulation:
    """Free delivery adds `lift` to weekly spend and gift wrap nothing. Neither changes reviews."""
    rng = np.random.default_rng(seed)
    weeks, start = pd.date_range("2026-01-05", periods=12, freq="7D"), 4
    arm = rng.integers(len(ARMS), size=users)
    habit = rng.gamma(8, 4, users)
    season = 1 + 0.05 * np.sin(np.arange(len(weeks)) / 2)
    spend = habit[:, None] * season * rng.gamma(9, 1 / 9, (users, len(weeks)))
    spend[arm == 1, start:] += lift
    reviewed = rng.random(spend.shape) < rng.beta(2, 18, users)[:, None]
    user, week = np.indices(spend.shape).reshape(2, -1)
    table = pd.DataFrame(
        {
            "customer": user + 1,
            "week": weeks[week],
            "offer": np.array(ARMS)[arm][user],
            "spend": spend.ravel().round(2),
            "reviewed": reviewed.ravel(),
            "age": rng.integers(18, 75, users)[user],
            "region": rng.choice(["North", "South", "West"], users)[user],
        }
    )
    choices = {
        "arm": "offer",
        "control": ARMS[0],
        "metrics": ["spend", "reviewed"],
        "unit": "customer",
        "period": "week",
        "start": f"{weeks[start]:%Y-%m-%d}",
        "confounders": ["age", "region"],
        "cost": 5000.0,
    }
    truth = {
        (f"{name}: {metric}", "lift"): 0.0 for name in ARMS[1:] for metric in ("spend", "reviewed")
    }
    truth[f"{ARMS[1]}: spend", "lift"] = lift
    truth[f"{ARMS[1]}: spend", "area"] = lift * (len(weeks) - start)
    return Simulation(table, choices, truth)


SAMPLES = (
    Sample(
        "offer_test",
        "Offer test",
        "Customers get free delivery, gift wrap or nothing, at random. Which offer pays?",
        "experiment",
        "pages/experiment.py",
        offers,
    ),
)
