"""What a survey holds where a respondent gave no answer: a phrase, or a code."""

import re
import unicodedata

import numpy as np

from apportion.arrays import Flags, Floats
from apportion.tables.read.cells import GAPS

_CODES = (97, 98, 99, 997, 998, 999, 9999, -1, -7, -8, -9, -66, -77, -88, -97, -98, -99, -999)
"""Those of the usual survey archives and tools. Each lies well off a scale from 0 to 10."""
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


def is_non_answer(text: str) -> bool:
    """Whether it says that there is no answer, as “Don't know” and “99 - Refused” do."""
    # “None” is a gap among numbers, but the lowest step of a scale of words.
    return text.casefold() in GAPS - {"none"} or bool(_PHRASES.fullmatch(_bare(text)))


def non_answer_codes(values: Floats) -> Flags:
    """Where a scale of whole numbers from 0 to 10 holds a code such as 99."""
    coded = np.isin(values, _CODES)
    answers = values[~coded & ~np.isnan(values)]
    if len(np.unique(answers)) < 3 or answers.min() < 1:
        coded &= values != -1  # Next to 0, or opposite 1, it is a step of the scale.
    return coded & bool(is_rating(values[~coded]) and len(answers) > coded.sum())


def is_rating(values: Floats) -> bool:
    """Whether all are whole numbers from 0 to 10."""
    return bool(np.isin(values[~np.isnan(values)], np.arange(11)).all())


def _bare(text: str) -> str:
    parts = unicodedata.normalize("NFD", text.casefold())
    letters = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f'’`]", "", parts))
    return " ".join(re.sub(r"[\W\d_]+", " ", letters).split())
