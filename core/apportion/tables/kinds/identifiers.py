"""Columns that name things and measure nothing: identifiers, users and labels."""

import re

from apportion.tables.kinds.vocabulary import CHANNEL, ID_NUMBER, PARTICIPANT, REGION, USER, says

_IDENTIFIER = re.compile(
    rf"(?i:(^|[\W_])(id|uid|uuid|guid|key|token|hash|cookie|gclid|({USER})id)$)"
    rf"|[a-z]I[dD]$|(?i:^({USER})$)"
)
_USER = re.compile(
    rf"(?i)\W*(({PARTICIPANT}|person|unit|device|cookie|anonymous)"
    rf"[\W_]*(pseudo)?[\W_]*({ID_NUMBER}|key)?|u?u?id)\W*"
)
_LABELS = re.compile(
    rf"(?i)(.*[\W_])?name|label|{CHANNEL}|campaign|source|medium|path|arm|variant|group|segment"
    rf"|category|{REGION}"
)


def names_identifiers(name: str) -> bool:
    """Whether its values are keys, in which letter case and leading zeros matter."""
    return bool(_IDENTIFIER.search(name))


def names_rows(name: str) -> bool:
    """Whether it only tells rows apart, as an id or the index that pandas or R writes does."""
    return says(name, "id|^index$|row|rownames|unnamed")


def looks_like_users(name: object) -> bool:
    return bool(_USER.fullmatch(str(name)))


def names_labels(name: str) -> bool:
    """Whether its values are names, even those that look like numbers or like “NA”."""
    return bool(_LABELS.fullmatch(name))
