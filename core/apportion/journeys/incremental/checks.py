"""Whether Incremental credit can be believed."""

import numpy as np

from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.incremental.credit import IncrementalCredit
from apportion.journeys.incremental.fitting import MOST_STEPS
from apportion.results import Check
from apportion.stats.diagnostics import sampler_check
from apportion.wording import listing, number

_MUCH_OF_THE_CREDIT = 0.5  # A judgement: a doubt of this size is beyond the usual intervals.


def incremental_checks(fit: IncrementalCredit, journeys: Journeys) -> list[Check]:
    auc, error = fit.held_out.auc, fit.held_out.auc_error
    seen = f"On held-out users the AUC is {auc:.3f}, where 0.5 is a coin's toss."
    checks = [Check("Prediction", "pass", seen)]
    if not auc - 2 * error > 0.5:
        seen = "On held-out users the model does no better than chance."
        checks = [Check("Prediction", "review", seen, "There is no signal, or too little data.")]
    elif auc > 0.95:
        seen += " That is so high that something in the data may give the outcome away."
        advice = "Look for rows or traits that are written only because of a conversion."
        checks = [Check("Prediction", "review", seen, advice)]
    checks.append(_sampling(fit, journeys))
    traits = [] if journeys.traits is None else list(journeys.traits.columns)
    if traits:
        checks.append(Check("Keen users", "pass", f"Users are compared within {listing(traits)}."))
    else:
        checks.append(
            Check(
                "Keen users",
                "review",
                "No traits were used, so a channel that follows keen users is credited with them.",
                "In a touch log, add traits that were known before the first touch.",
            )
        )
    if fit.base_after_touches > _MUCH_OF_THE_CREDIT * abs(fit.credit.conversions.estimate.sum()):
        seen = (
            "Conversions fall off after any touch, as touches do. That is read as users leaving, "
            f"so about {number(fit.base_after_touches)} of them go to no channel. If it is the "
            "touches' effect that fades, the credit is too low by up to that many."
        )
        advice = "The log cannot tell which. A holdout test can."
        checks.append(Check("After any touch", "review", seen, advice))
    if (converted := journeys.conversions.sum()) < 500:
        seen = f"{number(converted)} conversions are few, so effects lean toward zero."
        checks.append(Check("Conversions", "review", seen, "Read the intervals, or add data."))
    if np.average(journeys.lengths == 1, weights=journeys.weights) > 0.97:
        seen = "Nearly every journey has one touch, so the data show only how channels differ."
        checks.append(Check("Journeys", "review", seen, "Read the gaps, and not the levels."))
    if steps := _conversion_steps(journeys):
        checks.append(
            Check(
                "Steps of converting",
                "fail",
                f"Nearly every converter, or nobody else, met {listing(steps)}. That looks like "
                "part of converting, such as a checkout, and not like a cause.",
                "Remove those touches from the data: they hide the other channels' effects.",
            )
        )
    return checks


def _sampling(fit: IncrementalCredit, journeys: Journeys) -> Check:
    if not fit.model.has_converged:
        return Check(
            "Sampling",
            "fail",
            f"The fit did not converge in {MOST_STEPS} steps, so the credit and its intervals "
            "may be far off.",
            "Look for a channel or trait whose journeys nearly all convert, or nearly none.",
        )
    advice = "Read the intervals as rough. Merging channels that nearly always come together helps."
    return sampler_check(fit.diagnostics, journeys.channels, advice)


def _conversion_steps(journeys: Journeys) -> list[str]:
    of, channel = journeys.exposures[:2]
    width, outcomes = len(journeys.channels), (journeys.conversions, journeys.nulls)
    converters, others = (sums(channel, each[of], width) for each in outcomes)
    needed = (converters >= 0.99 * outcomes[0].sum()) & (others < 0.6 * outcomes[1].sum())
    enough = (others <= 0.01 * converters) & (outcomes[1].sum() > outcomes[0].sum())
    return [journeys.channels[c] for c in np.flatnonzero((needed | enough) & (converters >= 20))]
