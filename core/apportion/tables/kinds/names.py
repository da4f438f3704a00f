"""The words in a column's name."""

import re


def words(name: str) -> list[str]:
    """“TVSpend_2”, “tv.spend” and “TV spend” are all tv and spend."""
    breaks = r"[\W_\d]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
    return re.sub(breaks, " ", name).lower().split()


def says(name: str, pattern: str) -> bool:
    """Whether the name has a whole word, or a run of words, that matches."""
    return bool(re.search(rf"\b({pattern})\b", " ".join(words(name))))
