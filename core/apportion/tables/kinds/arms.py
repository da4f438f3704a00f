"""An experiment's arms: which is the control, and which columns only describe them."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from apportion.tables.columns import plain
from apportion.tables.kinds.names import says

ARM = r"\barm|variant|variation|group|treat|bucket|version|cell|condition"
"""Part of the name of a column of arms."""

_CONTROL = (
    r"controls?|controlgroup|ctr?l|cntrl|cg|contr[oô]l+[eo]\w*|kontroll\w*|t[ée]moin|testigo"
    r"|hold ?(out|back)|placebo|untreated|unexposed|контрол\w*|\w*[对対]照\w*|コントロール|대조군"
)
_AS_BEFORE = (
    r"base(line)?|original|orig|default|current|existing|standard|champion|incumbent|legacy|old"
    r"|reference|unchanged|bau|business as usual|status quo|as is|aktuell|actuel(le)?|actual"
)
_NOTHING = r"none|nothing|null|off|no|false|0+|without|keine?|ohne|aucune?|ningun[oa]|nein|non"
_WITHOUT = r"(?:no|not|non|without|ohne|keine?|sans|sin|sem) (\w+)\b.*"
_TREATMENT = (
    r"(offer|treat|change|promo|discount|coupon|voucher|incentive|e?mail|message|contact|reminder"
    r"|expos|campaign|banner|intervention)\w*|e|ads?|push|sms|show[n]?"
)
_FILLER = r"\b(the|group[eo]?|grupo|gruppe|arm|variante?|variation|version|v|cell|bucket)\b"
_PART_OF_AN_ARM = (
    r"(landing ?)?pages?|landing|lp|urls?|links?|paths?|creatives?|ads?|adset|banners?|images?"
    r"|subject lines?|headlines?|copy|templates?|designs?|layouts?|offers?|coupons?|promo"
    r"|vouchers?|prices?|campaigns?|variants?|messages?|\w*seite|p[áa]gina"
)
_ADDRESS = r"(?i)https?://|www\.|/\w|.*\.html?$"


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
        [arm for arm in arms if re.fullmatch(rf"({_CONTROL})( \w)?", cores[arm])],
        [arm for arm in arms if re.fullmatch(f"{_AS_BEFORE}|{_NOTHING}", cores[arm])],
        [arm for arm in arms if says(texts[arm], _CONTROL)],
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
