"""A plan or a scenario in words."""

from functools import partial

import numpy as np

from apportion.drivers.budget.measures import GAIN, TARGET, measured
from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.budget.spending import Spending
from apportion.wording import interval, listing, money, number, outcome, percent


def gain_sentence(spending: Spending, *, each: bool = True) -> str:
    """Such as "changes Sales by +120 per week (+3.1%; 95% interval +40 to +200)"."""
    reference, returns = spending.reference, spending.reference.returns
    gain, now = measured(TARGET, GAIN, spending.gain, returns.level), spending.outcome.expected[0]
    notes = []
    if returns.drivers.contributions.shares_apply and now > 0:
        notes.append(percent(gain.estimate / now, signed=True))
    if bounds := interval(gain.lower, gain.upper, partial(outcome, signed=True)):
        notes.append(f"{returns.level:.0%} interval {bounds}")
    change = outcome(gain.estimate, signed=True) + f" {reference.each}" * each
    aside = f" ({'; '.join(notes)})" if notes else ""
    return f"changes {returns.drivers.settings.target} by {change}{aside}"


def about_selection(reference: Reference, sentence: str) -> str:
    drivers = reference.returns.drivers
    if not reference.is_coming:
        return drivers.about_window(sentence)
    return f"In {listing(reference.groups, most=5)}: {sentence}" if drivers.asked.only else sentence


def plan_summary(spending: Spending, settings: BudgetSettings) -> str:
    reference, spend = spending.reference, f"{money(spending.total)} {spending.reference.each}"
    if not spending.columns and not spending.extra:
        now = f"{reference.title}, {spend}" if reference.is_coming else f"today's {spend}"
        return about_selection(reference, f"Within these bounds, no plan improves on {now}.")
    if not spending.extra:
        lead = f"The best split of today's {spend}"
        if reference.is_coming:
            lead = f"Against {reference.title}, the best split of {spend}"
    else:
        now = money(reference.total)
        before = f"{reference.title} of {now}" if reference.is_coming else f"{now} today"
        spend += f", against {before}"
        lead = f"The best split of {spend},"
    if settings.goal is not None:
        lead = f"The least spend that reaches {outcome(settings.goal)} is {spend}. It"
    elif settings.most_profit:
        profit = money(spending.profit_gain[0], signed=True)
        lead = f"Profit is greatest ({profit}) at a spend of {spend}. That"
    elif settings.least_marginal_roi is not None:
        floor = number(settings.least_marginal_roi)
        lead = f"Spending down to a marginal ROI of {floor} takes {spend}. That"
    lead = lead.replace("The best split", "The cautious split") if settings.cautious else lead
    gain = measured(TARGET, GAIN, spending.gain, reference.returns.level)
    caveat = " The data cannot tell that from no change." * (gain.lower < 0 < gain.upper)
    most, least = _largest_moves(spending)
    changes = [f"adds most to {most}"] * bool(most) + [f"takes most from {least}"] * bool(least)
    moves = " and ".join(changes) or "keeps each channel's total"
    found = f"{lead} {gain_sentence(spending, each=not reference.is_coming)}.{caveat}"
    return about_selection(reference, f"{found} The plan {moves}.")


def recommendation(spending: Spending) -> str:
    reference, (most, least) = spending.reference, _largest_moves(spending)
    if not spending.columns:
        return f"Keep the spend as it is: no plan within the bounds improves on {reference.title}."
    moves = np.array([spending.amounts[name] - now for name, now in reference.amounts.items()])
    if extra := spending.extra:
        way = f"more {reference.each}, most of it on {most}"
        way = way if extra > 0 else f"less {reference.each}, most of all on {least}"
        lead = f"Spend {money(abs(extra))} {way}"
    elif most and least:
        lead = (
            f"Move {money(moves.clip(0).sum())} {reference.each}, above all from {least} to {most}"
        )
    else:
        lead = f"Keep each channel's total {reference.each}, and spread it as planned"
    return f"{lead}, which {gain_sentence(spending, each=False)}."


def _largest_moves(spending: Spending) -> tuple[str, str]:
    """The channels that gain and lose the most money, if any does."""
    reference = spending.reference
    moves = {name: spend - reference.amounts[name] for name, spend in spending.amounts.items()}
    most, least = max(moves, key=moves.__getitem__), min(moves, key=moves.__getitem__)
    slight = 1e-6 * reference.total
    return most if moves[most] > slight else "", least if moves[least] < -slight else ""
