"""The columns of a touch log or of a table of paths, and what the words in their cells mean."""

import re
from typing import Any, Literal, TypeAlias

import pandas as pd

from apportion.tables.kinds.vocabulary import (
    AMOUNT,
    CHANNEL,
    CONVERTING,
    ROWS_LOOKED_AT,
    SALES,
    USER,
    says,
    words,
)

Shape: TypeAlias = Literal["log", "path", "steps"]

CONVERSION_WORDS = ("purchase", "conversion", "converted", "order", "sale", "transaction")
_UNKNOWN = (
    *("not set", "null", "n/a", "none", "nil", "undefined", "unknown", "unspecified", "empty"),
    *("guest", "anonymous", "anon", "gast", "anonym", "unbekannt", "invité", "anonyme", "inconnu"),
    *("invitado", "anónimo", "desconocido"),
)
NOBODY = (
    *("", "-", "--", "-1", "?", "\\N", "NaN", "nan", "#N/A", "[object Object]"),
    *("00000000-0000-0000-0000-000000000000", "0" * 32, "0" * 16),
    *(
        spelling
        for word in _UNKNOWN
        for spelling in (word, word.upper(), word.title(), f"({word})", f"<{word}>")
    ),
)
"""What exports write for a user who is not known."""

_DIRECT = (
    r"((acc?[eè]s+o?|tr[aá]f+[ie][cg]o?) )?dire[ckt]?t(e|er|o|a)?"
    r"( ?(none|traffic|visits?|entry|access|load|navigation|zugriffe?|aufrufe?|einstieg))?"
    r"|none|no referr?er|typed( (or )?bookmarked)?|bookmark(s|ed)?|rechtstreeks"
    r"|bezpośredni[eo]?|прямые заходы|直接(访问|訪問)?|ダイレクト"
)
_HISTORY = (
    r"prev|previous\w*|prior|past|earlier|before|histor\w*|lifetime|ltv|clv|ever|first|last|since"
    r"|cumulative|to date|ytd|existing|returning|repeat|bisherige?|anteriores|précédente?s?"
)
_NOT_AN_OUTCOME = "rate|prob|probability|propensity|score|predicted|intent|time|date|days|lag"
_CONVERSION = (
    rf"\w*({CONVERTING})|conv|key events?|order(s|ed)?|bought|transactions?|sign ?ups?"
    r"|signed up|won|sale|konver\w*|\w*kauf\w*|bestellung\w*|achats?|compras?"
)
_NULLS = r"nulls?|(non|not|no) ?conv\w*|lost"
_MONEY = rf"\w*(revenue|value|amount|sales|price|umsatz)\w*|{SALES}|{AMOUNT}"
_USER = rf"\w*({USER}|cookie|uid|nutzer|kunde|utilisateur|usuario)\w*"
_OF_THE_USER = rf"{_HISTORY}|engagement|duration|time ?(on|spent|zone)"
_PATH = r"\w*(path|journey)\w*"
_STEP = re.compile(r"(step|touch|channel|stage)[\W_]*\d+$", re.IGNORECASE)


def is_direct(channel: str) -> bool:
    """“Direct” and “(direct) / (none)” are visits that nothing led to. “Direct mail” is not."""
    return bool(re.fullmatch(_DIRECT, " ".join(words(channel))))


def shape_of(table: pd.DataFrame) -> Shape:
    if len(candidates(table, "steps")) > 1:
        return "steps"
    has_paths = _named(table, _PATH, "O")
    return "path" if has_paths and not _named(table, r"\w*(time|date)\w*", "Mif") else "log"


def candidates(table: pd.DataFrame, role: str) -> list[str]:
    """The columns that may have a role, which is named like its setting. The likeliest is first."""
    table = table.head(ROWS_LOOKED_AT)
    match role:
        case "user":
            users = _named(table, _USER, but=rf"\w*(time|date|type)\w*|{_MONEY}")
            users = users or _named(table, r"\w*id$")
            return sorted(users, key=lambda n: (table[n].nunique() < 3, table[n].isna().mean()))
        case "time":
            times = (_named(table, rf"\w*{w}\w*", "Mif", _OF_THE_USER) for w in ("time", "date"))
            return next(filter(None, times), None) or _named(table, "", "M")
        case "channel":
            finer = r"\w*(source|medium|campaign|page|touch)\w*"
            channels = _named(table, rf"{CHANNEL}|\w*channel\w*") or _named(table, finer)
            return sorted(channels, key=lambda name: says(name, _HISTORY))
        case "converted":
            return _conversion_flags(table)
        case "value":
            return _named(table, _MONEY, "if", _HISTORY)
        case "traits":
            return _named(table, r"\w*(segment|tier|device|country|region)\w*")
        case "path":
            return _named(table, _PATH, "O") or _named(table, "", "O")
        case "steps":
            return [name for name in map(str, table.columns) if _STEP.search(name)]
        case "conversions":
            others = rf"{_MONEY}|{_NULLS}|{_HISTORY}|{_NOT_AN_OUTCOME}|touchp\w*"
            return _named(table, _CONVERSION, "bif", others)
        case "non_conversions":
            return _named(table, _NULLS)
    raise KeyError(role)


def _conversion_flags(table: pd.DataFrame) -> list[str]:
    """Yes or no beats a count, a column of events, and an amount that only conversions have."""
    others = f"{_MONEY}|{_NULLS}|{_HISTORY}|{_NOT_AN_OUTCOME}"
    named = [n for n in _named(table, _CONVERSION, but=others) if _may_say_no(table[n])]
    named.sort(key=lambda name: not says(name, r"\w*[ck]onver\w*"))
    flags = [name for name in _named(table, "", but=others) if _is_flag(table[name])]
    events = _named(table, r"event ?(name|type)?$", "O")
    sure = [name for name in named if name in flags]
    return list(dict.fromkeys([*sure, *events, *named, *flags]))


def _may_say_no(column: "pd.Series[Any]") -> bool:
    """A number above zero on every row, such as an order's, marks no row out."""
    kind = column.dtype.kind
    return kind != "M" and not (kind in "if" and (column.fillna(0) > 0).all())


def _is_flag(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "b" or set(column.dropna().unique()) in ({0, 1}, {1})


def _named(table: pd.DataFrame, pattern: str, kinds: str = "", but: str = "") -> list[str]:
    return [
        name
        for name in map(str, table.columns)
        if (not pattern or says(name, pattern))
        and not (but and says(name, but))
        and (not kinds or table[name].dtype.kind in kinds)
    ]
