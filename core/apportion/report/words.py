"""The user's own words: a currency, units, and display names for columns.

They change how a result is written, and never the result, so no fit depends on them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from apportion import wording
from apportion.caching import cached_property
from apportion.errors import InputError
from apportion.tables.columns import matching
from apportion.tables.kinds.units import FileUnits, is_currency, is_spend

Amount: TypeAlias = Literal["money", "outcome"]
"""Spend, cost or profit; or so much of the target or metric."""

MOST_NAME_LETTERS, MOST_UNIT_LETTERS = 80, 20
_OUTCOME_SETTINGS = ("target", "metric", "outcome", "metrics")
NUMBER = r"[+−]?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]\d+|[MBT]\b)?"
_MARKS: dict[str, Amount] = {wording.MONEY_MARK: "money", wording.OUTCOME_MARK: "outcome"}
_MARKED = re.compile(f"([{''.join(_MARKS)}])({NUMBER})?")
_ONE_SPENT = re.compile(
    r"(?<=each |next )(?=1 (?:spent|of|that|would|earns|brings|is)\b)"
)  # The unit of ROI.
_WRITTEN_AFTER = ("kr", "kr.", "zł", "Kč", "₽", "₫")
# Our own sentences use these, so a column of such a name is renamed only where it stands alone.
_OWN_WORDS = re.compile(
    r"(?i)[ai]|\d+|spend|costs?|value|base|total|trend|season|share|plan|data|date|day|week|month"
    r"|year|time|group|driver|channel|target|result|effect|change|treatment|unit|control|test"
)


@dataclass(frozen=True)
class Words:
    """How amounts and columns are written in a report.

    >>> words = Words("$", units={"sales": "$"}, names={"mdsp_vidtr": "TV"}, outcome="sales")
    >>> words.text("mdsp_vidtr adds the most."), words.amount(-1200, "outcome")
    ('TV adds the most.', '−$1,200')
    """

    currency: str = ""
    """Of spend, costs and profit."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By column: a currency, or a word such as "orders"."""
    names: Mapping[str, str] = field(default_factory=dict)
    """By column, the name to show. A column that is listed is never taken for part of another."""
    outcome: str = ""
    """The column of the target or metric."""

    def unit(self, kind: str | None) -> str:
        """The unit of an `Amount`. Any other kind of number has none."""
        units = {"money": self.currency, "outcome": self.units.get(self.outcome, "")}
        return units.get(kind or "", "")

    def amount(self, value: float, kind: Amount, *, signed: bool = False) -> str:
        return with_unit(wording.number(value, signed=signed), self.unit(kind))

    def name(self, column: str) -> str:
        return self.names.get(column, column)

    def text(self, text: str) -> str:
        """With display names, and a unit on each marked amount. A second pass changes nothing."""
        text = getattr(text, "marked", text)
        if text in self.names:
            return self.names[text]
        if self._names:
            text = self._names.sub(lambda found: self.name(found[0]), text)
        said = text.casefold()

        def written(found: re.Match[str]) -> str:
            unit = self.unit(_MARKS[found[1]])
            if unit and not is_currency(unit):  # A unit in words is said once: "1 to 2 orders".
                rest = found.string[found.end() :]
                is_said = re.search(rf"(?<!\w){re.escape(unit.casefold())}(?!\w)", said)
                if is_said or rest.startswith(f" to {found[1]}"):
                    unit = ""
                elif rest.startswith(f" {self.name(self.outcome)}"):
                    unit += " of"
            return with_unit(found[2] or "", unit)

        return _MARKED.sub(written, _ONE_SPENT.sub(wording.MONEY_MARK, text))

    @cached_property
    def _names(self) -> re.Pattern[str] | None:
        if all(column == name for column, name in self.names.items()):
            return None
        # The longest first, so that “TV” is not found in “TV spend”, nor in its own display name.
        known = sorted({*self.names, *self.names.values()} - {""}, key=len, reverse=True)
        patterns = (
            f"(?<=“){re.escape(name)}(?=”)" if _OWN_WORDS.fullmatch(name) else re.escape(name)
            for name in known
        )
        return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)")


def chosen_words(
    columns: Sequence[str], found: FileUnits, chosen: Mapping[str, Any], settings: Mapping[str, Any]
) -> Words:
    """The "currency", "units" and "names" that are `chosen`, and otherwise what the file says."""

    def spelled(name: str) -> str:
        return next(iter(matching(columns, name)), name)

    named = next(filter(None, map(settings.get, _OUTCOME_SETTINGS)), "")
    outcome = spelled(named if isinstance(named, str) else named[0])
    own_units, own_names = (
        {spelled(column): given for column, given in chosen.get(part, {}).items()}
        for part in ("units", "names")
    )
    costs = settings.get("costs") or {}
    spend = [
        name for name in columns if name != outcome and (costs.get(name) == name or is_spend(name))
    ]
    currency = chosen.get("currency", _currency(found, spend, outcome))
    # A currency that the user corrects is corrected wherever the file gave it.
    units = {**found.by_column}
    units |= {name: currency for name in spend if "currency" in chosen or name not in units}
    names = {name: name for name in columns} | {c: name for c, name in own_names.items() if name}
    return Words(currency, units | own_units, names, outcome)


def _currency(found: FileUnits, spend: Sequence[str], outcome: str) -> str:
    """That of the spend or, failing that, of the rest. Where they differ, there is none."""
    units = found.by_column
    of_others = {unit for name, unit in units.items() if name != outcome and is_currency(unit)}
    for seen in (
        {units[name] for name in spend if name in units},
        {found.currency} - {""},
        of_others,
        set(filter(is_currency, units.values())),
    ):
        if seen:
            return min(seen) if len(seen) == 1 else ""
    return ""


def check_names(columns: Sequence[str], names: Mapping[str, str]) -> None:
    """Two columns of one name could not be told apart."""
    for column, name in names.items():
        others = {other: names.get(other) for other in (*columns, *names) if other != column}
        if name and name != column and (name in others or name in others.values()):
            raise InputError(
                f"“{column}” cannot be shown as “{name}”: another column has that name."
            )


def affixes(unit: str) -> tuple[str, str]:
    """What stands before the digits, and after them."""
    if not is_currency(unit) or unit in _WRITTEN_AFTER:
        return "", f"\u00a0{unit}" if unit else ""
    return f"{unit}\u00a0" if unit[-1].isalpha() else unit, ""


def with_unit(number: str, unit: str) -> str:
    """A written number with its unit: −$1,200, $2.50, CHF 80, 40 orders."""
    if not unit or not re.fullmatch(NUMBER, number):
        return number
    digits, (before, after) = number.lstrip("+−"), affixes(unit)
    cents = "0" if is_currency(unit) and re.search(r"\.\d$", digits) else ""
    return f"{number.removesuffix(digits)}{before}{digits}{cents}{after}"


def with_currency(text: str, unit: str) -> str:
    """Each number in a cell such as "1,200 to 3,400". A unit in words belongs in the header."""
    if not is_currency(unit):
        return text
    amounts = rf"(?<![\w.,]){NUMBER}(?![\w%]|[.,]\d)"
    return re.sub(amounts, lambda found: with_unit(found[0], unit), text)
