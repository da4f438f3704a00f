"""The sums of products, against generalised least squares written out in full."""

import numpy as np
import pytest

from apportion.drivers.smooth.inference.normal_equations import CrossProducts, RecordRun, RunSums
from apportion.drivers.smooth.model.sparse_features import IndexedFeatures, SparseDesign


@pytest.mark.parametrize("correlation", [0.0, 0.6])
def test_dense_and_looked_up_features_give_the_products_of_a_full_design(rng, correlation):
    groups = np.repeat([2, 0, 1], 7)
    periods = np.tile([0, 1, 2, 4, 5, 6, 7], 3)
    follows = np.append(False, (np.diff(periods) == 1) & (np.diff(groups) == 0))
    weights, residuals, plain = rng.uniform(1, 2, 21), rng.normal(size=21), rng.normal(size=(2, 21))
    indexed = [
        IndexedFeatures(rng.normal(size=(2, 8)), periods),
        IndexedFeatures(np.eye(3), groups, plain[0] ** 2),
    ]
    plain_at, sparse_at = np.array([5, 1]), np.array([0, 6, 2, 3, 4])

    cross_products, run = CrossProducts(features=7, groups=3), RecordRun(groups, follows)
    rows = np.vstack([plain * weights, residuals, weights])
    sums = RunSums.of(run, rows, SparseDesign.of(indexed, weights))
    cross_products.add(run, sums, np.append(sparse_at, plain_at))
    found = cross_products.normal(correlation, 1.5, levels=np.zeros(3), level_variance=4.0)

    design = np.empty((8, 21))
    design[plain_at], design[-1] = plain * weights, residuals
    design[sparse_at] = (
        np.vstack([indexed_form.written_out() for indexed_form in indexed]) * weights
    )
    runs = np.cumsum(~follows)
    apart = np.abs(np.subtract.outer(periods, periods))
    noise = 1.5 * correlation**apart * np.equal.outer(runs, runs)
    levels = 4.0 * np.outer(weights, weights) * np.equal.outer(groups, groups)
    assert found.products == pytest.approx(design @ np.linalg.solve(noise + levels, design.T))
