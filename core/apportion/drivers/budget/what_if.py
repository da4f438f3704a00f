"""The outcome of spends that the user chooses. It asks the fitted model, and never refits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from apportion.drivers.budget.channels import channel_named, range_check
from apportion.drivers.budget.checks import gain_sentence
from apportion.drivers.budget.measures import (
    EXPECTED_WHAT_IF,
    GAIN_WHAT_IF,
    OF_A_WHAT_IF,
    PROFIT_GAIN_WHAT_IF,
    SPEND_WHAT_IF,
    TARGET,
    measured,
)
from apportion.drivers.budget.roi import ReturnsResult
from apportion.errors import InputError
from apportion.results import Result, tidy
from apportion.wording import number

MOST_FACTOR = 1000  # Of today's amount. More is surely a slip, such as a total for an average.


@dataclass(frozen=True, kw_only=True, eq=False)
class WhatIfResult(Result):
    """The spend, outcome and gain of one scenario."""

    MEASURES = OF_A_WHAT_IF

    returns: ReturnsResult
    amounts: Mapping[str, float]
    """Of the drivers that change."""
    spend: float


def what_if(returns: ReturnsResult, amounts: Mapping[str, float]) -> WhatIfResult:
    """The outcome of new `amounts` per record: a driver's spend or, if it is free, its mean.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.drivers.budget import analyse_returns
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> what_if(returns, {"TV": 12_000}).summary
    'This scenario changes Sales by +... per week ...'
    """
    changed = _checked(returns, amounts)
    spends = {n: changed.get(n, c.spend) if c.spend else 0.0 for n, c in returns.channels.items()}
    spend, level, expected = sum(spends.values()), returns.level, returns.expect([{}, changed]).rows
    gain = measured(TARGET, GAIN_WHAT_IF, np.diff(expected), level)
    rows = [SPEND_WHAT_IF.row(name, amount) for name, amount in spends.items()]
    rows += [measured(TARGET, EXPECTED_WHAT_IF, expected[:, 1], level), gain]
    if returns.value:
        profit = returns.value * np.diff(expected) - (spend - returns.spend)
        rows.append(measured(TARGET, PROFIT_GAIN_WHAT_IF, profit, level))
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
        summary=returns.drivers.about_window(summary),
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
