import pytest

from apportion.journeys.incremental import fitting
from apportion.samples.journeys import simulate_journeys


@pytest.fixture(scope="session")
def small_log():
    """A thousand users' touches, to the second."""
    table = simulate_journeys(users=1000, seed=5).table.drop(columns="score")
    return table.astype({"user": str, "channel": str, "tier": str})


@pytest.fixture
def short_chains(monkeypatch):
    """For tests that ask nothing of intervals: a chain that mixes slowly is not run for long."""
    monkeypatch.setattr(fitting, "_PATIENCE", (2, fitting._PATIENCE[1]))
