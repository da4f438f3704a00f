"""Numbers and lists as they are written for people."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal

MISSING = "–"
LEAST_P = 0.001
"""A smaller p-value says nothing more."""
MONEY_MARK, OUTCOME_MARK = "\u2062", "\u2063"
"""Marks of no width. A page or report puts the user's unit on the number that follows one."""


class Sentence(str):
    """Plain text, which remembers which of its numbers are amounts."""

    marked: str

    def __new__(cls, text: str) -> "Sentence":
        marked = getattr(text, "marked", text)
        sentence = super().__new__(cls, marked.replace(MONEY_MARK, "").replace(OUTCOME_MARK, ""))
        sentence.marked = marked
        return sentence


def unbroken(text: str) -> str:
    """No line can end between a sign and its currency, where a loss would read as a gain."""
    return re.sub("[+−](?=[$¢-¥₠-₿])", "\\g<0>\u2060", text)


def money(value: float, *, signed: bool = False) -> str:
    """Spend, cost or profit in a sentence or label, marked to get the user's currency."""
    return MONEY_MARK + number(value, signed=signed)


def outcome(value: float, *, signed: bool = False) -> str:
    """An amount of the target or metric in a sentence or label, marked to get its unit."""
    return OUTCOME_MARK + number(value, signed=signed)


def number(value: float, *, signed: bool = False) -> str:
    """Three significant digits, or every whole digit up to a million: 0.0123, 12,345, 1.23M."""
    if not math.isfinite(value):
        return MISSING
    size = abs(value)
    for unit, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if size >= unit:
            return number(value / unit, signed=signed) + suffix
    digits = f"{size:,.0f}" if size >= 100 else f"{size:.3g}"
    # Past a billionth, the zeros are harder to count than a power of ten is to read.
    return _with_sign(in_full(float(digits)) if 1e-9 <= size < 1e-3 else digits, value, signed)


def in_full(value: float) -> str:
    """Every digit that was given, and no power of ten: 18,200,000, 1,200.5, 0.00001."""
    if not math.isfinite(value):
        return MISSING
    # A float holds 15 digits; past 14 they are the noise of arithmetic.
    digits = Decimal(value if isinstance(value, int) else f"{value:.14g}")
    return _with_sign(f"{abs(digits):,f}", value, signed=False)


def percent(fraction: float, *, signed: bool = False) -> str:
    if not math.isfinite(fraction):
        return MISSING
    rounded = round(fraction, 3)
    return _with_sign(f"{abs(rounded):,.1%}", rounded, signed)


def probability(chance: float) -> str:
    """As p-values are reported: 0.034, or < 0.001."""
    return f"< {LEAST_P}" if chance < LEAST_P else number(chance)


def interval(lower: float, upper: float, write: Callable[[float], str] = number) -> str:
    """'1.2 to 3.4', or nothing where there is no interval."""
    if math.isnan(lower):
        return ""
    return " to ".join(write(_beside(end, max(abs(lower), abs(upper)))) for end in (lower, upper))


def bracketed(lower: float, upper: float, write: Callable[[float], str] = number) -> str:
    """' (1.2 to 3.4)', to follow an estimate, or nothing where there is no interval."""
    return f" ({text})" if (text := interval(lower, upper, write)) else ""


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def listing(names: Iterable[str], *, most: int = 6) -> str:
    """'a, b and c', cut short where there are many."""
    shown = list(names)
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def said_together(sentences: Iterable[str]) -> list[str]:
    """Those that differ only in the “name” that opens them become one."""
    alike: dict[str, list[str]] = {}
    for sentence in dict.fromkeys(sentences):
        name = sentence[: sentence.find("”") + 1] * sentence.startswith("“")
        alike.setdefault(sentence.removeprefix(name), []).append(name)
    return [
        first + rest + f" Likewise {listing(others, most=len(others))}." * bool(others)
        for rest, (first, *others) in alike.items()
    ]


def _beside(value: float, larger: float) -> float:
    """No finer than the fourth digit of a far larger number: −0.00335 beside 12,000 is 0."""
    if not abs(value) < larger / 10 < math.inf:
        return value
    places = 3 - math.floor(math.log10(larger))
    # Up to a million, the larger number is written with every whole digit.
    return round(value, max(places, 0) if larger < 1e6 else places) or 0.0


def _with_sign(digits: str, value: float, signed: bool) -> str:
    return ("−" if value < 0 else "+" if signed and value > 0 else "") + digits
