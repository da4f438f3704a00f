from types import SimpleNamespace

import numpy as np
import pytest

from apportion.drivers.model import Estimates
from apportion.drivers.records import prepare
from apportion.drivers.settings import DriverSettings
from apportion.drivers.smooth import fit_smooth


def _fitted(table, quick=False, **roles):
    """The model, and each driver's Type 1 contribution."""
    records = prepare(table, DriverSettings(**({"target": "sales"} | roles)))
    model = fit_smooth(records, quick=quick)
    means = model.expect([{}, *({name: model.neutral[name]} for name in roles["drivers"])]).rows
    lost = Estimates(means[:, :1] - means[:, 1:])

    def error(truth):
        return np.abs(lost.value - truth).sum() / np.abs(truth).sum()

    return SimpleNamespace(model=model, records=records, lost=lost, error=error)


@pytest.fixture(scope="session")
def fitted():
    return _fitted


@pytest.fixture
def rng():
    return np.random.default_rng(0)
