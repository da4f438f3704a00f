"""Who was treated: the control among an experiment's arms, and columns that mark the treated."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.tables.columns import plain
from apportion.tables.kinds.vocabulary import CONTROL, JOINING, NEGATION, REGION, USER, says, words
from apportion.tables.parse.coercion import as_numbers, as_yes_no

MOST_GROUPS = 10
"""A column with more labels than this describes the units, and does not say who was treated."""

_ARM = "variant|variation|group|bucket|version|cell"
_AS_BEFORE = (
    r"base(line)?|original|orig|default|current|existing|standard|champion|incumbent|legacy|old"
    r"|reference|comparison|unchanged|bau|business as usual|status quo|as is|aktuell"
    r"|actuel(le)?|actual"
)
_NOTHING = f"{NEGATION}|none|nothing|null|off|false|0+|aucune?|ningun[oa]|nein"
_NEW = r"new|neue?[rs]?|nouve(au|lle)|nuev[oa]|nov[oa]|redesign\w*"
_TREATMENT = (
    r"(offer|treat|change|promo|discount|coupon|voucher|incentive|e?mail|message|contact|reminder"
    r"|expos|campaign|banner|intervention)\w*|e|ads?|push|sms|show[n]?"
)
_FILLER = rf"\b({_ARM}|arm|the|group[eo]|grupo|gruppe|variante|v)\b"
_FILLER_OF_A_MARK = rf"{_FILLER}|\b(is|ist|in|flag|y|n|(store|shop|unit|{REGION}|{USER})s?)\b"
_PART_OF_AN_ARM = (
    r"(landing ?)?pages?|landing|lp|urls?|links?|paths?|creatives?|ads?|adset|banners?|images?"
    r"|subject lines?|headlines?|copy|templates?|designs?|layouts?|offers?|coupons?|promo"
    r"|vouchers?|prices?|campaigns?|variants?|messages?|\w*seite|p[áa]gina"
)
_ADDRESS = r"(?i)https?://|www\.|/\w|.*\.html?$"

_TREATED = (
    rf"{JOINING}|\w*pilot\w*|piloto|test(ed|gruppe)?|experiment\w*|intervention|exposed"
    r"|particip\w*|rollout|behand\w*|teiln\w*|trait(ée?|ement)|trata\w*"
)


def names_arms(name: str) -> bool:
    return bool(re.search(rf"(?i){_ARM}|\barm|treat|condition", name))


def control_among(arms: Sequence[str]) -> str | None:
    """The one arm whose name says that it is the control, if the names settle it."""
    texts = {arm: _spaced(arm) for arm in arms}
    cores = {arm: " ".join(re.sub(_FILLER, "", text).split()) for arm, text in texts.items()}

    in_all = set.intersection(*(set(core.split()) for core in cores.values())) if arms else set()
    own = {arm: " ".join(w for w in cores[arm].split() if w not in in_all) for arm in arms}

    def lacks_the_treatment(arm: str) -> bool:
        """As “No offer” does, or “No gift” beside “Gift”. “No minimum order” is a treatment."""
        lacked = re.fullmatch(rf"(?:{NEGATION}) (.+)", cores[arm])
        others = {word for other in arms if other != arm for word in texts[other].split()}
        rest = lacked[1].split() if lacked else []
        return bool(rest) and all(w in others or re.fullmatch(_TREATMENT, w) for w in rest)

    def is_tagged(arm: str) -> bool:
        """As “B (holdout)” and “Control no banner” are, and “Parental controls” is not."""
        parts = map(_spaced, re.split(r"[^\w\s]|_", arm))
        return any(re.match(rf"({CONTROL})\b", part) for part in parts)

    is_beside_new = any(says(text, _NEW) for text in texts.values())
    whole_names = (
        [arm for arm in arms if re.fullmatch(rf"({CONTROL})( \w)?", cores[arm])],
        [arm for arm in arms if re.fullmatch(f"{_AS_BEFORE}|{_NOTHING}", cores[arm])],
        [arm for arm in arms if re.fullmatch(f"{CONTROL}|{_AS_BEFORE}|0+", own[arm])],
    )
    signs = (
        *whole_names,
        list(filter(is_tagged, arms)),
        list(filter(lacks_the_treatment, arms)),
        [arm for arm in arms if is_beside_new and says(texts[arm], _AS_BEFORE)],
        [arm for arm in arms if own[arm] == "a" and "b" in own.values()],
    )
    likely = next(filter(None, signs), [])
    for sign in signs:
        likely = [arm for arm in likely if arm in sign] or likely
    if len(likely) != 1:
        return None
    # Only a whole name outweighs a word in another: “Original” beside “Parental controls”.
    rivals = {arm for arm in arms if says(own[arm], f"{CONTROL}|{_AS_BEFORE}")} - {*likely}
    return likely[0] if any(whole_names) or not rivals else None


def describes_an_arm(column: "pd.Series[Any]") -> bool:
    """Whether it holds what the units were shown, such as a landing page or a creative."""
    if says(str(column.name), _PART_OF_AN_ARM):
        return True
    return bool(column.dropna().head(100).astype(str).str.match(_ADDRESS).mean() > 0.5)


def _spaced(arm: str) -> str:
    """Its words and numbers: “controlGroup_2” is “control group 2”."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", arm)
    return " ".join(
        re.findall(r"\d+(?:\.\d*[1-9])?|[^\W\d_]+", plain(re.sub(r"\.0+$", "", parted)))
    )


