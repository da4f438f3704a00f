"""What a unit of another analysis's outcome is worth on the scale of the mix model's ROI."""

from typing import NamedTuple

from apportion.drivers.budget import ReturnsResult
from apportion.tables.columns import plain
from apportion.tables.kinds.vocabulary import AMOUNT, CONVERSIONS, CONVERTING, SALES, SPEND, says
from apportion.triangulation.sources import Lift


class Worth(NamedTuple):
    amount: float | None
    """None where nothing says."""
    is_guess: bool = False


def counts_conversions(name: str) -> bool:
    return says(name, f"{CONVERSIONS}|{CONVERTING}") and not says(name, f"{AMOUNT}|revenues?")


def likely_worth(lift: Lift, returns: ReturnsResult) -> Worth:
    target, of_target = returns.drivers.settings.target, returns.value or 1.0
    if plain(lift.outcome) == plain(target):
        return Worth(of_target)
    is_from_journeys = lift.in_money is None and lift.design in ("journeys", "rule")
    if counts_conversions(target) and (is_from_journeys or counts_conversions(lift.outcome)):
        return Worth(of_target, is_guess=True)
    money = lift.in_money or (1.0 if _is_money(lift.outcome) and not is_from_journeys else None)
    if money and _is_money(target):  # Then the target's value is a margin, which applies to both.
        return Worth(money * of_target, is_guess=True)
    return Worth(money, is_guess=True) if money and returns.value else Worth(None)


def _is_money(name: str) -> bool:
    return says(name, f"{SALES}|{AMOUNT}|{SPEND}") and not counts_conversions(name)
