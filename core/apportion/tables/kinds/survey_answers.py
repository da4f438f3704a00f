"""A survey's answers: which are no answer at all, and the order of the others.

The functions on scales take answers without letter case or stray spaces.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.tables.kinds.vocabulary import says
from apportion.tables.read.cells import GAPS

_CODES = (97, 98, 99, 997, 998, 999, 9999, -1, -7, -8, -9, -66, -77, -88, -97, -98, -99, -999)
"""Those of the usual survey archives and tools. Each lies well off a scale from 0 to 10."""
_SHORT_CODES = (8, 9)
"""Those of scales that end at 7 or before."""
_USUAL_RANGES = ((1, 5), (1, 7), (0, 10), (1, 10))
_FEWEST_STEPS = 4
_CLEARLY = 3.5
"""Standard errors, which the ends of forty drivers' scales will seldom reach by chance."""
# Written without accents or apostrophes, as `_bare` leaves a phrase.
_PHRASES = re.compile(
    r"(i |im |i am |id |i would )?("
    r"n ?a|n a\b.*|dk|dk na|dnk|nsp|k a|missing|blank|unknown|unanswered|unsure|uncertain"
    r"|skip(ped)?( question)?|refused?|refusal|declined?( to \w+)?"
    r"|no (answer|response|reply|opinion|comment|idea|experience|basis|rating|data)\b.*"
    r"|not (answered|applicable|asked|sure|stated|specified|provided|given|rated|known|used"
    r"|available|relevant)\b.*"
    r"|(prefer|rather|choose) not\b.*"
    r"|(do|does|did|have|has|can|could|would) ?(not|nt|t) (\w+ to )?(know|say|answer|apply|tell"
    r"|used?|rate|judge|remember|recall|tr(y|ied)|contact(ed)?|respond)\b.*"
    r"|unable to (say|rate|judge|answer)\b.*"
    r"|keine (angaben?|antwort|meinung)|(ich )?weiss (ich |es )?nicht\b.*|nicht zutreffend"
    r"|(je )?ne (sai[st]|se prononce|souhaite) pas\b.*|sans (reponse|opinion|avis)|non concernee?"
    r"|no (lo )?(se|sabe|contesta|aplica|responde)\b.*|ns nc|prefiero no\b.*|sin respuesta"
    r"|nao (sei|sabe|se aplica|respondeu)\b.*|prefiro nao\b.*|non (so|sa|risponde)\b.*"
    r"|weet (ik )?niet\b.*|geen (mening|antwoord)|n v t|vet (ej|inte|ikke)"
    r"|わからない|無回答|不知道|不适用"
    r")"
)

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


def is_non_answer(text: str) -> bool:
    """Whether it says that there is no answer, as “Don't know” and “99 - Refused” do."""
    # “None” is a gap among numbers, but the lowest step of a scale of words.
    return text.casefold() in GAPS - {"none"} or bool(_PHRASES.fullmatch(_bare(text)))


def non_answer_codes(values: Floats) -> Flags:
    """Where a scale of whole numbers from 0 to 10 holds a code such as 99."""
    coded = np.isin(values, _CODES)
    answers = values[~coded & ~np.isnan(values)]
    steps = np.unique(answers)
    if len(steps) < _FEWEST_STEPS or steps[0] < 1:
        coded &= values != -1  # Next to 0, or beside a few small numbers, it may be one of them.
    scale = steps[steps < min(_SHORT_CODES)]
    is_whole_scale = np.array_equal(scale, np.arange(len(scale)) + 1) and len(scale) >= 3
    apart = np.isin(values, _SHORT_CODES)
    if is_whole_scale and apart.any() and np.isin(steps[len(scale) :], _SHORT_CODES).all():
        # A count's tail thins out step by step. A code stands apart, and comes again and again.
        coded |= apart & bool(values[apart].min() > scale[-1] + 1 and apart.sum() >= _FEWEST_STEPS)
    return coded & bool(is_rating(values[~coded]) and len(answers) > coded.sum())


def step_off_the_scale(values: Floats, outcome: Floats) -> float | None:
    """A first or last step whose people score as anybody does, where the others rise or fall.

    That is how “6 = can't judge” shows itself in any language, and with no label at all.
    """
    rows = pd.DataFrame({"step": values, "score": outcome}).dropna()
    if not is_rating(np.abs(values)) or rows["step"].nunique() < _FEWEST_STEPS:
        return None
    steps = rows.groupby("step")["score"].agg(["mean", "size"])
    spread = (rows["score"] - rows["step"].map(steps["mean"])).std()
    for outwards in (steps, steps[::-1]):
        means, variances = outwards["mean"].to_numpy(), spread**2 / outwards["size"].to_numpy()
        means = means * np.sign(means[-2] - means[0])
        rises, errors = np.diff(means), np.sqrt(variances[1:] + variances[:-1])
        is_steady = (rises[:-1] > -2 * errors[:-1]).all()
        climbs = means[-2] - means[0] > _CLEARLY * np.sqrt(variances[-2] + variances[0])
        usual = np.average(means[:-1], weights=outwards["size"].to_numpy()[:-1])
        falls_back = rises[-1] < -_CLEARLY * errors[-1] and means[-1] < (usual + means[-2]) / 2
        if is_steady and climbs and falls_back:
            return float(outwards.index[-1])
    return None


def spans_a_usual_scale(values: Floats) -> bool:
    return (float(np.nanmin(values)), float(np.nanmax(values))) in _USUAL_RANGES


def is_rating(values: Floats) -> bool:
    """Whether all are whole numbers from 0 to 10."""
    return bool(np.isin(values[~np.isnan(values)], np.arange(11)).all())


def _bare(text: str) -> str:
    parts = unicodedata.normalize("NFD", text.casefold())
    letters = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f'’`]", "", parts))
    return " ".join(re.sub(r"[\W\d_]+", " ", letters).split())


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
