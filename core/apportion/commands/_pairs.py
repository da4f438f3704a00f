"""Options of the form NAME=VALUE, in which either side may hold an equals sign."""

import argparse
from collections.abc import Iterable
from typing import Any

from apportion.errors import InputError


def pair(text: str) -> str:
    """An argument's type, where only `split_among` can tell which sign parts name from value."""
    if "=" not in text[1:-1]:
        raise argparse.ArgumentTypeError(f"“{text}” is not of the form NAME=VALUE")
    return text


def named(text: str) -> tuple[str, str]:
    """Split at the last sign, which is right where the value is a number."""
    name, _, value = pair(text)[:-1].rpartition("=")
    return name, value + text[-1]


def split_among(text: str, names: Iterable[str]) -> tuple[str, str]:
    """Split after the longest of `names` that it starts with, or else at the last sign."""
    from apportion.tables.columns import plain

    known = set(map(plain, names))
    signs = [at for at in range(1, len(text) - 1) if text[at] == "=" and plain(text[:at]) in known]
    return (text[: signs[-1]], text[signs[-1] + 1 :]) if signs else named(text)


def number(text: str) -> float:
    """An argument's type for a number, which is read as a file's is."""
    from apportion.tables.parse.numbers import read_lone_number

    try:
        return read_lone_number(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def amount(text: str) -> tuple[str, float]:
    """An argument's type for NAME=NUMBER."""
    name, value = named(text)
    return name, number(value)


def bounds(text: str) -> tuple[str, tuple[float | None, float | None]]:
    """An argument's type for NAME=LOW:HIGH. Either end may be empty."""
    name, value = named(text)
    low, colon, high = (part.strip() for part in value.partition(":"))
    if not colon:
        raise argparse.ArgumentTypeError(f"“{text}” is not of the form NAME=LOW:HIGH")
    return name, (number(low) if low else None, number(high) if high else None)


def once_each(pairs: Iterable[tuple[str, Any]], what: str) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, value in pairs:
        if given.setdefault(name, value) != value:
            raise InputError(f"“{name}” is given more than one {what}.")
    return given
