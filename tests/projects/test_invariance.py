"""Through the whole way from a file to a result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apportion.analyses.drivers import ANALYSIS
from apportion.projects import Project
from apportion.samples.drivers import synergy
from apportion.tables import read_table

NAMES = ["start", "null", "NA", "21", "a#b", "a#b 2", "(direct) / (none)", "<b>x</b>", "=1+1"]
SIMULATION = synergy(rows=300)


def shares(table, names, model):
    target, drivers = SIMULATION.choices["target"], SIMULATION.choices["drivers"]
    roles = {"target": names[target], "drivers": [names[name] for name in drivers], "model": model}
    project = Project(choices={"drivers": roles})
    project.load("drivers", read_table(table.rename(columns=names).to_csv().encode()).table)
    return project.result(ANALYSIS).measure("final_share").loc[roles["drivers"], "estimate"]


@pytest.mark.parametrize("model", ["smooth", "network"])
@settings(max_examples=3)
@given(st.integers(1, 10**6))
def test_reordering_renaming_and_rescaling_change_no_share(model, seed):
    random, table = np.random.default_rng(seed), SIMULATION.table
    changed = table.sample(frac=1, random_state=seed)[random.permutation(table.columns)]
    changed = changed * random.choice([1, 1000], table.shape[1])
    names = dict(zip(table, random.permutation(NAMES).tolist(), strict=False))
    expected = shares(table, {name: name for name in table}, model)
    np.testing.assert_allclose(shares(changed, names, model), expected, atol=1e-5)
