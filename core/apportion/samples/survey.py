"""A satisfaction survey, joined to how each customer uses the product."""

import numpy as np
import pandas as pd

from apportion.samples.sample import Sample, Simulation
from apportion.stats import shapley

DRIVERS = ("Days active", "Features used", "Training hours", "Support tickets", "Emails opened")
_MEANS, _SPREADS = np.array([19, 8, 6, 5, 12]), np.array([3, 2, 1.5, 1.2, 3])
_CORRELATIONS = np.array(
    [
        [1.0, 0.5, 0.3, 0.0, 0.0],
        [0.5, 1.0, 0.4, 0.0, 0.0],
        [0.3, 0.4, 1.0, -0.2, 0.0],
        [0.0, 0.0, -0.2, 1.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 1.0],
    ]
)


def satisfaction(
    rows: int = 800, seed: int = 0, *, slopes: tuple[float, ...] = (0.5, 0.3, 0.15, -0.4, 0.0)
) -> Simulation:
    rng = np.random.default_rng(seed)
    use = rng.multivariate_normal(np.zeros(5), _CORRELATIONS, rows, method="cholesky")
    table = pd.DataFrame((_MEANS + _SPREADS * use).round(1), columns=list(DRIVERS))
    table.insert(0, "Satisfaction", (6.5 + use @ slopes + rng.normal(0, 0.8, rows)).round(1))
    link = _CORRELATIONS @ slopes
    explained = [
        link[members] @ np.linalg.solve(_CORRELATIONS[np.ix_(members, members)], link[members])
        for members in shapley.all_coalitions(5)
    ]
    shares = shapley.exact_values(np.array(explained) / (explained[-1] + 0.8**2)).round(12)
    return Simulation(
        table,
        {"outcome": "Satisfaction", "drivers": list(DRIVERS)},
        {(name, "r2_share"): float(share) for name, share in zip(DRIVERS, shares, strict=True)},
    )


SAMPLES = (
    Sample(
        "satisfaction_survey",
        "Satisfaction survey",
        "Which ways of using the product go with satisfied customers?",
        "survey",
        "pages/survey.py",
        satisfaction,
    ),
)
