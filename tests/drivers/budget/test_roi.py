from dataclasses import replace

import numpy as np
import pytest

from apportion.drivers.budget import BudgetSettings, analyse_budget, analyse_returns
from apportion.errors import DoesNotApplyError, InputError


def returns_of(drivers, **choices):
    return analyse_returns(drivers, BudgetSettings.parse(choices))


def test_returns_match_the_truth_and_rest_on_the_drivers_own_type_1(table, truth, drivers):
    found = returns_of(drivers, costs={"Video ": "VIDEO cost", "promo": 4.0})
    spends = {"tv": table["tv"], "search": table["search"], "video": table["video cost"]}
    for name, spend in (spends | {"promo": 4 * table["promo"]}).items():
        lost = (truth(table) - truth(table.assign(**{name: 0}))).mean()
        assert found.row(name, "type1_data") == found.drivers.row(name, "type1_data")
        assert found.row(name, "spend_now").estimate == pytest.approx(spend.mean())
        assert found.row(name, "roi").estimate == pytest.approx(lost / spend.mean(), rel=0.03)
        cost = found.row(name, "cost_per_outcome")
        assert cost.lower < cost.estimate == pytest.approx(1 / found.row(name, "roi").estimate)
    for name, spend in spends.items():
        more = (truth(table.assign(**{name: table[name] * 1.001})) - truth(table)).mean()
        margin = found.row(name, "marginal_roi")
        assert margin.lower < margin.estimate < margin.upper
        assert margin.estimate == pytest.approx(more / (0.001 * spend.mean()), rel=0.06)
    assert found.measure("spend_share")["estimate"].sum() == pytest.approx(1)
    assert found.measure("effect_share")["estimate"].abs().sum() == pytest.approx(1)
    assert not np.isinf(found.table.select_dtypes("number")).any(axis=None)


def test_a_value_turns_returns_into_money_but_leaves_the_cost_per_outcome(drivers):
    plain, valued = returns_of(drivers), returns_of(drivers, value=20)
    for measure, times in (("roi", 20), ("marginal_roi", 20), ("cost_per_outcome", 1)):
        assert valued.row("tv", measure)[2:] == pytest.approx(
            [times * figure for figure in plain.row("tv", measure)[2:]]
        )


def test_a_yes_no_driver_is_free_by_default(drivers):
    found = returns_of(drivers)
    assert found.row("promo", "spend_now").estimate == 0
    assert np.isnan(found.row("promo", "roi").estimate)


def test_spend_is_compared_with_zero_unless_the_user_names_a_level(table, truth, fit):
    always_on = table.assign(video=table["video"] + 20_000)
    always_on["sales"] += truth(always_on) - truth(table)
    found = returns_of(fit(always_on), costs={"video": "video"})
    roi, lost, spend = (found.row("video", key) for key in ("roi", "type1_data", "spend_now"))
    assert found.drivers.model.neutral["video"] == 0
    assert roi.estimate == pytest.approx(0.002, rel=0.15)  # No record shows the curve near zero.
    assert roi.estimate == pytest.approx(lost.estimate / spend.estimate)
    assert not any(check.name == "Neutral spend" for check in found.checks)
    found = returns_of(fit(always_on, neutral={"video": 20_000}), costs={"video": "video"})
    assert found.row("video", "roi").estimate == pytest.approx(0.002, rel=0.03)
    assert any(check.name == "Neutral spend" for check in found.checks)


def test_costs_follow_their_records_and_blanks_are_not_zeros(table, fit):
    holed = table.sample(frac=1, random_state=1)
    holed.loc[holed["video"] > 20_000, "video cost"] = np.nan
    holed.loc[holed["video"] < 3000, "weather"] = np.nan
    found = returns_of(fit(holed, model="network"), costs={"video": "video cost"})
    used = holed.dropna(subset="weather")
    assert found.row("video", "spend_now").estimate == pytest.approx(0.004 * used["video"].mean())
    assert any(check.name == "Blank costs" for check in found.checks)


def test_spend_that_was_set_aside_stays_in_the_total(table, fit):
    idle = table.assign(retainer=500.0, dark=0.0, rent=90.0)
    roles = {
        "drivers": ("tv", "search", "retainer", "dark", "rent"),
        "kinds": {"rent": "condition"},
    }
    drivers = fit(idle, model="network", **roles)
    fixed = ["retainer", "dark"]
    plan = analyse_budget(drivers, BudgetSettings(bounds={"dark": (0, 0)}))
    assert plan.planned["retainer"] == 500
    assert plan.total == pytest.approx(500 + table["tv"].mean() + table["search"].mean())
    assert plan.measure("roi")["estimate"][fixed].isna().all()
    cut = analyse_budget(drivers, BudgetSettings(bounds={"retainer": (0, 480)}))
    assert cut.planned["retainer"] == 480
    assert any(check.name == "Unknown effect" for check in cut.checks)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"costs": {"weather": 1}}, "not a driver"),
        ({"costs": {"tv": "nowhere"}}, "no column"),
        ({"costs": {"tv": "search"}}, "counted twice"),
        ({"costs": {"tv": -1}}, "negative"),
        ({"value": 0}, "value"),
    ],
)
def test_bad_costs_are_refused_with_the_cause(drivers, choices, message):
    with pytest.raises(InputError, match=message):
        returns_of(drivers, **choices)


def test_without_any_cost_returns_do_not_apply(drivers):
    with pytest.raises(DoesNotApplyError):
        returns_of(drivers, costs=dict.fromkeys(drivers.settings.drivers, 0))


def test_counts_are_not_added_up_as_money_unasked(table, fit):
    named = table.rename(columns={"video": "VideoImpressions"})
    drivers = fit(named, model="network", drivers=("tv", "search", "VideoImpressions"))
    (guess,) = (g for g in returns_of(drivers).guesses if "VideoImpressions" in g.setting)
    assert guess.taken == "video cost"
    with pytest.raises(InputError, match=r"count.*VideoImpressions") as refusal:
        returns_of(replace(drivers, source=named.drop(columns="video cost")))
    assert refusal.value.setting == "costs"
    for cost, column in (("video cost", "video cost"), ("VideoImpressions", "video")):
        found = returns_of(drivers, costs={"videoimpressions": cost})
        assert found.spend == pytest.approx(table[["tv", "search", column]].sum(axis=1).mean())
        assert "Is it money?" not in [check.name for check in found.checks]


def test_a_driver_that_dwarfs_the_other_spend_is_questioned(drivers):
    alone = replace(drivers, source=drivers.source.drop(columns="video cost"))
    (check,) = (check for check in returns_of(alone).checks if check.name == "Is it money?")
    assert "“video”" in check.seen
