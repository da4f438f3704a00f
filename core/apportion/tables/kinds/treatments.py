"""Who was treated: the control among an experiment's arms, and columns that mark the treated."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.tables.columns import plain
from apportion.tables.kinds.vocabulary import CONTROL, JOINING, NEGATION, says
from apportion.tables.parse.coercion import as_numbers, as_yes_no

_ARM = "variant|variation|group|bucket|version|cell"
_AS_BEFORE = (
    r"base(line)?|original|orig|default|current|existing|standard|champion|incumbent|legacy|old"
    r"|reference|unchanged|bau|business as usual|status quo|as is|aktuell|actuel(le)?|actual"
)
_NOTHING = f"{NEGATION}|none|nothing|null|off|false|0+|aucune?|ningun[oa]|nein"
_WITHOUT = rf"(?:{NEGATION}) (\w+)\b.*"
_TREATMENT = (
    r"(offer|treat|change|promo|discount|coupon|voucher|incentive|e?mail|message|contact|reminder"
    r"|expos|campaign|banner|intervention)\w*|e|ads?|push|sms|show[n]?"
)
_FILLER = rf"\b({_ARM}|arm|the|group[eo]|grupo|gruppe|variante|v)\b"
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

    def lacks_the_treatment(arm: str) -> bool:
        """As “No offer” does, or “No gift” beside “Gift”. “No minimum order” is a treatment."""
        lacked = re.fullmatch(_WITHOUT, texts[arm])
        others = {word for other in arms if other != arm for word in texts[other].split()}
        return bool(lacked and (re.fullmatch(_TREATMENT, lacked[1]) or lacked[1] in others))

    # A whole name outweighs a word in one: “Original” is the control of “Parental controls”.
    signs = (
        [arm for arm in arms if re.fullmatch(rf"({CONTROL})( \w)?", cores[arm])],
        [arm for arm in arms if re.fullmatch(f"{_AS_BEFORE}|{_NOTHING}", cores[arm])],
        [arm for arm in arms if says(texts[arm], CONTROL)],
        [arm for arm in arms if lacks_the_treatment(arm)],
        [arm for arm in arms if says(texts[arm], _AS_BEFORE)],
        [arm for arm in arms if cores[arm] == "a" and "b" in cores.values()],
    )
    likely = next(filter(None, signs), [])
    for sign in signs:
        likely = [arm for arm in likely if arm in sign] or likely
    return likely[0] if len(likely) == 1 else None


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
        return np.asarray(as_numbers(as_yes_no(column)))
    except InputError:
        treated = _treated_label(column)
    if treated is None:
        return None
    codes, found = pd.factorize(column)
    marks = [float(label == treated) if label else np.nan for label in map(plain, found)]
    return np.array([*marks, np.nan])[codes]


def speaks_of_treatment(column: "pd.Series[Any]") -> bool:
    """By its name or by its labels. A column called “Non-pilot” marks the untreated."""
    name = str(column.name)
    if any(says(label, _TREATED) or says(label, "control") for label in _labels(column)):
        return True
    return says(name, _TREATED) and not says(name, NEGATION)


def _labels(column: "pd.Series[Any]") -> list[str]:
    """One or two words. With a digit they may be periods, such as “Week 3” beside “never”."""
    found = column.dropna().unique() if column.dtype.kind == "O" else ()
    labels = sorted({plain(value) for value in found} - {""}) if len(found) < 10 else []
    return labels if len(labels) <= 2 and not any(map(str.isdigit, "".join(labels))) else []


def _treated_label(column: "pd.Series[Any]") -> str | None:
    labels = _labels(column)
    control = control_among(labels)
    possible = [label for label in labels if label != control and not says(label, NEGATION)]
    if len(possible) == 2:
        possible = [label for label in possible if says(label, _TREATED)]
    return possible[0] if len(possible) == 1 else None
