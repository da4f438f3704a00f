"""Credit that cannot be believed, whichever model gave it, and the likely cause."""

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.data.prepared import ChannelEstimates, PreparedJourneys
from apportion.results import Check
from apportion.wording import number

_CLEAR, _BEYOND_CHANCE = 2, 3.5
"""Standard errors: of one channel's credit, and of a sign that is looked for in every log."""
_HIGHEST_BASE = 1.5
"""Times the conversions. A base is an extrapolation, so it may be somewhat above them."""
_CROWD = 30
"""Where so many journeys have one length, some would have a touch fewer."""


def implausible_credit(
    title: str, credit: ChannelEstimates, prepared: PreparedJourneys, base: float = 0.0
) -> Check | None:
    """A failed check where most channels are harmful, or more is at stake than exists.

    Where journeys were cut short, one harmful channel is enough: that is how it shows.
    """
    (estimate, error), conversions = credit, prepared.conversions
    harmful, most = int((estimate < 0).sum()), len(estimate) / 2
    clearly = (estimate < -_CLEAR * error).sum()
    is_net_harm = estimate.sum() < -_CLEAR * np.linalg.norm(error)
    at_stake = max(estimate.max(), -estimate[estimate < 0].sum())
    if not np.isfinite(estimate).all():
        seen = "gives no finite number"
    elif clearly > most or (harmful > most and is_net_harm) or (clearly and cut_short(prepared)):
        seen = f"calls {harmful} of the {len(estimate)} channels harmful"
    elif at_stake > conversions:
        seen = f"puts {number(at_stake)} conversions at stake, where {number(conversions)} exist"
    elif base > _HIGHEST_BASE * conversions:
        seen = f"expects {number(base)} conversions with no touch, and {number(conversions)} exist"
    else:
        return None
    cause, advice = _likely_cause(prepared)
    return Check(
        "Believable credit", "fail", f"{title} {seen}, so it cannot be believed. {cause}", advice
    )


def filtered_by_length(prepared: PreparedJourneys) -> Check | None:
    """A sign that short journeys were left out: lengths start abruptly, and above one."""
    paths = prepared.paths
    for who, people in (
        ("journey", paths.weights),
        ("journey without a conversion", paths.nulls),
        ("converting journey", paths.conversions),
    ):
        shortest = paths.lengths[people > 0].min(initial=paths.lengths.max())
        at_the_edge = people[paths.lengths == shortest].sum()
        # Where all have one length, it was set by a schedule and not by a filter.
        if shortest > 1 and _CROWD <= at_the_edge < people.sum():
            return Check(
                "Short journeys",
                "review",
                f"No {who} has fewer than {shortest} touches, so the data were probably filtered "
                "by journey length. That leaves out users by what they did, and biases credit.",
                "Export every journey, however short.",
            )
    return None


def cut_short(prepared: PreparedJourneys) -> Check | None:
    """A sign that touches stopped because users converted, where the model cannot allow for it."""
    if prepared.model.kind == "hazard":
        return None
    paths, details = prepared.paths, prepared.details
    outcomes = paths.conversions, paths.nulls
    if _is_lower_for_converters(np.log(paths.lengths), *outcomes):
        converters, others = (np.average(paths.lengths, weights=each) for each in outcomes)
        seen = f"have fewer touches than the rest ({converters:.1f} against {others:.1f})"
    elif details is not None and _is_lower_for_converters(
        details["last_touch"].to_numpy(), *_of_first_journeys(prepared.journeys)
    ):
        seen = "have their last touch at earlier dates than the rest"
    else:
        return None
    return Check(
        "Journeys cut short",
        "review",
        f"On average, converters {seen}, as when touches stop at the conversion. A model of whole "
        "journeys reads the missing touches as harm, so it understates the channels.",
        "Use a touch log in which each conversion has a row and a time of its own.",
    )


def _of_first_journeys(journeys: Journeys) -> tuple[Floats, Floats]:
    """Their conversions and nulls. A user's later journeys end later whatever happens."""
    assert journeys.user is not None
    is_first = np.diff(journeys.user, prepend=-1) != 0
    return journeys.conversions * is_first, journeys.nulls * is_first


def _is_lower_for_converters(values: Floats, conversions: Floats, nulls: Floats) -> bool:
    if not (conversions.any() and nulls.any()):
        return False
    gap = np.average(values, weights=nulls) - np.average(values, weights=conversions)
    spread = np.sqrt(np.cov(values, aweights=conversions + nulls, ddof=0))
    by_chance = _BEYOND_CHANCE * np.sqrt(1 / conversions.sum() + 1 / nulls.sum())
    # In a long log, a gap below a twentieth of the spread is clear and yet of no account.
    return bool(gap > spread * max(by_chance, 0.05) + 1e-9)


def _likely_cause(prepared: PreparedJourneys) -> tuple[str, str]:
    check = filtered_by_length(prepared) or cut_short(prepared)
    if check:
        return check.seen, check.next_step
    return (
        "Converters and the rest were probably chosen or recorded in different ways, or touches "
        "are aimed at those who are least likely to convert.",
        "Export both by one rule and over the same dates, and add the traits that touches are "
        "aimed by.",
    )
