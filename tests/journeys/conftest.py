import pytest

from apportion.samples.journeys import simulate_journeys


@pytest.fixture(scope="session")
def small_log():
    """A thousand users' touches, to the second."""
    table = simulate_journeys(users=1000, seed=5).table.drop(columns="score")
    return table.astype({"user": str, "channel": str, "tier": str})
