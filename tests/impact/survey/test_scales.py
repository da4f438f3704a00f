"""Answers in words give the result of the numbers behind them."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.errors import InputError
from apportion.impact import SurveySettings, analyse_survey
from apportion.impact.survey.scales import holds_a_scale
from apportion.report.spreadsheets import csv_bytes
from apportion.report.survey import figures
from apportion.samples.survey import satisfaction

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
DEGREES = [f"{how} happy" for how in ("Not at all", "Slightly", "Moderately", "Very", "Extremely")]
MOODS = ["Livid", "Cross", "Neutral", "Glad", "Thrilled"]
SPEEDS = ["Glacial", "Slow", "Neutral", "Brisk", "Instant"]
SOME = np.arange(300) % 11 == 0


@pytest.fixture(scope="module")
def steps():
    table = satisfaction(300).table.iloc[:, :3].set_axis(["score", "help", "use"], axis=1)
    return np.ceil(table.rank(pct=True) * 5).astype(int)


def worded(steps, **scales):
    return steps.assign(
        **{name: np.array(words)[steps[name] - 1] for name, words in scales.items()}
    )


def analyse(table, **more):
    return analyse_survey(table, SurveySettings(outcome="score", drivers=["help", "use"], **more))


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.table, expected.table)


@pytest.mark.parametrize("scale", [AGREEMENT, DEGREES, ["1", "2", "3", "4", "5"]])
@pytest.mark.parametrize(
    "phrase",
    [
        "Not sure",
        "Not answered",
        "Prefer not to say",
        "I don’t know",
        "N/A - did not use",
        "Haven't used it",
        "Can't say",
        "98 - Refused",
        "Weiß nicht",
        "Ne sait pas",
    ],
)
def test_a_non_answer_is_left_out_and_shown(steps, scale, phrase):
    table = worded(steps, help=scale)
    table.loc[SOME, "help"] = phrase
    found = analyse(table)
    assert holds_a_scale(table, "help")
    assert_same(found, analyse(steps[~SOME]))
    assert [guess.setting for guess in found.guesses] == [("non_answers", phrase)]
    assert f"Left out {SOME.sum()} rows" in found.checks[0].seen


@pytest.mark.parametrize("scale", [AGREEMENT, DEGREES[1:2] + DEGREES[1:]])
def test_a_stray_phrase_is_asked_about_and_can_be_marked(steps, scale, command):
    table = worded(steps, help=scale)
    table.loc[SOME, "help"] = "Not my department"
    assert holds_a_scale(table, "help")
    with pytest.raises(InputError, match="no place for “Not my department”"):
        analyse(table)
    roles = ("--outcome", "score", "--driver", "help", "--driver", "use")
    assert "--no-answer" in command("survey", table, *roles).err
    marked = command("survey", table, *roles, "--no-answer", "not my department").table
    pd.testing.assert_frame_equal(marked, command("survey", table[~SOME], *roles).table)


def test_not_sure_can_be_the_middle_of_a_scale(steps):
    scale = ["Strongly disagree", "Disagree", "Not sure", "Agree", "Strongly agree"]
    table = worded(steps, help=scale)
    assert_same(analyse(table, non_answers={"not sure": False}), analyse(steps))
    assert_same(analyse(table, order=scale), analyse(steps))


def test_a_marked_code_leaves_a_count_alone(steps):
    table = steps.assign(help=steps["help"].mask(SOME, 6), use=np.arange(300) % 30)
    assert_same(analyse(table, non_answers={6: True}), analyse(table[~SOME]))


@pytest.fixture(scope="module")
def ratings():
    """A score from 0 to 10 that rises with two ratings from 1 to 5."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(1, 6, (300, 2)), columns=["help", "use"])
    return table.assign(score=(table @ [1.5, 0.7] + rng.normal(-1, 1, 300)).round().clip(0, 10))


@pytest.mark.parametrize("codes", [[9], [8, 9]])
def test_a_code_that_stands_apart_from_a_short_scale_is_no_answer(ratings, codes):
    table = ratings.assign(help=np.where(SOME, np.resize(codes, 300), ratings["help"]))
    for marks in ({}, dict.fromkeys(codes, True)):
        assert_same(analyse(table, non_answers=marks), analyse(ratings[~SOME]))


