"""One world for all the tests, so that their networks have one shape: compiling is dear."""

import os
from importlib.util import find_spec

import pytest

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.samples.journeys import simulate_journeys

collect_ignore_glob = [] if find_spec("jax") else ["test_*.py"]


def pytest_configure(config):
    """Workers and the dashboards that they start share what any of them has compiled."""
    if cache := getattr(config, "cache", None):
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache.mkdir("jax")))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


@pytest.fixture(scope="session")
def simulation():
    return simulate_journeys("shop", 40_000, seed=3)


@pytest.fixture(scope="session")
def analyse(simulation):
    """The journeys of a log with the simulation's columns, for which compiled code is reused."""

    def analysed(log, **more):
        choices = simulation.choices | {"traits": ["tier"], "methods": ["last_touch"]} | more
        return analyse_journeys(log, JourneySettings(**choices))

    return analysed


@pytest.fixture(scope="session")
def small(simulation):
    return simulation.table[simulation.table["user"] < 4000]