def treated_rows(column: "pd.Series[Any]") -> Floats | None:
    """1 and 0, with NaN for blanks, from yes and no, from Test and Control, or from a tick."""
    if column.dtype.kind == "M":
        return None
    try:
        marks = np.asarray(as_numbers(as_yes_no(column)))
    except InputError:
        labels = _labels(column)
        if not (treated := _treated_labels(labels)):
            return None
        codes, found = pd.factorize(column)
        by_label = [float(label in treated) if label else np.nan for label in map(plain, found)]
        marks = np.array([*by_label, np.nan])[codes]
        if any(says(label, _TREATED) for label in treated) or control_among(labels):
            return marks  # The labels say it themselves, whatever the heading.
    if not marks_the_untreated(str(column.name)):
        return marks
    # In a column without a no, a blank is one.
    return np.asarray(1 - (marks if (marks == 0).any() else np.nan_to_num(marks)))


def marks_the_untreated(name: str) -> bool:
    """As “is_control”, “Holdout” and “Non-pilot” do. “Rent control” is a treatment."""
    core = " ".join(re.sub(_FILLER_OF_A_MARK, "", " ".join(words(name))).split())
    return bool(re.fullmatch(rf"{CONTROL}|comparison|({NEGATION}) ({_TREATED})", core))


def speaks_of_treatment(column: "pd.Series[Any]") -> bool:
    """Whether its name or its labels speak of the treated, or of the control."""
    name = str(column.name)
    if any(says(label, _TREATED) or says(label, CONTROL) for label in _labels(column)):
        return True
    return marks_the_untreated(name) or (says(name, _TREATED) and not says(name, NEGATION))


def holds_groups(column: "pd.Series[Any]") -> bool:
    """Whether it holds yes and no, or a few names that are not periods."""
    return treated_rows(column) is not None or bool(_labels(column))


def _labels(column: "pd.Series[Any]") -> list[str]:
    """A few names. With a digit they may be periods, such as “Week 3” beside “never”."""
    found = column.dropna().unique() if column.dtype.kind == "O" else ()
    labels = sorted({plain(value) for value in found} - {""}) if len(found) < MOST_GROUPS else []
    numbered = [label for label in labels if any(map(str.isdigit, label))]
    return labels if all(says(n, f"{_ARM}|arm|{_TREATED}|{CONTROL}") for n in numbered) else []


def _treated_labels(labels: list[str]) -> list[str]:
    control = control_among(labels)
    possible = [label for label in labels if label != control and not says(label, NEGATION)]
    if len(possible) < 2:
        return possible
    named = [label for label in possible if says(label, _TREATED) and not says(label, CONTROL)]
    return named if len(named) < len(labels) else []
