import pytest

from apportion import DriverSettings, analyse_drivers
from apportion.samples.funnel import search_funnel


@pytest.fixture(scope="session")
def sample():
    return search_funnel()


@pytest.fixture(scope="session")
def result(sample):
    return analyse_drivers(sample.table, DriverSettings(**sample.choices))
