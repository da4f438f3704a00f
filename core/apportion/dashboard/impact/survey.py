"""The survey page's settings."""

import streamlit as st

from apportion.analyses.survey import ANALYSIS
from apportion.dashboard.impact import choosing
from apportion.dashboard.impact.choosing import ColumnForm
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form, kept_as
from apportion.impact.columns import plain_label
from apportion.impact.survey import scales
from apportion.impact.survey.settings import MOST_SURVEY_DRIVERS
from apportion.tables.kinds.survey_answers import known_scores, overall_scores
from apportion.tables.screening import REPEATS

_WANTED = "One row a respondent, with their score and each kind of engagement, as numbers or words."


def settings() -> None:
    with choosing.panel(ANALYSIS, wanted=_WANTED) as form:
        rated = [name for name in form.free(kinds="O") if scales.holds_a_scale(form.table, name)]
        scored = sorted([*form.measures(), *rated], key=form.names.index)
        first, second = st.columns([1, 3])
        with first:
            outcome = form.column("outcome", "Score", overall_scores(form.names) or scored)
        with second:
            others = [name for name in scored if name != outcome]
            drivers = form.columns("drivers", "Drivers", others[:MOST_SURVEY_DRIVERS])
        _orders(form, _non_answers(form))
        first, second, third, fourth = st.columns(4)
        with first:
            form.number("low_to", "Low scorers gave at most", None, placeholder="The bottom third")
        with second:
            form.number(
                "high_from", "High scorers gave at least", None, placeholder="The top third"
            )
        with third:
            form.pick("repeats", "Rows that were saved twice", REPEATS)
        with fourth:
            form.level()
    choosing.need(score=outcome, drivers=drivers)


def _non_answers(form: ColumnForm) -> set[str]:
    """The words and codes that mean no answer. Only what differs from the guess is stored."""
    guessed: dict[str, bool] = {}
    for name in form.taken:
        for word, guess in scales.guessed_non_answers(form.table, name).items():
            guessed[word] = guessed.get(word) or guess
    marks = form.values.setdefault("non_answers", {})
    chosen = [word for word, guess in guessed.items() if marks.get(word, guess)]
    confirmed = [word for word in guessed if marks.get(word) is False]

    def save(words: list[str]) -> None:
        for word, guess in guessed.items():
            if (word in words) != (word in chosen):
                marks.pop(word, None)
                if (word in words) != guess:
                    marks[word] = not guess

    def confirm(words: list[str]) -> None:
        for word in confirmed:
            del marks[word]
        marks.update(dict.fromkeys(words, False))

    if guessed:
        about = "Such as “Don't know”. Rows that hold one are left out, and counted."
        bound = kept_as("survey:non_answers", chosen, save, {"default": chosen})
        first, second = st.columns(2)
        first.multiselect("These mean no answer", list(guessed), help=about, **bound)
        about = "For a step that you are asked about, though it belongs to its scale."
        bound = kept_as("survey:answers", confirmed, confirm, {"default": confirmed})
        second.multiselect("These are answers", list(guessed), help=about, **bound)
    return set(chosen)


def _orders(form: ColumnForm, non_answers: set[str]) -> None:
    words = {name: scales.words_in(form.table, name) for name in form.taken}
    answers = {n: [w for w in each if w not in non_answers] for n, each in words.items() if each}
    given = form.entries_for("orders", answers)
    if form.values.get("order"):
        every = sorted({word for each in words.values() for word in each})
        form.several("order", "Words of any column, from lowest to highest", every)
    known = [name for name, each in answers.items() if known_scores(list(map(plain_label, each)))]
    about = "Usual scales, such as agreement or frequency, are known without this."
    shows_all = known and Form("survey_page").toggle("orders", "Reorder a known scale", help=about)
    for name in sorted(answers, key=known.__contains__):
        if shows_all or name not in known or given.get(name):
            label = f"{show.literal(name)}, from lowest to highest"
            form.several(("orders", name), label, answers[name], placeholder="Pick them in order")
