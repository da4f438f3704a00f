"""The pages and their downloads say the same."""

import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.checks.fit import evidence_for
from apportion.drivers.model import Estimates
from apportion.drivers.records import prepare
from apportion.report import driver_model
from apportion.report import drivers as blocks


def world(seed):
    """Drivers that go together and multiply, so that bases, types and scales all differ."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-20, 100, (3, 200)).clip(0)
    table = pd.DataFrame({"a": a, "b": b + a / 2, "c": c})
    effect = table["a"] * table["b"] / 40 + table["a"] + rng.choice([-0.5, 0.03, 1]) * c
    return table.assign(y=300 + effect + rng.normal(0, 25, 200))


@pytest.fixture(scope="module", params=[(0, "smooth"), *((seed, "network") for seed in range(4))])
def result(request):
    seed, model = request.param
    return analyse_drivers(world(seed), DriverSettings(target="y", drivers=[*"abc"], model=model))


def test_the_per_record_table_adds_up_to_the_page(result):
    each, page = result.per_record(), blocks.contribution_table(result).frame.set_index("Driver")
    shown = each.filter(regex="^[^ ]+: type1$").set_axis([*"abc", "Overlap", "Base"], axis=1)
    totals = page["Total"].reindex(shown.columns).fillna(0)
    assert shown.sum().to_dict() == pytest.approx(totals.to_dict(), abs=1e-6)
    final = each.filter(regex=": final$").set_axis(["Base", *"abc"], axis=1)
    for parts in (shown, final):
        assert (parts.sum(axis=1) + each["residual"]).tolist() == pytest.approx(result.source["y"])
        assert not parts["c"][result.source["c"] == 0].abs().gt(1e-9).any()
    assert final.mean().tolist() == pytest.approx(np.roll(result.contributions.final.value, 1))
    for kind in ("type1", "type2"):
        means = [each[f"{name}: {kind}"].mean() for name in "abc"]
        assert means == pytest.approx(result.measure(f"{kind}_data")["estimate"].tolist())


@pytest.mark.parametrize("result", [(0, "smooth")], indirect=True)
def test_a_verdict_follows_the_interval_beside_it_on_every_page(result):
    shares = result.measure("contribution_share")
    for name, verdict in result.evidence.items():
        assert (verdict == "Raises it") == (shares.loc[name, "lower"] > 0)
    learned = next(driver_model.summary_tables(result, result.model.fit_summary)).frame
    assert dict(zip(learned["Driver"], learned["Evidence"], strict=True)) == result.evidence


@pytest.mark.parametrize(
    ("kind", "verdict"),
    [("activity", "The data cannot tell"), ("condition", "Matters, but nets out")],
)
def test_only_gains_and_losses_can_net_out(kind, verdict):
    records = prepare(world(0), DriverSettings(target="y", drivers=["a"], kinds={"a": kind}))
    draws = np.linspace(-1, 1, 201)[:, None]
    assert (
        evidence_for("a", Estimates(20 + 30 * draws), Estimates(20 + 5 * draws), records) == verdict
    )
