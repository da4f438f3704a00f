"""What the user knows: signs, and lift tests."""

import numpy as np
import pandas as pd
import pytest

from apportion.drivers.lift_tests import LiftTest

ROLES = {"drivers": ("search", "tv"), "date": "date", "neutral": {"search": 0, "tv": 0}}
TESTED = slice(100, 108)


def search_effect(spend):
    return 120 * np.tanh(np.convolve(spend, 0.6 * 0.4 ** np.arange(20))[: len(spend)] / 130)


def lift_checks(fit):
    return [check for check in fit.model.checks if check.name.startswith("Lift test")]


def market(hidden_pull, *, went_dark, seed=1):
    """Search spend follows a demand that is not in the table. Returns it with a true lift test."""
    rng = np.random.default_rng(seed)
    demand = rng.normal(size=156)
    usual = 100 * np.exp(0.4 * demand + 0.25 * rng.normal(size=156))
    search = usual.copy()
    search[TESTED] *= 0 if went_dark else 1.8
    tv = rng.gamma(4, 25, 156) * (rng.random(156) < 0.5)
    sales = 1000 + hidden_pull * demand + search_effect(search) + 90 * np.tanh(tv / 100)
    dates = pd.date_range("2022-01-03", periods=156, freq="7D")
    table = pd.DataFrame({"date": dates, "search": search, "tv": tv})
    table["sales"] = sales + rng.normal(0, 15, 156)
    lift = (search_effect(search) - search_effect(usual)).sum()
    test = LiftTest(
        driver="search",
        start=dates[TESTED][0].date(),
        end=(dates[TESTED][-1] + pd.Timedelta(days=6)).date(),
        spend_change=(search - usual).sum(),
        lift=lift,
        lower=lift - 0.1 * abs(lift),
        upper=lift + 0.1 * abs(lift),
    )
    return table, test, search_effect(search).mean()


def test_a_lift_test_undoes_a_hidden_confounder(fitted):
    table, test, truth = market(60, went_dark=False)
    before, after = (fitted(table, **ROLES, lift_tests=tests) for tests in ((), (test,)))
    assert before.lost.value[0] > 1.8 * truth
    assert after.lost.value[0] == pytest.approx(truth, rel=0.25)
    lower, upper = after.lost.interval(0.95)
    assert lower[0] < truth < upper[0]
    assert [check.verdict for check in lift_checks(after)] == ["review"]
    assert after.model.predict([{}]).mean() == pytest.approx(table["sales"].mean(), rel=0.002)


def test_a_hidden_cause_does_not_go_dark_with_the_spend(fitted):
    errors, held = [], []
    for seed in range(1, 7):
        table, test, truth = market(60, went_dark=True, seed=seed)
        lost = fitted(table, **ROLES, lift_tests=(test,)).lost
        lower, upper = lost.interval(0.95)
        errors.append(lost.value[0] / truth - 1)
        held.append(lower[0] < truth < upper[0])
    assert np.abs(errors).mean() < 0.1  # The test's own margin.
    assert abs(np.mean(errors)) < 0.07
    assert sum(held) >= 5


def test_a_test_that_agrees_narrows_the_interval(fitted):
    table, test, truth = market(0, went_dark=True)
    before, after = (fitted(table, **ROLES, lift_tests=tests) for tests in ((), (test,)))
    assert after.lost.rows[1:, 0].std() < before.lost.rows[1:, 0].std()
    assert after.lost.value[0] == pytest.approx(truth, rel=0.1)
    assert [check.verdict for check in lift_checks(after)] == ["pass"]


def test_a_test_outside_the_dates_is_reported_and_not_used(fitted):
    table, test, _ = market(60, went_dark=True)
    before, after = (fitted(table[:90], **ROLES, lift_tests=tests) for tests in ((), (test,)))
    assert np.array_equal(before.lost.rows, after.lost.rows)
    assert "outside the records" in lift_checks(after)[0].seen


@pytest.mark.parametrize("kind", ["activity", "condition"])
def test_a_known_sign_holds_in_every_draw(fitted, kind):
    table, _, _ = market(0, went_dark=True)
    fit = fitted(table, **ROLES, signs={"search": "negative"}, kinds={"search": kind})
    curves = fit.model.expect([{"search": level} for level in (0.0, 50.0, 100.0, 200.0)]).rows
    assert (curves[:, 1:] <= curves[:, :1]).all()
    # A drawn curve is interpolated from a few shapes, and so is monotone only very nearly.
    assert np.diff(curves, axis=1).max() < 0.001 * table["sales"].std()


def test_a_right_sign_costs_nothing(fitted):
    table, _, truth = market(0, went_dark=True)
    fit = fitted(table, **ROLES, signs={"search": "positive", "tv": "positive"})
    assert fit.lost.value[0] == pytest.approx(truth, rel=0.15)
