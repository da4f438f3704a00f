"""Credit that cannot be believed, whichever model gave it, and the likely cause."""

import numpy as np

from apportion.journeys.data.journeys import Journeys
from apportion.journeys.data.prepared import ChannelEstimates, PreparedJourneys
from apportion.results import Check
from apportion.wording import number

_CLEAR = 2
"""Standard errors."""
_FEWEST_TO_SEE_A_FILTER = 200
"""Among so many journeys, some would have a single touch."""


def implausible_credit(
    title: str, credit: ChannelEstimates, prepared: PreparedJourneys
) -> Check | None:
    """A failed check where most channels are harmful, or more is at stake than exists."""
    (estimate, error), conversions = credit, prepared.conversions
    harmful, most = int((estimate < 0).sum()), len(estimate) / 2
    is_net_harm = estimate.sum() < -_CLEAR * np.linalg.norm(error)
    at_stake = max(estimate.max(), -estimate[estimate < 0].sum())
    if not np.isfinite(estimate).all():
        seen = "gives no finite number"
    elif (estimate < -_CLEAR * error).sum() > most or (harmful > most and is_net_harm):
        seen = f"calls {harmful} of the {len(estimate)} channels harmful"
    elif at_stake > conversions:
        seen = f"puts {number(at_stake)} conversions at stake, where {number(conversions)} exist"
    else:
        return None
    cause, advice = _likely_cause(prepared)
    return Check(
        "Believable credit", "fail", f"{title} {seen}, so it cannot be believed. {cause}", advice
    )


def cut_short(journeys: Journeys) -> Check | None:
    """For a model of whole journeys: a sign that touches stopped because users converted."""
    outcomes, lengths = (journeys.conversions, journeys.nulls), np.log(journeys.lengths)
    gap = np.subtract(*(np.average(lengths, weights=each) for each in outcomes))
    variance = np.cov(lengths, aweights=journeys.weights, ddof=0)
    # Three standard errors, as converters and the rest are alike where no channel works.
    if gap >= -3 * np.sqrt(variance * sum(1 / each.sum() for each in outcomes)) - 1e-9:
        return None
    converters, others = (np.average(journeys.lengths, weights=each) for each in outcomes)
    return Check(
        "Journeys cut short",
        "review",
        f"Converters have fewer touches than the rest ({converters:.1f} against {others:.1f} on "
        "average), as when touches stop at the conversion. A model of whole journeys reads that "
        "as harm, so it understates every channel.",
        "Use a touch log in which each conversion has a row and a time of its own.",
    )


def _likely_cause(prepared: PreparedJourneys) -> tuple[str, str]:
    paths = prepared.paths
    for who, people in (
        ("journey", paths.weights),
        ("journey without a conversion", paths.nulls),
        ("converting journey", paths.conversions),
    ):
        if (
            people.sum() >= _FEWEST_TO_SEE_A_FILTER
            and (shortest := paths.lengths[people > 0].min()) > 1
        ):
            return (
                f"No {who} has fewer than {shortest} touches, so the data were probably filtered "
                "by journey length.",
                "Export every journey, however short.",
            )
    if prepared.model.kind == "whole_journey" and (check := cut_short(paths)):
        return check.seen, check.next_step
    return (
        "Converters and the rest were probably chosen or recorded in different ways, or touches "
        "are aimed at those who are least likely to convert.",
        "Export both by one rule and over the same dates, and add the traits that touches are "
        "aimed by.",
    )
