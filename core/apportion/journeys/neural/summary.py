"""The comparison in words: its sentence and its checks."""

import numpy as np

from apportion.journeys.neural.comparison import CLEAR
from apportion.journeys.neural.result import TITLES, SequenceResult
from apportion.journeys.neural.splits import FEWEST_OUTCOMES
from apportion.journeys.plausibility import cut_short
from apportion.journeys.result import apart
from apportion.results import Check
from apportion.wording import count, interval, listing, number, percent

_FEW_CONVERSIONS = 2000
_FAR_APART = 0.15
"""Of the credit, moved from one channel to another."""


def summary(result: SequenceResult) -> str:
    title, auc = TITLES[result.best], result.rankings[result.best].auc
    if not result.has_signal:
        but = ", all of it from users' traits" if _beats_chance(result) else ""
        return (
            "There is no signal in the touches: they do not help to tell held-out users who "
            f"convert from those who do not (AUC {auc:.3f}{but}; a coin's toss is 0.5). "
            "The networks' credit is noise, and no guide to a budget."
        )
    if doubt := result.entrants[result.best].doubt:
        return f"No network's credit is a guide to a budget. {doubt.seen}"
    plain, credit = result.rankings["incremental"].auc, result.credits[result.best]
    scores = f"{auc:.3f}"
    if result.entrants[result.best].over_plain.is_clear:
        verdict = f"{title} predicts held-out users better than the plain Incremental model"
    elif len(result.entrants) > 1 and not _winners(result):
        verdict = "No network does clearly better than the plain Incremental model"
        scores = f"at most {max(result.rankings[kind].auc for kind in result.entrants):.3f},"
    else:
        verdict = f"{title} does no better than the plain Incremental model"
    channel = result.held_out.channels[credit.argmax()]
    *_, lower, upper = result.row(channel, result.best)
    return (
        f"{verdict} (AUC {scores} against {plain:.3f}). By {title}’s removal credit, "
        f"{channel} adds the most: {number(credit.max())} of "
        f"the {result.source.prepared.conversions:,.0f} conversions would be lost without it "
        f"({result.settings.level:.0%} interval: {interval(lower, upper)})."
    )


def checks(result: SequenceResult) -> list[Check]:
    prepared = result.source.prepared
    doubts = [each.doubt for each in result.entrants.values() if each.doubt]
    found = [prepared.model.check, *(doubts or filter(None, [cut_short(prepared)]))]
    found += [_signal(result), _against_plain(result), _calibration(result), *_data(result)]
    found += result.entrants[result.best].tests
    if result.has_usable_credit:
        found.append(_agreement(result))
    limit = result.settings.most_rounds
    learning = [
        TITLES[k] for k, each in result.entrants.items() if each.trained.curve.kept == limit
    ]
    if learning:
        seen = f"{listing(learning)} reached the limit of {count(limit, 'round')} still learning."
        found.append(Check("Training", "review", seen, "Allow more rounds.", "most_rounds"))
    if any(each.credit.is_sampled for each in result.entrants.values()):
        seen = (
            "Removal credit was measured on a large random sample of journeys, and scaled up. "
            "The list of every journey's credit adds up to nearly the same."
        )
        found.append(Check("Sampling", "pass", seen))
    return found


def _beats_chance(result: SequenceResult) -> bool:
    ranking = result.rankings[result.best]
    return ranking.auc - 0.5 > max(CLEAR * ranking.auc_error, 1e-9)


def _winners(result: SequenceResult) -> list[str]:
    return [TITLES[kind] for kind, each in result.entrants.items() if each.over_plain.is_clear]


def _signal(result: SequenceResult) -> Check:
    auc = result.rankings[result.best].auc
    seen = (
        f"On held-out users {TITLES[result.best]} has an AUC of {auc:.3f} with the touches and "
        f"{auc - result.over_traits.size:.3f} without them."
    )
    if result.has_signal:
        return Check("Signal", "pass", seen)
    advice = "Do not act on this credit. If the data are small, more may show an effect."
    return Check("Signal", "fail", f"There is no signal beyond chance. {seen}", advice)


def _against_plain(result: SequenceResult) -> Check:
    name, winners = "Against the plain model", _winners(result)
    rest = [TITLES[kind] for kind in result.entrants if TITLES[kind] not in winners]
    no_better = f"No better than the Incremental model, beyond chance: {listing(rest)}."
    if not winners:
        return Check(name, "review", no_better, "Prefer Incremental credit, which is steadier.")
    better = f"Clearly better than the Incremental model: {listing(winners)}."
    return Check(name, "pass", f"{better} {no_better}" if rest else better)


def _calibration(result: SequenceResult) -> Check:
    chance, held_out = result.entrants[result.best].chance, result.held_out
    expected, seen = float(held_out.weights @ chance), held_out.conversions.sum()
    said = (
        f"Of held-out users, {number(expected)} conversions were expected and {number(seen)} came."
    )
    if abs(expected - seen) > max(3.5 * np.sqrt(expected), 0.05 * seen):
        return Check("Calibration", "review", said, "Look for a few users with many conversions.")
    return Check("Calibration", "pass", said)


def _agreement(result: SequenceResult) -> Check:
    gaps = apart(result.shares()[["incremental", *result.entrants]], result.best)
    seen = (
        f"{TITLES[result.best]} is furthest from {TITLES[str(gaps.idxmax())]}: they put "
        f"{percent(gaps.max())} of the credit on different channels."
    )
    if gaps.max() > _FAR_APART:
        return Check("Agreement", "review", seen, "Trust only what the fitted models agree on.")
    return Check("Agreement", "pass", seen)


def _data(result: SequenceResult) -> list[Check]:
    journeys, found = result.source.journeys, []
    if journeys.ages is None:
        seen = "The data have no times, so the networks use positions: each gap is one step."
        found.append(Check("Times", "review", seen, "A touch log would show real gaps."))
    if journeys.traits is None:
        seen = (
            "The networks have no traits, so a channel that follows keen users gets their credit."
        )
        found.append(Check("Traits", "review", seen, "In a touch log, add users' traits."))
    if (converted := journeys.conversions.sum()) < _FEW_CONVERSIONS:
        seen = f"{converted:,.0f} conversions are few for a network, so its credit is rough."
        found.append(Check("Size of the data", "review", seen, "Add data if you can."))
    longer = journeys.lengths > 1
    # A hazard shows what a lone touch adds, by how it fades.
    fewest = min(journeys.conversions @ longer, journeys.nulls @ longer)
    if fewest < FEWEST_OUTCOMES and not result.is_of_hazard:
        seen = (
            "Nearly every journey has one touch, so the networks cannot see what a touch adds. "
            "Their credit only compares channels, and a negative one may just be below average."
        )
        found.append(Check("Single touches", "fail", seen, "Use Incremental credit, or a test."))
    width = result.entrants[result.best].trained.final.reader.width
    unread = journeys.weights @ np.maximum(journeys.lengths - width, 0)
    if share := float(unread / (journeys.weights @ journeys.lengths)):
        seen = (
            f"The networks read each journey's last {width} touches. The rest, "
            f"{percent(share) if share >= 0.001 else 'under 0.1%'} of all touches, get no credit."
        )
        is_many = share > 0.01
        advice = "Collapse repeated touches, or set a look-back window." if is_many else ""
        found.append(Check("Long journeys", "review" if is_many else "pass", seen, advice))
    return found + [check for check in result.source.checks if check.verdict == "fail"]
