"""What to say about a plan: how sure its gain is, and what holds it back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from apportion.arrays import Floats
from apportion.drivers.budget.given_limits import limits_elsewhere
from apportion.drivers.budget.planner import Planner
from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.budget.spending import Spending
from apportion.results import Check, worst_verdict
from apportion.wording import listing, money, outcome

INDUCED_SPEND = "Induced spend"
_LIKELY = 0.9  # A judgement: with a lower chance of a gain, a plan is worth testing first.
_MUCH_OF_A_PLAN = 0.2  # A judgement too.


def plan_checks(
    spending: Spending, planner: Planner, marginal_rois: Mapping[str, Floats]
) -> Iterator[Check]:
    """`marginal_rois` are those in the plan."""
    reference, limits, planned = spending.reference, planner.limits.named, spending.amounts
    yield Check("Reference", "pass", reference.meaning)
    yield from _certainty(spending)
    if spending.optimism.any():
        seen = (
            "A search favours the network's lucky steps, so the smooth model judges the gain. "
            f"The network's own figure is {outcome(spending.modelled_gain[0], signed=True)}."
        )
        yield Check("Optimism", "pass", seen)
    yield _binding(spending, planner)
    if forced := [name for name, limit in limits.items() if not limit.allows(reference.spend)]:
        seen = f"The reference is outside the bounds for {listing(forced)}, so money has to move."
        yield Check(
            "Forced moves", "review", seen, "The plan can then do worse than the reference."
        )
    unknown = (name for name in planned if reference.returns.channels[name].is_unknown)
    if blind := [name for name in unknown if name in forced]:
        seen = f"Your bounds move the spend on {listing(blind)}, whose effect is unknown."
        yield Check("Unknown effect", "review", seen, "The gain counts that effect as nothing.")
    harmful = (name for name in planned if marginal_rois.get(name, [0])[0] < 0)
    if wasted := [name for name in harmful if planned[name] > 1.001 * limits[name].low]:
        seen = f"To use up the total, the plan spends on {listing(wasted)} where more does harm."
        yield Check("More than is useful", "review", seen, "A smaller total would do better.")
    links = reference.records.settings.feeds
    if fed := [name for name in planned if any(name == target for _, target in links)]:
        seen = (
            f"Other channels feed {listing(fed)}. The amount planned for it includes what they "
            "induce, so the total pays for that."
        )
        yield Check(INDUCED_SPEND, "pass", seen, "Manage its bids or caps to the planned amount.")
    if tied := [listing(pool, most=20) for pool in planner.pools]:
        seen = f"The data cannot tell these apart, so they move as one: {'; '.join(tied)}."
        yield Check("Moved together", "review", seen, "Vary them apart to learn which pays more.")


def unused_limits(reference: Reference, settings: BudgetSettings) -> Iterator[Check]:
    if names := dict.fromkeys(limit.on for limit in limits_elsewhere(reference, settings)):
        seen = f"This plan leaves out {listing(names, most=20)}, so no limit there applies."
        yield Check("Limits elsewhere", "pass", seen)


def _certainty(spending: Spending) -> Iterator[Check]:
    name, gains = "Chance of a gain", spending.gain
    if gains[0] > 0 and spending.extra >= 0:
        chance = float((gains[1:] > 0).mean())
        doubt, is_serious = _doubt(spending)
        most = _LIKELY if doubt else 0.99
        written = f"over {most:.0%}" if chance > most else f"{chance:.0%}"
        title = spending.reference.title
        seen = f"The chance that the plan does better than {title} is {written}{doubt}."
        if chance >= _LIKELY and not is_serious:
            yield Check(name, "pass", seen)
        else:
            advice = "Ask for a cautious plan, or run a lift test on the drivers that move most."
            yield Check(name, "review", seen, advice)


def _doubt(spending: Spending) -> tuple[str, bool]:
    """What the chance takes for granted, as a clause, and whether much of the plan rests on it."""
    reference, drivers = spending.reference, spending.reference.returns.drivers
    if worst_verdict(drivers.checks) == "fail":
        return " if the model is right, but the model fails a check", True
    moves = reference.by_channel(abs(spending.spend - reference.spend))
    updates = drivers.roi_updates
    unshown = [
        n for n in updates if updates[n].hardly_moved and moves.get(n, 0) > 1e-6 * reference.total
    ]
    if not unshown:
        return "", False
    share = sum(moves[name] for name in unshown) / sum(moves.values())
    clause = (
        f" if the priors are right: {share:.0%} of its moves are in {listing(unshown, most=20)}, "
        "whose ROI the data hardly showed"
    )
    return clause, share > _MUCH_OF_A_PLAN


def _binding(spending: Spending, planner: Planner) -> Check:
    by_reason = defaultdict(list)
    for name, limit in planner.limits.named.items():
        if reason := limit.binding(amount := limit.amount(spending.spend)):
            by_reason[reason].append(f"{name} at {money(amount)}")
    seen = " ".join(f"{reason}: {listing(names, most=10)}." for reason, names in by_reason.items())
    return Check("Limits that bind", "pass", seen or "None: every driver is inside its bounds.")
