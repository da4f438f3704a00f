"""The outcome of spends that the user chooses. It asks the fitted model, and never refits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from apportion.drivers.budget.channels import channel_named, range_check
from apportion.drivers.budget.checks import gain_sentence
from apportion.drivers.budget.roi import TARGET, ReturnsResult, measured
from apportion.errors import InputError
from apportion.results import Result, Row, tidy
from apportion.wording import number

MOST_FACTOR = 1000


@dataclass(frozen=True, kw_only=True, eq=False)
class WhatIfResult(Result):
    returns: ReturnsResult
    amounts: Mapping[str, float]
    """Of the drivers that change."""
    spend: float


def what_if(returns: ReturnsResult, amounts: Mapping[str, float]) -> WhatIfResult:
    """`amounts` are per record: a driver's spend or, if it is free, its mean level."""
    changed = _checked(returns, amounts)
    spends = {n: changed.get(n, c.spend) if c.spend else 0.0 for n, c in returns.channels.items()}
    spend, level, expected = sum(spends.values()), returns.level, returns.expect([{}, changed]).rows
    gain = measured(TARGET, "gain_what_if", np.diff(expected), level)
    rows = [Row(name, "spend_what_if", amount) for name, amount in spends.items()]
    rows += [measured(TARGET, "expected_what_if", expected[:, 1], level), gain]
    if returns.value:
        profit = returns.value * np.diff(expected) - (spend - returns.spend)
        rows.append(measured(TARGET, "profit_gain_what_if", profit, level))
    summary = (
        f"Today, a spend of {number(spend)} {returns.each} goes with "
        f"{number(expected[0, 0])} in {returns.drivers.settings.target}."
    )
    if changed:
        extra = spend - returns.spend
        cost = f"{number(abs(extra))} {'more' if extra > 0 else 'less'} than"
        cost = cost if abs(extra) > 1e-6 * returns.spend else "the same as"
        summary = f"This scenario {gain_sentence(returns, gain)}, and costs {cost} today."
    return WhatIfResult(
        table=tidy(rows),
        checks=(range_check(returns.channels, changed), returns.checks[0]),
        summary=summary,
        claim=returns.claim,
        guesses=returns.guesses,
        returns=returns,
        amounts=changed,
        spend=spend,
    )


def _checked(returns: ReturnsResult, amounts: Mapping[str, float]) -> dict[str, float]:
    changed = {}
    for name, amount in amounts.items():
        channel = channel_named(returns.drivers, returns.channels, name)
        if math.isclose(amount, channel.amount):
            continue
        if channel.stuck:
            raise InputError(f"“{channel.name}” cannot be changed, as {channel.stuck}.")
        if not 0 <= amount <= MOST_FACTOR * channel.amount:
            raise InputError(
                f"The amount for “{channel.name}” must lie between 0 and {MOST_FACTOR:,} times "
                f"today's {number(channel.amount)} {returns.each}."
            )
        changed[channel.name] = float(amount)
    return changed
