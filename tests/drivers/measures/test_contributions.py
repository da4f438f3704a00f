from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.measures.contributions import Decomposition, contributions
from apportion.drivers.measures.per_record import Layers
from apportion.drivers.model import Estimates
from apportion.drivers.records import prepare
from apportion.samples.drivers import marketing_mix, simpsons_paradox, synergy


def analysed(simulation, **choices):
    return analyse_drivers(simulation.table, DriverSettings.parse(simulation.choices | choices))


@dataclass
class Formula:
    """A model that knows the true function, so that the definitions can be checked by hand."""

    records: object
    function: object
    bases = ("data",)

    @property
    def neutral(self):
        return self.records.neutral

    def predict(self, scenarios):
        return np.array([self.function(self.records.table.assign(**s)) for s in scenarios])

    def expect(self, scenarios, **_):
        return Estimates(np.tile(self.predict(scenarios).mean(axis=1), (3, 1)))


def by_formula(function):
    corners = [(a, b, c) for a in (0, 2) for b in (0, 2) for c in (0, 2)]
    table = pd.DataFrame(corners * 4, columns=list("abc"))
    records = prepare(table.assign(y=function), DriverSettings(target="y", drivers=list("abc")))
    model = Formula(records, function)
    return model, contributions(model, records)


def test_the_definitions_on_a_pair():
    _, found = by_formula(lambda t: 10 + t.a + 4 * t.a * t.b + 5 * t.c)
    assert found.bases["data"].type1[0] == pytest.approx([5, 4, 5])
    assert found.bases["data"].type2[0] == pytest.approx([1, 0, 5])
    assert found.shapley[0] == pytest.approx([3, 2, 5])
    assert found.mean_synergy.value == pytest.approx([4, 0, 0])
    assert found.final_shares.value == pytest.approx([0.15, 0.1, 0.25, 0.5])


def test_contributions_that_overshoot_are_scaled_down_on_every_record():
    model, found = by_formula(lambda t: 10 + 6 * t.a * t.b * t.c)
    assert found.bases["data"].raw("mean")[0] == pytest.approx([3, 3, 3])
    assert found.final.value == pytest.approx([2, 2, 2, 10])
    each = Layers.of(model, model.records, found)
    assert each.parts("mean").mean(axis=0) == pytest.approx([10, 2, 2, 2])


@pytest.mark.parametrize("parts", [[1.0, 2.0], [9.0, -1.0]])
def test_a_shortfall_or_a_negative_part_leaves_the_difference_to_the_base(parts):
    rows = np.array([parts])
    decomposition = Decomposition(np.array([[15.0]]), np.array([[10.0]]), rows, rows)
    assert decomposition.normalized()[0].tolist() == parts


def test_shares_do_not_apply_around_zero():
    _, found = by_formula(lambda t: t.a + t.b + t.c - 3)
    assert np.isnan(found.final_shares.value).all()
    assert found.final.value == pytest.approx([1, 1, 1, -3])


@pytest.mark.parametrize(("model", "tolerance"), [("network", 0.001), ("auto", 0.005)])
def test_simpsons_paradox(model, tolerance):
    result = analysed(simpsons_paradox(), model=model)
    assert result.row("Treated", "total_effect").estimate == pytest.approx(0.1, abs=tolerance)
    assert result.row("Treated", "direct_effect").estimate == pytest.approx(-0.1, abs=tolerance)


@pytest.mark.parametrize("model", ["network", "smooth"])
def test_the_true_synergy_stands_out(model):
    sample = synergy(rows=3000)
    result = analysed(sample, model=model)
    first, *others = result.contributions.mean_synergy.value
    assert first > 3 * np.abs(others).max()
    assert first == pytest.approx(sample.truth["X1 × X2", "synergy_data"], rel=0.35)


@pytest.fixture(scope="module", params=["network", "auto"])
def mix(request):
    return analysed(marketing_mix(days=500), model=request.param)


def test_parts_add_up_on_every_record_and_to_the_report(mix):
    table, names = mix.per_record(), ["(base)", *mix.settings.drivers]
    assert table["actual"].tolist() == marketing_mix(days=500).table["Sales"].tolist()
    for kind in ("mean", "type1", "type2"):
        parts = table[[f"{name}: normalized {kind}" for name in names]]
        assert (parts.sum(axis=1) + table["residual"]).to_numpy() == pytest.approx(table["actual"])
        shares = table[[f"{name}: normalized {kind} share" for name in names]]
        assert shares.sum(axis=1).to_numpy() == pytest.approx(1)
        reported = mix.contributions.bases["data"].normalized(kind)[0]
        assert parts.mean().to_numpy()[1:] == pytest.approx(reported, rel=1e-6, abs=1e-6)
    assert mix.measure("final_share")["estimate"].sum() == pytest.approx(1)
    gain = table["prediction"].mean() - mix.row("(base)", "base_data").estimate
    assert mix.measure("shapley")["estimate"].sum() == pytest.approx(gain)


def test_a_curve_starts_from_the_neutral_level(mix):
    curve = mix.curve("Search")
    assert (curve.levels[0], curve.change.value[0]) == (0, pytest.approx(0, abs=1e-6))
    assert curve.change.value[-1] > 0


def test_the_total_effect_includes_confounding_and_the_direct_effect_does_not():
    rng = np.random.default_rng(0)
    season = rng.normal(size=4000)
    spend = 5 + season + rng.normal(size=4000)
    sales = 50 + 2 * spend + 6 * season + rng.normal(size=4000)
    table = pd.DataFrame({"season": season, "spend": spend, "sales": sales})
    settings = DriverSettings(target="sales", drivers=["spend"], confounders=["season"])
    result = analyse_drivers(table, settings)
    assert result.row("spend", "direct_effect").estimate == pytest.approx(2, rel=0.05)
    total = result.row("spend", "total_effect")
    assert total.lower < 5 < total.upper < total.lower + 0.4


@pytest.mark.parametrize("model", ["network", "auto"])
def test_order_names_and_units_change_no_share(model):
    sample = marketing_mix(seed=1, days=200)
    plain = {"model": model, "costs": {}}
    before = analysed(sample, **plain).measure("final_share")["estimate"]
    names = {"TV": "z", "Search": "z z", "Email": "=1+1", "Radio": "<b>price</b>"}
    table = sample.table.assign(Sales=sample.table["Sales"] * 1000, TV=sample.table["TV"] * 1000)
    table = table.sample(frac=1, random_state=0).iloc[:, ::-1].rename(columns=names)
    drivers = [names.get(name, name) for name in sample.choices["drivers"]][::-1]
    settings = DriverSettings.parse(sample.choices | plain | {"drivers": drivers})
    after = analyse_drivers(table, settings).measure("final_share")["estimate"]
    assert after[before.rename(names).index].to_numpy() == pytest.approx(before, abs=1e-4)
