"""A survey's answers as scores, and the answers that are none."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.columns import plain_label
from apportion.impact.survey.settings import SurveySettings
from apportion.tables import AmbiguousColumnError, as_numbers, find_column
from apportion.tables.columns import quoted
from apportion.tables.kinds.survey_answers import (
    MIDDLE,
    is_non_answer,
    is_rating,
    known_scores,
    non_answer_codes,
    spans_a_usual_scale,
    step_off_the_scale,
    strays,
)
from apportion.tables.parse.numbers import shape_of

_ROWS_LOOKED_AT = 20_000
_MOST_STEPS = 15
"""The longest usual scale has 11 steps, and there may be a few ways of giving no answer."""


class Scored(NamedTuple):
    values: Floats
    """NaN for a blank or a non-answer."""
    words: list[str]
    """From lowest to highest, where the answers are words."""
    non_answers: dict[str, int]
    """How often each was given."""


def scores(table: pd.DataFrame, settings: SurveySettings) -> dict[str, Scored]:
    """Of the outcome and each driver."""
    names = (settings.outcome, *settings.drivers)
    marks = {plain_label(word): mark for word, mark in settings.non_answers.items()}
    orders = {find_column(table, name): order for name, order in settings.orders.items()}
    worded = {name: words_in(table, name) for name in names}
    numbers = {name: columns.numbers(table, name) for name in names if not worded[name]}
    found = {}
    for name in names:
        column = columns.column(table, name)
        own = orders.get(str(column.name), ())
        if not own and isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            own = tuple(map(str, column.cat.categories))
        if worded[name]:
            order = own or _part_of(settings.order, worded[name], list(worded.values()))
            found[name] = _of_words(table, name, order, marks, is_own_order=bool(own))
        else:
            found[name] = _of_numbers(numbers[name], _marks_for(numbers[name], marks, numbers))
    for name in settings.drivers:
        _require_one_scale(name, found[name], found[settings.outcome].values, marks)
    return found


def _marks_for(
    values: Floats, marks: Mapping[str, bool], every: Mapping[str, Floats]
) -> dict[str, bool]:
    """The 0 or the 9 that is a code on a short scale is still an answer on one that runs to 10."""
    if 10 not in values:
        return dict(marks)
    short = [np.unique(each[each < 10]) for each in every.values() if 10 not in each]
    codes = {columns.label_text(step) for each in short for step in each.tolist() if step >= 0}
    return {word: mark for word, mark in marks.items() if word not in codes}


def _require_one_scale(name: str, read: Scored, outcome: Floats, marks: Mapping[str, bool]) -> None:
    step = step_off_the_scale(read.values, outcome)
    # Too much of a good thing can lower a score, so plain numbers from 1 to 5 are not doubted.
    if step is None or (not read.words and spans_a_usual_scale(read.values)):
        return
    word = columns.label_text(step)
    if read.words:
        word = read.words[0 if step == np.nanmin(read.values) else -1]
    # A step without a number was placed by its meaning, or by the user.
    if plain_label(word) not in marks and any(map(str.isdigit, word)):
        raise InputError(
            f"In “{name}”, those who gave “{word}” do not score as the end of the scale would. Say "
            "whether it means no answer, or is an answer.",
            setting="non_answers",
        )


def words_in(table: pd.DataFrame, name: str) -> list[str]:
    """A column's different answers, or nothing where all of them are numbers."""
    try:
        columns.numbers(table, name)
    except AmbiguousColumnError:
        raise
    except InputError:
        return columns.labels(table, name).names
    return []


def holds_a_scale(table: pd.DataFrame, name: str) -> bool:
    """Whether most of a column of text is numbers or the steps of a usual scale, if not yet all."""
    words = columns.column(table, name).head(_ROWS_LOOKED_AT).dropna().astype(str).unique()
    answers = list({plain_label(word) for word in words if not is_non_answer(word)} - {""})
    if 2 * sum(shape_of(word) is not None for word in answers) > len(answers):
        return len(answers) < len(words) or len(answers) <= _MOST_STEPS
    return 1 < len(answers) <= _MOST_STEPS and len(strays(answers)) < len(answers)


