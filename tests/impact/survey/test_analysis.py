from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from apportion.errors import InputError
from apportion.impact import SurveySettings, analyse_survey
from apportion.impact.survey import scales
from apportion.samples.survey import satisfaction


def analyse(table, **more):
    outcome, *drivers = table.columns
    return analyse_survey(table, SurveySettings(outcome=outcome, drivers=drivers, **more))


def scores(table, name, order=(), **more):
    settings = SurveySettings(outcome=name, drivers=[name], order=order, **more)
    return scales.scores(table, settings)[name]


def r2(table, drivers):
    design = np.column_stack([np.ones(len(table)), table[list(drivers)]])
    outcome = table.iloc[:, 0]
    return 1 - np.linalg.lstsq(design, outcome)[1][0] / (len(table) * outcome.var(ddof=0))


def test_the_swiss_provinces_give_the_published_shares(shared, command):
    published = {
        "Agriculture": 0.057091,
        "Examination": 0.171173,
        "Education": 0.260135,
        "Catholic": 0.105570,
        "Infant.Mortality": 0.112766,
    }
    drivers = [part for name in published for part in ("--driver", name)]
    found = command("survey", shared / "data/swiss.csv", "--outcome", "Fertility", *drivers).table
    assert found.loc["r2_share", "estimate"].to_dict() == pytest.approx(published, abs=5e-7)
    assert found.loc["r2", "estimate"].item() == pytest.approx(0.706735, abs=5e-7)


def test_shares_are_the_mean_gain_over_every_order_of_refitting():
    table = satisfaction(60).table.iloc[:, :5]
    gains = pd.DataFrame(
        {name: r2(table, order[: at + 1]) - r2(table, order[:at]) for at, name in enumerate(order)}
        for order in permutations(table.columns[1:])
    )
    found = analyse(table).measure("r2_share")["estimate"]
    assert found.to_dict() == pytest.approx(gains.mean().to_dict())


def test_many_drivers_are_sampled_and_still_add_up():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 19))).add_prefix("x")
    table["x0"] += table["x1"] + table["x2"]
    shares = analyse(table).measure("r2_share")["estimate"]
    assert shares.sum() == pytest.approx(r2(table, table.columns[1:]))
    assert shares[["x1", "x2"]].tolist() == pytest.approx([1 / 3, 1 / 3], abs=0.04)


def test_order_and_units_change_nothing_and_copies_share_their_credit():
    table = satisfaction(200).table
    other = table.sample(frac=1, random_state=0).iloc[:, [0, 5, 4, 3, 2, 1]] * 1000
    shares = [analyse(each).measure("r2_share").sort_index() for each in (table, other)]
    pd.testing.assert_frame_equal(*shares)
    found = analyse(table.assign(copy=table["Days active"], same=1)).measure("r2_share")["estimate"]
    assert (found["copy"], found["same"]) == pytest.approx((found["Days active"], 0))


def test_high_scorers_are_set_against_low_scorers():
    table = satisfaction().table
    result = analyse(table, high_from=8, low_to=5)
    high, low = (table.query(f"Satisfaction {rule}")["Days active"] for rule in (">= 8", "<= 5"))
    assert result.row("Days active", "high_minus_low").estimate == pytest.approx(
        high.mean() - low.mean()
    )
    assert result.claim == "descriptive"


@pytest.mark.parametrize(
    "words",
    [
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
        [
            "Very dissatisfied",
            "Somewhat dissatisfied",
            "Neutral",
            "Somewhat satisfied",
            "Very satisfied",
        ],
        [
            "Not at all likely",
            "Slightly likely",
            "Moderately likely",
            "Very likely",
            "Extremely likely",
        ],
        ["Poor", "Fair", "Good", "Very good", "Excellent"],
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["Very unclear", "Unclear", "Neutral", "Clear", "Very clear"],
        ["Not at all useful", "Not very useful", "Somewhat useful", "Useful", "Very useful"],
        [f"{how} likely to return" for how in ("Not", "Slightly", "Quite", "Very", "Extremely")],
        ["1 - Awful", "2", "3", "4", "5 - Superb"],
    ],
)
def test_usual_scales_are_known(words):
    table = pd.DataFrame({"answer": [*words[::-1], f" {words[0].upper()} ", "Don't know", None]})
    np.testing.assert_array_equal(scores(table, "answer")[0], [5, 4, 3, 2, 1, 1, np.nan, np.nan])


def test_an_unusual_scale_needs_its_order():
    table = pd.DataFrame({"tier": ["Gold", "Bronze", "Silver"]})
    with pytest.raises(InputError, match="lowest to highest"):
        scores(table, "tier")
    assert scores(table, "tier", ("bronze", "silver", "gold"))[0].tolist() == [3, 1, 2]


def test_too_few_rows_are_refused_with_the_number_needed():
    with pytest.raises(InputError, match="at least 16"):
        analyse(satisfaction(12).table)


@pytest.mark.parametrize(
    "words",
    [
        ["Very cheap", "Somewhat cheap", "Somewhat dear", "Very dear"],
        ["1 day", "2 weeks", "3 days"],
        ["1-2", "3-5", "6+"],
    ],
)
def test_words_that_only_look_like_a_known_scale_need_their_order(words):
    with pytest.raises(InputError, match="lowest to highest"):
        scores(pd.DataFrame({"answer": words}), "answer")


def test_codes_for_no_answer_are_blanks():
    table = (satisfaction(200).table.rank(pct=True) * 5).apply(np.ceil)
    blank = np.random.default_rng(0).random(table.shape) < 0.02
    coded = analyse(table.mask(blank, 99))
    pd.testing.assert_frame_equal(coded.table, analyse(table.mask(blank)).table)
    assert [guess.setting for guess in coded.guesses] == [("non_answers", "99")]
