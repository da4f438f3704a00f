"""Whether a blank or a missing row means that nothing happened, or that nobody knows.

A panel's `values` are units × periods, with NaN where there is none.
"""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.stats.contingency import independence_p
from apportion.tables.kinds.exports import is_label
from apportion.tables.kinds.quantities import MOST_REFUNDS, adds_up, quantity_named, quantity_of
from apportion.tables.kinds.vocabulary import CONVERSIONS, CONVERTING, PRICE, SALES, says

Blank: TypeAlias = Literal["zero", "unknown"]

LISTS_EVENTS = "each row is an event, such as an order"

_EVENTS = (
    rf"{CONVERTING}|{CONVERSIONS}|transactions|leads|installs|items|quantity|qty|amount|paid"
    r"|payments?|donations?|bestellungen|commandes|pedidos"
)
_MEASURED = r"age|time|duration|seconds|minutes|days|latency|satisfaction|csat|weight|height"
_REPORTED = "income|salary|wages?|earnings|einkommen|gehalt|salaire|salario"
"""Money that people are asked about, and often do not tell."""
# Shares of all values, by judgement. A faulty export loses a few rows, and none loses a third.
# Fewer than MANY can be values that were lost. More are how the file writes something.
_FEW, MANY, _MOST = 0.02, 0.1, 1 / 3
_FAR_FROM_ZERO = 4
"""Standard deviations between the mean and zero. The amounts of purchases vary more than that."""
_UNSTEADY, _ERRATIC = 0.2, 0.4
"""The mean change between periods, as a share of the level, with zero six and three of them off."""
_BY_CHANCE = 0.01
_REGULAR = 0.8
"""The share of dates with the usual number of rows, from which rows are parts of a fixed whole."""


def blank_means(name: str, values: Floats, *, is_patterned: bool) -> Blank | None:
    """None where the column does not settle it.

    `is_patterned` says that there is reason to think that even a few blanks are no accident.
    """
    blank = np.isnan(values)
    known, quantity = values[~blank], quantity_named(name)
    if len(known) and (known == 1).all():
        return "zero"  # Only yes is written.
    # A file that writes its zeros means something else by a blank. A few free orders are no proof.
    writes_zeros = (known == 0).sum() > MANY * blank.sum()
    if writes_zeros or not len(known) or says(name, _MEASURED):
        return "unknown"
    if quantity in ("rate", "price"):
        # A price that most rows lack may be what the few buyers paid.
        is_paid = quantity == "price" and says(name, PRICE) and blank.mean() > _MOST
        return None if is_paid else "unknown"
    is_many = blank.mean() >= MANY
    if not (quantity or says(name, _EVENTS)):
        return None if is_many else "unknown"
    if not (is_many or is_patterned):
        return "unknown"
    if blank.mean() < _MOST and known.mean() > _FAR_FROM_ZERO * known.std():
        # Nearly everybody has much the same amount, so nothing suggests that others have none.
        is_price_list = len(np.unique(known)) < np.sqrt(len(known))
        return None if is_patterned or is_price_list else "unknown"
    return None if says(name, _REPORTED) else "zero"


def why_rows_are_omitted(
    table: pd.DataFrame,
    summed: list[str],
    dates: "pd.Series[pd.Timestamp] | None",
    *,
    by_campaign: bool,
) -> str:
    """Why a day without a row had nothing to report, if anything suggests it.

    `dates` are those of the rows. Without them, the table is not taken for a list of events.
    """
    if by_campaign or _is_advertising(table, summed):
        return "advertising exports leave out days without spend"
    if dates is not None and _lists_events(table, dates):
        return LISTS_EVENTS
    return ""


def may_omit_zeros(name: str, values: Floats) -> bool:
    """A table that lists some zeros does not leave others out, and a price is never zero."""
    known = values[~np.isnan(values)]
    is_amount = adds_up(pd.Series(known, name=name)) and np.mean(known < 0) <= MOST_REFUNDS
    return bool(is_amount and known.all())


def is_tally(name: str, values: Floats) -> bool:
    """Money or a count, by its name or by being whole numbers."""
    return quantity_named(name) is not None or not np.nan_to_num(values % 1).any()


def share_of(holes: Flags, values: Floats) -> float:
    """A period that every unit lacks, such as a Sunday, says nothing about any of them."""
    seen = ~np.isnan(values)
    count = holes[:, seen.any(axis=0)].sum() if len(values) > 1 else holes.sum()
    return float(count / (count + seen.sum()))


def holes_are_zeros(name: str, values: Floats, holes: Flags) -> bool:
    """Whether there are too many holes for faults, among values that could well have been zero."""
    share = share_of(holes, values)
    if share < _FEW or not may_omit_zeros(name, values):
        return False
    tally = is_tally(name, values)
    if len(values) > 1 and share > MANY:
        least_change = _ERRATIC if _strike_at_random(holes, values) else _UNSTEADY
        if _mean_change(values) > least_change or (tally and share > _MOST):
            return True
    return tally and _share_near_zero(values) > share / 2


def _is_advertising(table: pd.DataFrame, summed: list[str]) -> bool:
    """Only media, or one account's spend and exposure with results other than sales."""
    kinds = [quantity_of(table[name]) for name in summed if not says(name, "conversions?|results")]
    if kinds.count("own_spend") == 1 and "exposure" in kinds:
        return not any(says(name, SALES) for name in summed)
    return "own_spend" in kinds and {*kinds} <= {"own_spend", "exposure"}


def _lists_events(table: pd.DataFrame, dates: "pd.Series[pd.Timestamp]") -> bool:
    """Events have labels of their own, such as order numbers, or come in uneven numbers."""
    rows_a_date = dates.value_counts()
    labels = (table[name] for name in table if is_label(table[name]))
    return bool(
        any(label.nunique() > max(len(rows_a_date), len(table) / 5) for label in labels)
        or rows_a_date.value_counts(normalize=True).max() < _REGULAR
    )


def _strike_at_random(holes: Flags, values: Floats) -> bool:
    """Lost rows do. Some customers buy less often than others, and some periods are slow."""
    seen = ~np.isnan(values)
    so_far = seen.cumsum(axis=1)
    inner = seen & (so_far > 1) & (so_far < so_far[:, -1:])
    cells = np.array([holes & seen.any(axis=0), inner])
    return all(independence_p(cells.sum(axis=axis)) > _BY_CHANCE for axis in (1, 2))


def _mean_change(values: Floats) -> float:
    sizes = np.abs(values)
    changes = 2 * np.abs(np.diff(values)) / (sizes[:, 1:] + sizes[:, :-1])
    known = changes[~np.isnan(changes)]
    return float(known.mean()) if len(known) else np.inf


def _share_near_zero(values: Floats) -> float:
    """Counts of one, and amounts below a quarter of the unit's mean."""
    seen = ~np.isnan(values)
    usual = np.nansum(values, axis=1) / seen.sum(axis=1).clip(1)
    return float(((values == 1) | (values < usual[:, None] / 4)).sum() / seen.sum())