def guessed_non_answers(table: pd.DataFrame, name: str) -> dict[str, bool]:
    """For each word or code in a column that could mean no answer, whether it seems to."""
    if words := words_in(table, name):
        return {word: is_non_answer(word) for word in words}
    values = columns.numbers(table, name)
    coded, given = non_answer_codes(values), np.unique(values[~np.isnan(values)])
    if len(given) > _MOST_STEPS or (given % 1).any():
        return {}
    return {columns.label_text(value): value in values[coded] for value in given.tolist()}


def _of_numbers(values: Floats, marks: Mapping[str, bool]) -> Scored:
    coded = non_answer_codes(values)
    named = np.isin(values, [float(w) for w, mark in marks.items() if mark and w.isdecimal()])
    for word, mark in marks.items():
        if re.fullmatch(r"-?\d+", word):
            marked = values == float(word)
            # A code of 6 for “Don't know” must not take the sixes out of a count of logins.
            rest = values[~marked & ~coded & ~named]
            is_inside = (rest < float(word)).any() and (rest > float(word)).any()
            coded[marked] = mark and is_rating(rest) and not is_inside
    given = Counter(map(columns.label_text, values[coded].tolist()))
    return Scored(np.where(coded, np.nan, values), [], dict(given))


def _of_words(
    table: pd.DataFrame,
    name: str,
    order: Sequence[str],
    marks: Mapping[str, bool],
    *,
    is_own_order: bool,
) -> Scored:
    codes, spelled = columns.labels(table, name)
    words = dict(zip(map(plain_label, spelled), spelled, strict=True))
    order = list(map(plain_label, order))
    # Between other steps, “Not sure” was put there as the middle of the scale.
    skipped = [w for w in words if marks.get(w, is_non_answer(w) and w not in order[1:-1])]
    uses = dict(zip(words, np.bincount(codes[codes >= 0]).tolist(), strict=True))
    non_answers = {words[word]: uses[word] for word in skipped}
    answers = [word for word in words if word not in skipped]
    steps = [word for word in order if word not in skipped]

    def by_row(score: Mapping[str, float]) -> Floats:
        return np.take([*(score.get(word, np.nan) for word in words), np.nan], codes)

    score: dict[str, float] | None = None
    if {*answers} <= {*steps}:
        score = {word: steps.index(word) + 1.0 for word in answers}
    elif not is_own_order:
        with suppress(InputError):
            numbers = as_numbers(pd.Series([words[word] for word in answers], name=name))
            if not numbers.hasnans:
                read = _of_numbers(by_row(dict(zip(answers, numbers, strict=True))), marks)
                return read._replace(non_answers=non_answers | read.non_answers)
        score = known_scores(answers)
    if score is None:
        unplaced = [word for word in answers if word not in steps] if is_own_order else None
        raise _unknown_order(name, [words[w] for w in unplaced or strays(answers)], len(answers))
    return Scored(
        by_row(score), [words[w] for w in sorted(score, key=score.__getitem__)], non_answers
    )


def _unknown_order(name: str, unplaced: list[str], answers: int) -> InputError:
    if 0 < len(unplaced) < answers:
        return InputError(
            f"The scale of “{name}” has no place for {quoted(unplaced)}. Mark what means no "
            "answer, or give all of this column's answers from lowest to highest.",
            setting="orders",
        )
    listed = f": {quoted(unplaced, _MOST_STEPS)}" if unplaced else ""
    return InputError(
        f"The order of the answers in “{name}” is not known{listed}. Give them from lowest to "
        "highest, and mark what means no answer.",
        setting="orders",
    )


def _part_of(order: Sequence[str], words: list[str], every: list[list[str]]) -> list[str]:
    """One column's part of an order that may hold the words of several scales."""
    mine, steps = set(map(plain_label, words)), list(map(plain_label, order))
    others = [set(map(plain_label, each)) for each in every]
    foreign = {w for each in others if 2 * len(each & mine) <= len(each) for w in each - mine}
    if foreign.isdisjoint(steps):
        return steps
    # Where a word such as “Neutral” is listed with each scale, the shortest run is the right one.
    needed, ends = mine.intersection(steps), range(len(steps) + 1)
    runs = (steps[start:end] for start in ends for end in ends[start:])
    part = [w for w in min((r for r in runs if needed <= {*r}), key=len) if w not in foreign]
    # Listed only once, with another scale, it says nothing of its place in this one.
    return [] if any(re.fullmatch(MIDDLE, word) for word in part[:1] + part[-1:]) else part
