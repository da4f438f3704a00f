"""What to say about a plan: how sure its gain is, and what holds it back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from apportion.arrays import Floats
from apportion.drivers.budget.limits import Limit
from apportion.drivers.budget.roi import ReturnsResult
from apportion.results import Check, Row, worst_verdict
from apportion.wording import interval, listing, number, percent

_LIKELY = 0.9  # A judgement: with a lower chance of a gain, a plan is worth testing first.
_MUCH_OF_A_PLAN = 0.2  # A judgement too.


def gain_sentence(returns: ReturnsResult, gain: Row) -> str:
    """Such as "changes Sales by +120 per week (+3.1%; 95% interval +40 to +200)"."""
    found = returns.drivers.contributions
    notes = []
    if found.shares_apply and found.factual > 0:
        notes.append(percent(gain.estimate / found.factual, signed=True))
    if bounds := interval(gain.lower, gain.upper, lambda end: number(end, signed=True)):
        notes.append(f"{returns.level:.0%} interval {bounds}")
    change = f"{number(gain.estimate, signed=True)} {returns.each}"
    aside = f" ({'; '.join(notes)})" if notes else ""
    return f"changes {returns.drivers.settings.target} by {change}{aside}"


def plan_checks(
    returns: ReturnsResult,
    limits: Mapping[str, Limit],
    planned: Mapping[str, float],
    gains: Floats,
    marginal_rois: Mapping[str, float],
) -> Iterator[Check]:
    """`gains` holds the estimate and its draws, and `marginal_rois` are those in the plan."""
    yield from _certainty(returns, planned, gains)
    yield _binding(limits, planned)
    today = {name: returns.channels[name].spend for name in planned}
    if forced := [n for n in planned if not limits[n].low <= today[n] <= limits[n].high]:
        seen = f"Today's spend on {listing(forced)} lies outside the bounds, so it has to move."
        yield Check("Today's plan", "review", seen, "The plan can then do worse than today's.")
    if blind := [n for n in planned if returns.channels[n].is_unknown and planned[n] != today[n]]:
        seen = f"Your bounds move the spend on {listing(blind)}, whose effect is unknown."
        yield Check("Unknown effect", "review", seen, "The gain counts that effect as nothing.")
    harmful = (name for name in planned if marginal_rois[name] < 0)
    if wasted := [name for name in harmful if planned[name] > 1.001 * limits[name].low]:
        seen = f"To use up the total, the plan spends on {listing(wasted)} where more does harm."
        yield Check("More than is useful", "review", seen, "A smaller total would do better.")


def pool_checks(pools: Sequence[Sequence[str]]) -> Iterator[Check]:
    if tied := [listing(pool, most=20) for pool in pools if pool[1:]]:
        seen = f"The data cannot tell these apart, so they move as one: {'; '.join(tied)}."
        yield Check("Moved together", "review", seen, "Vary them apart to learn which pays more.")


def _certainty(
    returns: ReturnsResult, planned: Mapping[str, float], gains: Floats
) -> Iterator[Check]:
    name, extra = "Chance of a gain", sum(planned.values()) - returns.spend
    if len(gains) == 1:
        seen = "This model gives no interval, and its best plan tends to promise too much."
        yield Check(name, "review", seen, "Use the smooth model to see how sure the gain is.")
    elif gains[0] > 0 and extra > -1e-6 * returns.spend:
        chance = float((gains[1:] > 0).mean())
        doubt, is_serious = _doubt(returns, planned)
        most = _LIKELY if doubt else 0.99
        written = f"over {most:.0%}" if chance > most else f"{chance:.0%}"
        seen = f"The chance that the plan beats today's is {written}{doubt}."
        if chance >= _LIKELY and not is_serious:
            yield Check(name, "pass", seen)
        else:
            advice = "Move part of the way, or run a lift test on the drivers that move most."
            yield Check(name, "review", seen, advice)


def _doubt(returns: ReturnsResult, planned: Mapping[str, float]) -> tuple[str, bool]:
    """What the chance takes for granted, as a clause, and whether much of the plan rests on it."""
    if worst_verdict(returns.drivers.checks) == "fail":
        return " if the model is right, but the model fails a check", True
    moves = {name: abs(spend - returns.channels[name].spend) for name, spend in planned.items()}
    updates = returns.drivers.roi_updates
    unshown = [n for n in updates if updates[n].hardly_moved and moves[n] > 1e-6 * returns.spend]
    if not unshown:
        return "", False
    share = sum(moves[name] for name in unshown) / sum(moves.values())
    clause = (
        f" if the priors are right: {share:.0%} of its moves are in {listing(unshown, most=20)}, "
        "whose ROI the data hardly showed"
    )
    return clause, share > _MUCH_OF_A_PLAN


def _binding(limits: Mapping[str, Limit], planned: Mapping[str, float]) -> Check:
    by_reason = defaultdict(list)
    for name, spend in planned.items():
        if reason := limits[name].binding(spend):
            by_reason[reason].append(f"{name} at {number(spend)}")
    seen = " ".join(f"{reason}: {listing(names, most=20)}." for reason, names in by_reason.items())
    return Check("Limits that bind", "pass", seen or "None: every driver is inside its bounds.")
