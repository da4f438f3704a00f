"""What a column's name says that it holds. A name may prompt a question, but changes no number."""

import re

_MONEY = re.compile(r"spen[dt]|cost|budget|invest|[$€£]", re.IGNORECASE)
_EXPOSURE = "impressions?|impr|imps|clicks|reach|[gt]rps?|views"


def words(name: str) -> list[str]:
    return re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().split()


def says(name: str, pattern: str) -> bool:
    """Whether the name has a whole word that matches."""
    return bool(re.search(rf"\b({pattern})\b", " ".join(words(name))))


def says_money(name: str) -> bool:
    return bool(_MONEY.search(name))


def says_exposure(name: str) -> bool:
    return says(name, _EXPOSURE) and not says_money(name)
