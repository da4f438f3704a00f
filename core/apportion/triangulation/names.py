"""Which driver a journey channel or a test is about, as far as its name says."""

from collections.abc import Mapping, Sequence

from apportion.tables.kinds.vocabulary import CURRENCY_CODES, EXPOSURE, SPEND, says, words

_FILLERS = f"{SPEND}|{EXPOSURE}|{CURRENCY_CODES}|paid|ads?|advertising|media|campaigns?|marketing"
_UNPAID = "organic|seo|unpaid|owned|earned|referral"
_SYNONYMS = {
    "search": "sem|sea|ppc|cpc|adwords",
    "tv": "television",
    "email": "emails|newsletters?",
    "outdoor": "ooh",
    "retargeting": "remarketing",
    "facebook": "fb|meta",
}
_LEAST_FOR_A_CONVENTION = 3  # Drivers that must all have a word for it to be a mere prefix.


def likely_driver(clues: Sequence[str], drivers: Mapping[str, Sequence[str]]) -> str | None:
    """The one driver that a clue names. `drivers` has each one's names, such as its cost's.

    >>> likely_driver(["Paid search"], {"SEM spend": ["SEM spend"], "TV": ["TV"]})
    'SEM spend'
    """
    known = {driver: [_telling_words(name) for name in names] for driver, names in drivers.items()}
    if len(known) >= _LEAST_FOR_A_CONVENTION:
        shared = frozenset.intersection(*(names[0] for names in known.values()))
        known = {driver: [name - shared for name in names] for driver, names in known.items()}
    for clue in filter(None, map(_telling_words, clues)):
        for fits in (frozenset.__eq__, _is_narrower_or_wider):
            found = [d for d, names in known.items() if any(fits(clue, name) for name in names)]
            if found:
                return None if found[1:] else found[0]
    return None


def _is_narrower_or_wider(clue: frozenset[str], name: frozenset[str]) -> bool:
    """“Brand search” may be Search, but “Organic search” is not."""
    return bool(name) and (clue < name or name < clue) and not says(" ".join(clue ^ name), _UNPAID)


def _telling_words(name: str) -> frozenset[str]:
    joined = " ".join(words(name)).replace("e mail", "email")
    kept = (word for word in joined.split() if not says(word, _FILLERS))
    return frozenset(
        next((usual for usual, others in _SYNONYMS.items() if says(word, others)), word)
        for word in kept
    )
