"""The words that column names are matched against."""

import re

TOTAL = (
    r"totals?|totaux|totale|totaal|totalt|sum|summe|gesamt(summe|ergebnis)?|razem|toplam|итого"
    r"|合計|总计"
)
SURE_TOTAL = rf"(?i)^(({TOTAL}) ?:.*|(grand|sub|overall)[ -]?totals?\b.*|total g[ée]n[ée]ral)$"
"""Nothing else is called this."""
MAYBE_TOTAL = (
    rf"(?i)^(({TOTAL}|all|alle|tous|todos|overall|average|mean|results from)(\W.*)?|.* ({TOTAL}))$"
)
"""A firm or a campaign may be called this too, so the numbers have to show it."""


def words(name: str) -> list[str]:
    """“TVSpend_2”, “tv.spend” and “TV spend” are all tv and spend."""
    breaks = r"[\W_\d]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
    return re.sub(breaks, " ", name).lower().split()


def says(name: str, pattern: str) -> bool:
    """Whether the name has a whole word, or a run of words, that matches."""
    return bool(re.search(rf"\b({pattern})\b", " ".join(words(name))))
