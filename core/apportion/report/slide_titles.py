"""What a chart or table of drivers and budgets shows, in one sentence that fits a slide's title."""

from math import isnan

import numpy as np
import pandas as pd

from apportion.drivers import DriverResult
from apportion.drivers.budget import BudgetResult, ReturnsResult
from apportion.drivers.budget.measures import GAIN, ROI, TARGET
from apportion.drivers.model import Estimates
from apportion.report.breakdown import USUAL, label_of
from apportion.report.paid_rows import figures_of, headline_drivers, paid_rows
from apportion.wording import bracketed, count, listing, money, outcome, percent

_SAME_TOTAL = 0.005  # A total that was typed as a round figure is no decision to spend more.


def of_contributions(result: DriverResult) -> str:
    found, drivers, target = result.contributions, result.settings.drivers, result.settings.target
    if len(drivers) == 1:
        return ""  # The result's own sentence says it.
    subject, names, together = headline_drivers(result)
    rows = USUAL.among(result.channel_groups, dict.fromkeys(names, 0.0))  # As they are drawn.
    sizes = np.abs(result.increments.of(rows))
    top = int(sizes[0].argmax())
    lead = sizes[:, [top]] - np.delete(sizes, top, axis=1).max(axis=1, initial=0, keepdims=True)
    whole = f"change {target} by {outcome(together[0], signed=True)} {result.records.each}"
    if found.shares_apply and found.factual > 0:
        share = Estimates((together / result.increments.factual)[:, None])
        (lower,), (upper,) = share.interval(result.settings.level)
        bounds = bracketed(lower, upper, percent)
        whole = f"account for {percent(share.value[0])} of {target}{bounds}"
    (least_lead,), _ = Estimates(lead).interval(result.settings.level)
    is_unclear = result.evidence.get(rows[top].name) == "The data cannot tell" or least_lead <= 0
    largest = "seems to matter most, but that is uncertain" if is_unclear else "matters most"
    leader = f". {'Of them, ' * (len(names) < len(drivers))}{rows[top].name} {largest}"
    leader *= len(rows) > 1
    return f"{subject.capitalize()} {whole}{result.in_window}{leader}"


def of_evidence(result: DriverResult) -> str:
    unclear = ("The data cannot tell", "No effect", "Left out")
    clear = sum(reading not in unclear for reading in result.evidence.values())
    drivers = count(len(result.evidence), "driver")
    if not clear and len(result.evidence) > 1:
        return f"Taken one by one, none of the {drivers} shows a clear effect"
    return f"The data show an effect for {clear} of {drivers}"


def of_layers(result: DriverResult) -> str:
    rows = USUAL.rows(result.channel_groups)
    spreads = result.increments_by_record.of(rows).std(axis=0)
    top = rows[int(spreads.argmax())].name
    unit = result.records.calendar.unit if result.records.calendar else "record"
    return f"The contribution of {top} varies{' most' * (len(rows) > 1)} from {unit} to {unit}"


def of_curves(result: DriverResult, names: list[str], *, are_all: bool) -> str:
    reach = {name: float(np.ptp(result.curve(name).change.value)) for name in names}
    top = max(reach, key=reach.__getitem__)
    most = (" most:" if are_all else f" most of these {len(names)}:") * (len(names) > 1)
    return f"Over its range, {top} moves {result.settings.target}{most} by {outcome(reach[top])}"


def of_measures(result: DriverResult) -> str:
    found = result.contributions.bases["data"]
    last, alone = (
        outcome(USUAL.factor(result) * each[0].sum()) for each in (found.type1, found.type2)
    )
    return f"Removed one at a time, the drivers add up to {last}; each added alone, to {alone}"


def of_roi(returns: ReturnsResult) -> str:
    """Of all paid drivers together: which one leads is often no more than chance."""
    fitted = [
        row for row in paid_rows(returns) if set(row.drivers) <= {*returns.drivers.settings.drivers}
    ]
    whole = max(fitted, key=lambda row: len(row.drivers), default=None)
    estimate, lower, upper = figures_of(returns, ROI, [whole]).iloc[0] if whole else [np.nan] * 3
    if not whole or isnan(estimate):
        return ""
    write = money if returns.value else outcome
    bounds = bracketed(lower, upper, write)
    unit = "" if returns.value else f" in {returns.drivers.settings.target}"
    returned = f"{write(estimate)}{unit} for each 1 spent{bounds}"
    updates = returns.drivers.roi_updates.values()
    is_assumed = bool(updates) and all(update.hardly_moved for update in updates)
    doubt = ", but that rests mostly on the prior" * is_assumed
    return f"{label_of(whole)} returned {returned}{returns.drivers.in_window}{doubt}"


def of_best_roi(returns: ReturnsResult) -> str:
    """The result's own sentence, unless that ranks only the few ROIs which the data show."""
    updates = returns.drivers.roi_updates
    shown = [name for name, update in updates.items() if not update.hardly_moved]
    if updates and not shown:
        return "The data say little about any ROI, so these rest mostly on the prior"
    if len(shown) < len(updates):
        others = count(len(updates) - len(shown), "other rests", "others rest")
        return f"The data show the ROI of {listing(shown, most=4)}; {others} mostly on the prior"
    return getattr(returns.summary, "marked", "").partition(" The next ")[0]


def of_shares(spend: "pd.Series[float]", effect: "pd.Series[float]") -> str:
    if (gaps := (spend - effect).dropna()).empty:
        return ""
    name = str(gaps.idxmax())
    takes, brings = percent(spend[name]), percent(effect[name])
    return f"{name} takes {takes} of the spend, and brings {brings} of the effect"


def of_plan(result: BudgetResult) -> str:
    returns, gain = result.returns, result.row(TARGET, GAIN.key)
    moves, action = _moves(result), "The plan"
    if abs(extra := moves.sum()) > _SAME_TOTAL * result.reference.total:
        action = f"Spending {money(abs(extra))} {'more' if extra > 0 else 'less'}"
    elif len(moves):
        action = f"A shift of spend towards {moves.index[-1]}"
    way = "raises" if gain.estimate >= 0 else "lowers"
    change = f"{outcome(abs(gain.estimate))} {result.reference.each}"
    doubt = ", but that is uncertain" * (gain.lower < 0 < gain.upper)
    return f"{action} {way} {returns.drivers.settings.target} by {change}{doubt}"


def _moves(result: BudgetResult) -> "pd.Series[float]":
    """From the largest cut to the largest rise."""
    moves = pd.Series(result.planned) - pd.Series(result.reference.amounts)
    return moves[moves.abs() > 1e-6 * result.reference.total].sort_values()


def of_moves(result: BudgetResult) -> str:
    moves = _moves(result)
    more = [f"{money(move)} more on {name}" for name, move in moves[moves > 0].tail(1).items()]
    less = [f"{money(-move)} less on {name}" for name, move in moves[moves < 0].head(1).items()]
    if not len(moves):
        return "The plan keeps each channel's total"
    return f"The largest moves are {listing(more + less)}, {result.reference.each}"


def of_frontier(result: BudgetResult) -> str:
    last = result.frontier.iloc[-1]
    gain = outcome(last["gain"], signed=True)
    return (
        f"At the largest total, {money(last['total'])} {result.reference.each}, "
        f"{result.returns.drivers.settings.target} would change by {gain}"
    )
