"""What a heading or a label says of a period: its length, its edge and its numbering."""

import re
from typing import Literal, TypeAlias

from apportion.tables.kinds.vocabulary import ID_NUMBER, PERIOD_WORDS, says, words
from apportion.tables.kinds.vocabulary import Period as Period

Edge: TypeAlias = Literal["start", "end"]
WeekNumbering: TypeAlias = Literal["iso", "sunday", "consecutive"]

_INITIALS: dict[str, Period] = {period[0]: period for period in PERIOD_WORDS}
_ANY_LENGTH = "period[eo]?|période|período|wave"
_DATE = "dates?|time|timestamp|datum|fecha|data|dt"
_UP_TO = "to|until|through|thru|bis|hasta|au|al|t m"
"""Between two other words, as in “Week (Mon to Sun)”, these name a range and no edge."""
_END = (
    r"end(s|ing|ed|date)?|weekend(ing)?|we|w e|eow|stop|clos(e|ing)|last day|\w*ende|enddatum"
    rf"|fin|fim|fine|final|finissant|termina(nt|da)?|^({_UP_TO})|({_UP_TO})( ({_DATE}))?$"
)
_START = r"start\w*|begin\w*|commencing|wc|w c|from|first day|von|début|inicio|início|inizio|desde"
_GOOGLE_ANALYTICS = re.compile(r"(?i:year \+ week|(ga:)?yearweek|week of year)")


def period_named(name: str) -> Period | None:
    """The shortest period that a name speaks of: “Year + week” holds weeks."""
    return next((period for period, names in PERIOD_WORDS.items() if says(name, names)), None)


def period_labelled(word: str) -> Period | None:
    """The length behind the word of a label such as “Week 3” or “W3”."""
    return _INITIALS.get(word.casefold()) or period_named(word)


def counts_periods(word: str) -> bool:
    """Whether this word and a number label a period."""
    return bool(period_labelled(word)) or says(word, f"{_ANY_LENGTH}|p|t")


def names_time(name: str) -> bool:
    return bool(period_named(name)) or says(name, f"{_ANY_LENGTH}|{_DATE}")


def names_only_time(name: str) -> bool:
    """“Week” and “Week no.” do, but not “Sales last week”."""
    fillers = f"{ID_NUMBER}|num|index|nth|of|iso|fiscal|calendar"
    return names_time(name) and all(names_time(word) or says(word, fillers) for word in words(name))


def counts_from_a_start(name: str) -> bool:
    """As Google Analytics' “Nth day” does."""
    return says(name, "nth")


def edge_named(name: str) -> Edge | None:
    """Whether a column of dates says that it holds its periods' first days or their last."""
    return "start" if says(name, _START) else "end" if says(name, _END) else None


def week_numbering_named(name: str) -> WeekNumbering | None:
    if says(name, r"iso\w*|kw|kalenderwoche"):
        return "iso"
    if says(name, "fiscal|retail|trading|financial|fy|fw"):
        return "consecutive"
    return "sunday" if _GOOGLE_ANALYTICS.fullmatch(name.strip()) else None
