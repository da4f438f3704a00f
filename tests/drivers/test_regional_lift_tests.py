"""A lift test applies where it ran, and the channel to test next is the one in costly doubt."""

import numpy as np
import pandas as pd
import pytest

from apportion import (
    DriverSettings,
    InputError,
    LiftTest,
    analyse_budget,
    analyse_drivers,
    next_test,
)
from apportion.drivers.records import prepare
from apportion.drivers.smooth import fit_smooth
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.tested_groups import with_tests_located

WEEKS = pd.date_range("2024-01-01", periods=80, freq="7D")
STORES, DURING = 12, slice(50, 58)


def stores(tested, factor, *, national=False, groups=()):
    """Records in which ads were scaled in some stores, with an exact test of it, and their ROI."""
    rng = np.random.default_rng(3)
    sizes = rng.lognormal(0, 0.6, (STORES, 1))
    shares = sizes / sizes.sum()
    pattern = rng.lognormal(0, 0.25, (1 if national else STORES, len(WEEKS)))
    usual = 12_000 * pattern * shares
    spent = usual.copy()
    spent[list(tested), DURING] *= factor

    def lift(spend):
        return 36_000 * spend / (spend / shares + 12_000)

    gain = (lift(spent) - lift(usual)).sum()
    test = LiftTest(
        driver="Ads",
        start=WEEKS[DURING][0].date(),
        end=(WEEKS[DURING][-1] + pd.Timedelta(days=6)).date(),
        spend_change=(spent - usual).sum(),
        lift=gain,
        lower=gain - 0.05 * abs(gain),
        upper=gain + 0.05 * abs(gain),
        groups=groups,
    )
    sales = (300_000 * shares + lift(spent)) * (1 + 0.01 * rng.normal(size=spent.shape))
    table = pd.DataFrame(
        {
            "Store": np.arange(STORES).repeat(len(WEEKS)),
            "Week": np.tile(WEEKS, STORES),
            "Ads": (spent / shares if national else spent).round(2).ravel(),
            "Sales": sales.ravel(),
        }
    )
    roles = {"target": "Sales", "drivers": ["Ads"], "date": "Week", "group": "Store"}
    settings = DriverSettings(**roles, costs={"Ads": "Ads"}, lift_tests=[test])
    return prepare(table, settings), lift(spent).sum() / spent.sum()


@pytest.mark.parametrize(
    ("tested", "factor", "national"),
    [
        ([4], 0, False),
        ([2, 7, 9], 2, False),
        (range(9), 0, False),
        (range(STORES), 0, False),
        ([1, 5], 0, True),
        (range(STORES), 1.3, True),
    ],
)
def test_a_test_is_found_where_it_ran_and_keeps_a_true_roi(tested, factor, national):
    records, roi = stores(tested, factor, national=national)
    located = with_tests_located(records)
    assert set(located.settings.lift_tests[0].groups) == set(map(str, tested))
    assert "is taken to have run in" in located.guesses[-1].sentence

    model = fit_smooth(located, quick=True, form=ModelForm("sum", sized=True))
    now, without = model.expect([{}, {"Ads": 0.0}]).value
    spend = records.unit_costs["Ads"] * records.table["Ads"].mean()
    assert (now - without) / spend == pytest.approx(roi, rel=0.08 if factor == 0 else 0.3)
    assert [check.verdict for check in model.checks if "Lift test" in check.name] == ["pass"]


@pytest.mark.parametrize("tested", [[3], range(STORES)])
def test_a_change_too_small_to_see_is_asked_about(tested):
    with pytest.raises(InputError, match=r"Say where the lift test .* or \(all\)"):
        with_tests_located(stores(tested, 1.1)[0])
    for named, count in (([3], 1), (["(all)"], STORES)):
        located = with_tests_located(stores(tested, 1.1, groups=named)[0])
        assert len(located.settings.lift_tests[0].groups) == count
        assert not located.guesses


def test_a_national_model_refuses_a_test_of_some_regions():
    regional = stores([3], 0, groups=[3])[0]
    national = regional.table.groupby("Week", as_index=False).sum(numeric_only=True)
    settings = regional.settings.model_copy(update={"group": None})
    with pytest.raises(InputError, match=r"ran only in 3, .* Fit the model by region"):
        with_tests_located(prepare(national, settings))


def test_the_next_test_is_of_a_large_spend_whose_roi_is_in_doubt():
    rng = np.random.default_rng(0)
    # The records pin the first ROI. They hardly show the others, but one of those is tiny.
    spreads = {"Known spend": (10_000, 0.9), "Vague spend": (8000, 0.2), "Tiny spend": (100, 0.9)}
    table = pd.DataFrame({n: usual * rng.lognormal(0, s, 120) for n, (usual, s) in spreads.items()})
    table["Known spend"] *= rng.random(120) < 0.7
    effects = (2 * table.mean() * np.log1p(table / table.mean())).sum(axis=1)
    table["Sales"] = 200_000 + effects + rng.normal(0, 5000, 120)
    fitted = analyse_drivers(table, DriverSettings(target="Sales", drivers=list(spreads)))
    found = next_test(analyse_budget(fitted))
    worth = found.measure("test_value")["estimate"]
    assert found.summary.startswith("Test Vague spend next")
    assert worth["Vague spend"] > 2 * worth["Known spend"] > 0
    assert worth["Vague spend"] > 2 * worth["Tiny spend"]
