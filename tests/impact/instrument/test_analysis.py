import numpy as np
import pandas as pd
import pytest
from linearmodels.datasets import card
from linearmodels.iv import IV2SLS
from statsmodels.api import OLS

from apportion.errors import InputError
from apportion.impact import InstrumentSettings, analyse_instrument
from apportion.samples.instrument import recommendation, with_broken_instrument

CONTROLS = ["exper", "expersq", "black", "smsa", "south", "smsa66"]
CONTROLS += [f"reg66{region}" for region in range(2, 10)]
SCHOOLING = {
    "outcome": "lwage",
    "treatment": "educ",
    "instruments": ["nearc4"],
    "controls": CONTROLS,
}


def analyse(table, choices, **more):
    return analyse_instrument(table, InstrumentSettings.parse({**choices, **more}))


@pytest.fixture(scope="module")
def men():
    return card.load().assign(one=1.0)


def test_cards_schooling_data_gives_the_published_figures(men, command):
    roles = ["--outcome", "lwage", "--treatment", "educ", "--instrument", "nearc4"]
    roles += [part for name in CONTROLS for part in ("--control", name)]
    found = command("instrument", men, *roles, "--errors", "classical").table["estimate"]
    figures = [found[each, "educ"] for each in ("effect", "standard_error", "naive_effect")]
    assert figures == pytest.approx([0.131504, 0.054964, 0.074693], abs=5e-7)
    assert found["first_stage_f", "educ"] == pytest.approx(13.256, abs=5e-4)


@pytest.mark.parametrize("cluster", [None, "age"])
def test_errors_and_sargan_agree_with_a_fit_that_keeps_the_controls(men, cluster):
    both = ["nearc4", "nearc2"]
    result = analyse(men, SCHOOLING, instruments=both, cluster=cluster)
    options = {"cov_type": "clustered", "clusters": men[cluster]} if cluster else {}
    model = IV2SLS(men["lwage"], men[["one", *CONTROLS]], men["educ"], men[both])
    fit = model.fit(debiased=True, **options)
    assert result.row("educ", "standard_error").estimate == pytest.approx(fit.std_errors["educ"])
    assert result.row("educ", "sargan_p").estimate == pytest.approx(fit.sargan.pval)


def test_the_weak_safe_bounds_are_where_the_instrument_turns_significant(men):
    row = analyse(men, SCHOOLING).row("educ", "effect_weak_safe")
    for bound in row[3:]:
        fit = OLS(men["lwage"] - bound * men["educ"], men[["one", "nearc4", *CONTROLS]])
        assert fit.fit(cov_type="HC1", use_t=True).pvalues["nearc4"] == pytest.approx(0.05)


def test_at_the_tolerable_leak_the_interval_touches_zero(men):
    result = analyse(men, SCHOOLING)
    link = OLS(men["lwage"], men[["one", "nearc4", *CONTROLS]]).fit().params["nearc4"]
    leaked = result.row("educ", "tolerable_leak").estimate * link * men["nearc4"]
    corrected = analyse(men.assign(lwage=men["lwage"] - leaked), SCHOOLING)
    assert corrected.row("educ", "effect_weak_safe").lower == pytest.approx(0, abs=1e-8)


def test_a_valid_shock_finds_the_truth_and_a_broken_one_is_caught():
    sound, broken = (
        analyse(m.table, m.choices) for m in (recommendation(), with_broken_instrument())
    )
    effect, naive = (sound.row("visits to book", each) for each in ("effect", "naive_effect"))
    assert effect.lower < 0.05 < effect.upper < naive.lower
    assert [result.checks[1].verdict for result in (sound, broken)] == ["pass", "fail"]


def test_a_useless_instrument_gives_no_bounds():
    made = recommendation(strength=0)
    result = analyse(made.table, made.choices)
    assert result.row("visits to book", "effect")[3:] == (-np.inf, np.inf)
    assert "without bounds" in result.summary


@pytest.mark.parametrize("strength", [0, 0.12, 1])
def test_the_headline_calls_an_instrument_weak_exactly_when_it_is(strength):
    made = recommendation(500, 0.3, strength=strength)
    result = analyse(made.table, made.choices, instruments=["homepage slot"])
    assert result.summary.startswith("The instrument is weak (F = ") == (strength < 1)


def test_the_headline_says_that_instruments_disagree():
    made = with_broken_instrument()
    assert analyse(made.table, made.choices).summary.startswith("The instruments disagree")


def test_redundant_controls_and_names_as_controls_change_nothing():
    made = recommendation()
    table = made.table.assign(day=np.where(made.table["weekend"], "Weekend", "Weekday"), same=1)
    found = analyse(table, made.choices, controls=["weekend", "day", "same"])
    pd.testing.assert_frame_equal(found.table, analyse(table, made.choices).table)
    with pytest.raises(InputError, match="do not move"):
        analyse(table, made.choices, instruments=["day"])


def test_a_weak_instrument_rules_out_the_effects_at_which_it_turns_significant():
    made = recommendation(500, 0.3, seed=0, strength=0.12)
    result = analyse(made.table, made.choices, instruments=["homepage slot"])
    assert result.row("visits to book", "effect").upper == np.inf
    clicks, visits, slot, *_, weekend = made.table.to_numpy(float).T
    for bound in result.row("visits to book", "effects_ruled_out")[3:]:
        fit = OLS(clicks - bound * visits, np.column_stack([slot, weekend, np.ones(500)]))
        assert fit.fit(cov_type="HC1", use_t=True).pvalues[0] == pytest.approx(0.05)


def test_sound_instruments_in_clustered_data_are_not_said_to_disagree():
    store, verdicts = np.repeat(np.arange(60), 20), []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        a, b, demand = rng.normal(size=(3, 60))[:, store]
        x = a + b + demand + rng.normal(size=1200)
        table = pd.DataFrame({"y": x + demand, "x": x, "a": a, "b": b, "store": store})
        roles = {"outcome": "y", "treatment": "x", "instruments": ["a", "b"], "cluster": "store"}
        verdicts.append(analyse(table, roles).checks[1].verdict)
    assert verdicts.count("pass") >= 8


def test_amounts_with_a_stray_word_are_not_taken_for_names():
    made = recommendation(100)
    prices = made.table.assign(price=["about $9", *(f"${n}.50" for n in range(99))])
    with pytest.raises(InputError, match="about"):
        analyse(prices, made.choices, controls=["price"])
