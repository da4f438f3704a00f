"""Credit that cannot be believed, whichever model gave it, and the likely cause."""

import numpy as np

from apportion.journeys.data.prepared import ChannelEstimates, PreparedJourneys
from apportion.journeys.hazard.signs import sign_of_filter, sign_of_stopping
from apportion.results import Check
from apportion.wording import number

_CLEAR = 2
"""Standard errors of one channel's credit."""
_HIGHEST_BASE = 1.5
"""Times the conversions. A base is an extrapolation, so it may be somewhat above them."""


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
    if not (sign := sign_of_filter(prepared.paths)):
        return None
    return Check(
        "Short journeys",
        "review",
        f"{sign}, so the data were probably filtered by journey length. That leaves out users by "
        "what they did, and biases credit.",
        "Export every journey, however short.",
    )


def cut_short(prepared: PreparedJourneys) -> Check | None:
    """A sign that touches stopped because users converted, where the model cannot allow for it."""
    dates = None if prepared.details is None else prepared.details["last_touch"].to_numpy()
    if prepared.model.kind == "hazard" or not (sign := sign_of_stopping(prepared.journeys, dates)):
        return None
    return Check(
        "Journeys cut short",
        "review",
        f"{sign} A model of whole journeys reads the missing touches as harm, so it understates "
        "the channels.",
        "Use a touch log with every journey in it, and let the data choose the model.",
    )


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
