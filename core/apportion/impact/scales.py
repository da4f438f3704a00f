"""Survey answers in words, as scores."""

import re

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats
from apportion.errors import InputError
from apportion.impact import columns
from apportion.tables.conversion import is_value

_NO_ANSWER = {"n/a", "na", "not applicable", "don't know", "dont know", "do not know", "no opinion"}
_NO_ANSWER_CODES = (97, 98, 99, 997, 998, 999, 9999, -7, -8, -9, -97, -98, -99, -999)
_OPPOSITES = (
    ("disagree", "agree"),
    ("dissatisfied|unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unhappy", "happy"),
    ("unimportant", "important"),
    ("difficult|hard", "easy"),
)
# Each scale is its steps from lowest to highest, a step being the pattern of its wordings.
_SCALES = (
    *(
        (
            f"(extremely|completely|totally) ({no})",
            f"(very|strongly|highly) ({no})|({no}) strongly",
            no,
            f"(somewhat|slightly|fairly|mostly) ({no})",
            "neutral|undecided|neither.*|ok|okay",
            f"(somewhat|slightly|fairly|mostly) ({yes})",
            yes,
            f"(very|strongly|highly) ({yes})|({yes}) strongly",
            f"(extremely|completely|totally) ({yes})",
        )
        for no, yes in _OPPOSITES
    ),
    (
        "not( at all)? .*|not at all",
        "slightly.*|a little",
        "somewhat.*|moderately.*",
        "very.*",
        "extremely.*",
    ),
    (
        "terrible|awful",
        "very (poor|bad)",
        "poor|bad",
        "fair",
        "average|ok|okay|neutral",
        "good",
        "very good|great",
        "excellent",
    ),
    ("none", "very low", "low", "medium|moderate|average", "high", "very high"),
    (
        "never",
        "rarely|seldom",
        "occasionally",
        "sometimes",
        "often|frequently",
        "very often|usually",
        "always",
    ),
    ("never", "yearly", "quarterly", "monthly", "weekly", "daily"),
    ("detractor", "passive", "promoter"),
    ("negative", "neutral", "positive"),
)


def scores(table: pd.DataFrame, name: str, order: tuple[str, ...] = ()) -> tuple[Floats, list[str]]:
    """A column's scores and, where it holds words, those words from lowest to highest."""
    column = columns.column(table, name)
    try:
        return columns.numbers(table, name), []
    except InputError as not_numbers:
        codes, words = columns.labels(table, name)
        plain = [columns.plain_label(word).replace("’", "'") for word in words]
        answers = [word for word in plain if word not in _NO_ANSWER]
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            order = tuple(map(str, column.cat.categories))
        score = _given(answers, order) or _numbered(answers) or _usual(answers)
        if score is None:
            if sum(map(is_value, answers)) > len(answers) / 2:
                raise
            listed = wording.listing(f"“{word}”" for word in words)
            raise InputError(
                f"The order of the answers in “{name}” is not known: {listed}. "
                "Give the words from lowest to highest (--order on the command line)."
            ) from not_numbers
    values = np.array([*(score.get(word, np.nan) for word in plain), np.nan])
    return values[codes], [
        words[plain.index(word)] for word in sorted(score, key=score.__getitem__)
    ]


def no_answer_codes(values: Floats) -> Flags:
    """Where a scale of whole numbers from 0 to 10 holds a code such as 99 for "don't know"."""
    coded = np.isin(values, _NO_ANSWER_CODES)
    answers = values[~coded & ~np.isnan(values)]
    on_a_scale = len(answers) > coded.sum() and np.isin(answers, np.arange(11)).all()
    return coded & bool(on_a_scale)


def is_scale(table: pd.DataFrame, name: str) -> bool:
    """Whether a column holds numbers, or words whose order is known."""
    try:
        scores(table, name)
    except InputError:
        return False
    return True


def _given(answers: list[str], order: tuple[str, ...]) -> dict[str, float] | None:
    known = [columns.plain_label(word) for word in order]
    return {word: known.index(word) + 1.0 for word in answers} if {*answers} <= {*known} else None


def _numbered(answers: list[str]) -> dict[str, float] | None:
    """Answers such as "5 - Very satisfied" or "Agree (4)"."""
    found = {
        word: re.fullmatch(r"(\d+)(?:\s*[-–=:.)(]?\s*[^\W\d].*)?|\D+\((\d+)\)", word)
        for word in answers
    }
    score = {word: float(match[1] or match[2]) for word, match in found.items() if match}
    spans = set(re.findall(r"\d ?(minute|hour|day|week|month|year)", "|".join(answers)))
    # "5" and "5 - Excellent" are one answer; "1 day" and "1 month" are not.
    worded = [score[word] for word in score if not word.isdigit()]
    in_steps = len(spans) < 2 and len(set(worded)) == len(worded)
    return score if in_steps and len(score) == len(answers) else None


def _usual(answers: list[str]) -> dict[str, float] | None:
    for scale in _SCALES:
        steps = {
            word: step
            for word in answers
            for step, pattern in enumerate(scale)
            if re.fullmatch(pattern, word)
        }
        if len(set(steps.values())) == len(answers):
            # Questionnaires use only some steps. Opposites come in pairs around a middle.
            used = set(steps.values())
            if len(scale) == 9:
                used |= {8 - step for step in used}
            return {word: sorted(used).index(step) + 1.0 for word, step in steps.items()}
    return None
