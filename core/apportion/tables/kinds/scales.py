"""The order of a survey's answers, where they are numbered or make a usual scale.

Answers come here without letter case or stray spaces.
"""

import re
from collections.abc import Iterator, Sequence

from apportion.tables.kinds.names import says

MIDDLE = "neutral|undecided|neither.*|ok|okay|not sure|unsure"
_OPPOSITES = (("disagree", "agree"), ("(dis|un)satisfied", "satisfied"), ("difficult|hard", "easy"))
"""Besides any word and its negative, such as “unhelpful” and “helpful”."""
_DEGREE = re.compile(
    "^(not at all|not|a little|a bit|slightly|somewhat|moderately|fairly|quite|very|extremely) "
)
_UNIPOLAR = (
    "not( at all)?( {0})?|not {0} at all",
    "not (very|so|too|that|really)( {0})?",
    "(slightly|a little|a bit)( {0})?",
    "(somewhat|moderately)( {0})?",
    "(fairly|quite)( {0})?",
    "{0}",
    "very( much| {0})?",
    "(extremely|completely)( {0})?",
)
_LADDERS = (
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
    ("no", "maybe", "yes"),
)
_BIPOLAR_STEPS = 9


def known_scores(answers: Sequence[str]) -> dict[str, float] | None:
    """Each answer's score, if all of them are numbered or belong to one usual scale."""
    if numbered := _numbered(answers):
        return numbered
    for steps, is_bipolar in _placings(answers):
        used = set(steps.values())
        if len(used) == len(answers):
            # Questionnaires use only some steps. Opposites come in pairs around a middle.
            used |= {_BIPOLAR_STEPS - 1 - step for step in used if is_bipolar}
            return {word: sorted(used).index(step) + 1.0 for word, step in steps.items()}
    return None


def strays(answers: Sequence[str]) -> list[str]:
    """The answers outside the scale that most of them make; all, if they make none."""
    numbered = [word for word in answers if _numbered([word])]
    placed = max(numbered, *(list(steps) for steps, _ in _placings(answers)), key=len)
    return [word for word in answers if word not in placed or 2 * len(placed) <= len(answers)]


def overall_scores(names: Sequence[str]) -> list[str]:
    """The columns whose names suggest a survey's main score, the likeliest first."""
    patterns = (
        r"overall|global\w*|gesamt\w*",
        r"satisf\w*|nps|csat|score|recommend\w*|\w*zufrieden\w*|recomm?[ae]nd\w*",
    )
    return [name for pattern in patterns for name in names if says(name, pattern)]


def _placings(answers: Sequence[str]) -> Iterator[tuple[dict[str, int], bool]]:
    """For each usual scale, the steps of the answers that are on it, and whether it is bipolar."""
    stems = sorted({re.escape(_DEGREE.sub("", word)) for word in answers})
    scales = (
        *(_bipolar(no, yes) for no, yes in _OPPOSITES),
        *_LADDERS,
        *(tuple(step.format(stem) for step in _UNIPOLAR) for stem in stems),
        *(_bipolar(f"(un|in|im|ir|dis|not ){stem}", stem) for stem in stems),
    )
    for scale in scales:
        steps = {
            word: step
            for word in answers
            for step, pattern in enumerate(scale)
            if re.fullmatch(pattern, word)
        }
        yield steps, len(scale) == _BIPOLAR_STEPS


def _bipolar(no: str, yes: str) -> tuple[str, ...]:
    """The steps from lowest to highest, each as the pattern of its wordings."""

    def outwards(word: str) -> tuple[str, ...]:
        return (
            f"(somewhat|slightly|fairly|mostly) ({word})",
            word,
            f"(very|strongly|highly) ({word})|({word}) strongly",
            f"(extremely|completely|totally) ({word})",
        )

    return *reversed(outwards(no)), MIDDLE, *outwards(yes)


def _numbered(answers: Sequence[str]) -> dict[str, float] | None:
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
