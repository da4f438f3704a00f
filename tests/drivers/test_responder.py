"""A responder gives what the model's other answers do, for many cases at once."""

import numpy as np
import pytest

from apportion.drivers import DriverSettings
from apportion.drivers.model import Scaled
from apportion.drivers.model_choice import fit
from apportion.drivers.records import prepare
from apportion.samples.mix_worlds import Mix, mix


@pytest.fixture(scope="module", params=["smooth", "network"])
def fitted(request):
    world = mix(0, Mix(channels=2, regions=3, periods=60, multiply=True))
    records = prepare(world.table, DriverSettings(**world.roles))
    return records, fit(records, request.param), records.settings.drivers[0]


def test_a_lasting_change_in_the_last_records_is_a_scaled_scenario(fitted):
    records, model, driver = fitted
    last = np.flatnonzero(records.periods > 20)
    table = records.table.iloc[last]
    respond = model.responder(table, np.arange(len(last)), lasting=True)
    found = respond({driver: np.outer([0.25, 1], table[driver])})[0]
    assert found == pytest.approx(model.predict([{driver: Scaled(0.25)}, {}])[:, last], rel=1e-6)


def test_a_change_in_later_records_is_a_forecast_draw_by_draw(fitted):
    records, model, driver = fitted
    date = records.settings.date
    table = records.table[records.periods > 49].drop(columns=records.settings.target)
    table[date] += 10 * np.timedelta64(7, "D")
    burst = table.assign(**{driver: table[driver] + table[driver].mean() * (np.arange(30) == 3)})
    cases = np.stack([table[driver], burst[driver]])
    found = model.responder(table, np.arange(30), draws_every=4)({driver: cases})
    gains = model.forecast(burst).value - model.forecast(table).value
    assert found[0, 1] - found[0, 0] == pytest.approx(gains, abs=1e-6 * records.target.mean())
    every = model.responder(table, np.arange(30), draws_every=1)({driver: cases})
    assert found == pytest.approx(every[::4])
