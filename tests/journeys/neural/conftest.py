"""One world and one training for all the tests: compiling is dear."""

from importlib.util import find_spec

import pytest

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.journeys.neural import SequenceSettings, analyse_sequences
from apportion.samples.journeys import simulate_journeys

collect_ignore_glob = [] if find_spec("jax") else ["test_*.py"]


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
def source(simulation, analyse):
    return analyse(simulation.table, value="revenue", costs={"Email": 4000})


@pytest.fixture(scope="session")
def contest(source):
    return analyse_sequences(source, SequenceSettings(most_rounds=6))