@pytest.mark.parametrize("code", ["6", "0", "0 - Never contacted", "6 = En osaa sanoa"])
@pytest.mark.parametrize("order", [[1, 2, 3, 4, 5], [5, 4, 3, 2, 1]])
def test_a_step_that_does_not_score_as_the_end_of_its_scale_is_asked_about(ratings, code, order):
    table = worded(ratings, help=order)
    expected = analyse(table[~SOME])
    table["help"] = table["help"].astype(str).mask(SOME, code)
    with pytest.raises(InputError, match=f"gave “{code}” do not score"):
        analyse(table)
    assert_same(analyse(table, non_answers={code: True}), expected)
    assert not analyse(table, non_answers={code: False}).guesses


def test_a_change_of_minus_one_a_stray_count_and_a_best_middle_are_answers(ratings):
    stray = ratings.assign(use=ratings["use"].mask(ratings.index == 0, 9))
    peaked = ratings.assign(score=ratings["score"] - (ratings["use"] - 3) ** 2)
    for table in (worded(ratings, use=[-1, 1, 2, 3, 3]), stray, peaked):
        assert not analyse(table).guesses


def test_each_column_has_its_own_order(steps, command):
    table = worded(steps, score=MOODS, help=SPEEDS)
    assert_same(analyse(table, orders={"Score": MOODS, "help": SPEEDS}), analyse(steps))
    roles = ("--outcome", "score", "--driver", "help")
    orders = ("--order-of", "score", *MOODS, "--order-of", "help", *SPEEDS)
    found = command("survey", table, *roles, *orders).table
    pd.testing.assert_frame_equal(found, command("survey", steps, *roles).table)


def test_one_list_for_two_scales_is_parted_or_refused(steps):
    table = worded(steps, score=MOODS, help=SPEEDS)
    mingled = list(dict.fromkeys(word for pair in zip(MOODS, SPEEDS, strict=True) for word in pair))
    for order in (MOODS + SPEEDS, mingled):
        assert_same(analyse(table, order=order), analyse(steps))
    with pytest.raises(InputError, match="“help” is not known"):
        analyse(table, order=list(dict.fromkeys(MOODS + SPEEDS)))


def test_a_response_that_was_saved_twice_counts_once(steps):
    table = steps.assign(ResponseId=[f"R{n}" for n in range(300)], store_id=np.arange(300) % 5)
    assert_same(analyse(pd.concat([table, table[SOME]])), analyse(steps))
    assert_same(analyse(table.drop(columns="ResponseId")), analyse(steps))


@given(st.integers(0, 1000))
def test_the_download_adds_up_to_the_headline(steps, seed):
    table = worded(steps, help=AGREEMENT)
    table["help"] = table["help"].mask(np.random.default_rng(seed).random(300) < 0.1, "Not sure")
    result = analyse(table)
    saved = pd.read_csv(io.BytesIO(csv_bytes(figures(result).frame)))
    assert f"account for {saved['Share of R²'].sum():.1%}" in result.summary


def test_a_survey_tools_three_header_rows_are_no_answers(steps, command, tmp_path):
    ids = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(3))
    header = f"score,help,use\nHow did we do?,Were we helpful?,Do you use it?\n{ids}\n"
    (tmp_path / "export.csv").write_text(header + steps.to_csv(index=False, header=False))
    roles = ("--outcome", "score", "--driver", "help", "--driver", "use")
    found = command("survey", tmp_path / "export.csv", *roles).table
    pd.testing.assert_frame_equal(found, command("survey", steps, *roles).table)


@pytest.mark.parametrize(
    ("file", "r2"), [("driver_not_sure", 0.631), ("not_answered", 0.617), ("prefer_not", 0.609)]
)
def test_untidy_surveys(shared, command, file, r2):
    path = shared / f"faults/survey_{file}.csv"
    _, outcome, *names = pd.read_csv(path).columns
    drivers = [part for name in names for part in ("--driver", name)]
    found = command("survey", path, "--outcome", outcome, *drivers).table["estimate"]
    assert found["r2"].item() == pytest.approx(r2, abs=5e-4)
    assert found["r2_share"].idxmax() == "Support was helpful"
