"""Each record's own value is one more way to say what the other changes say."""

import numpy as np
import pytest

from apportion.drivers import DriverSettings
from apportion.drivers.model import PerRecord, Scaled
from apportion.drivers.model_choice import fit
from apportion.drivers.records import prepare
from apportion.samples.mix_worlds import Mix, mix


@pytest.mark.parametrize("name", ["smooth", "network"])
def test_own_values_agree_with_a_factor_in_a_window_too(name):
    world = mix(0, Mix(channels=2, noise=0.01))
    records = prepare(world.table.drop(index=[30, 31]), DriverSettings(**world.roles))
    whole, values = fit(records, name), records.table["channel_1"].to_numpy()
    for model in (whole, whole.within(np.arange(25, 60))):
        scenarios = [{"channel_1": change} for change in (PerRecord(values / 4), Scaled(0.25))]
        own, scaled = model.expect(scenarios).rows.T
        assert own == pytest.approx(scaled, rel=1e-5)
        own, scaled = model.predict(scenarios)
        assert own == pytest.approx(scaled, rel=1e-5)
        assert own.mean() < model.predict([{}]).mean()
