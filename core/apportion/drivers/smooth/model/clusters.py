"""Rows that share a shock although no date says so, such as a chain's stores in one week's prices.

Their errors are correlated, so together they count as fewer records (Kish's design effect).
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.model.inputs import Encoder, Inputs

_FEWEST_CLUSTERS = 30
"""With fewer, a cluster's shock cannot be told from the curve that the model is to find."""
_CORRELATIONS = np.linspace(0, 0.99, 100)


class Clustering(NamedTuple):
    design_effect: float = 1.0
    hidden_squares: float = 0.0
    """The squared errors that dividing by the design effect hides. They still measure the noise."""
    log_likelihood_gain: float = 0.0
    """Of equally correlated errors over independent ones. Following the shocks loses it."""

    @classmethod
    def of(cls, errors: Floats, clusters: Ints) -> "Clustering":
        sizes, sums, squares = np.bincount(clusters), np.bincount(clusters, errors), errors @ errors
        # The fit follows a large cluster's shock, so counting each cluster once may show more.
        by_record, by_cluster = sums @ sums, np.mean(sums**2 / sizes) * len(errors)
        effect = max(1.0, float(by_record / squares), float(by_cluster / squares))
        shared = _CORRELATIONS[:, None] / (1 - _CORRELATIONS[:, None])
        left = 1 - (shared / (1 + shared * sizes)) @ sums**2 / squares
        gains = -len(errors) * np.log(left.clip(1e-12)) - np.log1p(shared * sizes).sum(axis=1)
        return cls(effect, float(squares * (1 - 1 / effect)), float(gains.max() / 2))


def price_clusters(encoder: Encoder, inputs: Inputs) -> Ints | None:
    """A number for each set of undated rows with the same prices, offers, categories and group."""
    prices = [
        j
        for j, variable in enumerate(encoder.variables)
        if variable.response and variable.response.curve == "elastic"
    ]
    if encoder.seasonality or not prices:
        return None
    categories = [
        j for j, v in enumerate(encoder.variables) if v.categories is not None or v.is_yes_no
    ]
    keys = pd.DataFrame({j: inputs.series[j][inputs.cells] for j in (*prices, *categories)})
    clusters: Ints = (
        keys.groupby([*(keys[j] for j in keys), inputs.groups]).ngroup().to_numpy().astype(np.int64)
    )
    return clusters if _FEWEST_CLUSTERS <= clusters.max() + 1 <= len(clusters) / 2 else None
