"""The checks that rest on fits to a part of the records."""

import numpy as np

from apportion.drivers.model_choice import Contest
from apportion.drivers.records import Records
from apportion.drivers.stability import Stability
from apportion.drivers.trials import the_last
from apportion.results import Check, Verdict, worst_verdict
from apportion.wording import count, listing, number, outcome, percent

_CLEARLY_WORSE = 1.25
"""Over two quarters of weeks, chance seldom parts two equally good errors by more."""
_NOTABLE_MOVE, _LARGE_MOVE = 0.15, 0.3  # Chosen: the first would already change a budget.
_UNUSABLE_MOVE = 0.5  # Chosen: estimates that swing by half are no guide, even if by chance.
_LOOK_FOR = "Look for a missing driver or confounder, or a change in how the target behaves."


def held_out_check(records: Records, contest: Contest) -> Check:
    """With dates, it is a backtest."""
    against_average = _against_average(records, contest)
    if contest.naive is None:
        return against_average
    error, naive = contest.error(contest.chosen), contest.error_of(contest.naive.values)
    seen = (
        f"Forecasting {contest.described} from earlier records, the model misses by "
        f"{outcome(error)}; {contest.naive.name} misses by {outcome(naive)}."
    )
    verdict: Verdict = (
        "pass" if error < naive else "review" if error <= _CLEARLY_WORSE * naive else "fail"
    )
    # Where the target is mostly noise, last year's has twice as much, and is too easy a rival.
    if against_average.verdict != "pass":
        seen += f" The plain average misses by {outcome(contest.error(None))}."
    verdict = worst_verdict([Check("Backtest", verdict, seen), against_average])
    return Check("Backtest", verdict, seen, "" if verdict == "pass" else _LOOK_FOR)


def stability_check(found: Stability, records: Records) -> Check:
    assert records.calendar
    unit, moves = records.calendar.unit, found.moves
    *fewer, most = found.dropped[1:]
    dropped = f"the last {', '.join(map(str, fewer))} or {count(most, unit)}"
    what = "ROIs, weighted by spend," if found.is_roi else "contributions"
    largest = moves.sum(axis=1).max()
    seen = (
        f"Dropping {dropped} moves the {what} by up to {percent(largest)}."
        if fewer
        else f"Dropping {the_last(most, unit)} moves the {what} by {percent(largest)}."
    )
    real = moves * found.beyond_chance
    worst = int(real.sum(axis=1).argmax())
    if largest < _NOTABLE_MOVE:
        return Check("Stability", "pass", seen)
    if real[worst].sum() < _NOTABLE_MOVE:
        seen += " Their uncertainty allows much of that."
        verdict: Verdict = "pass" if largest < _UNUSABLE_MOVE else "review"
        return Check("Stability", verdict, seen, "Go by the intervals, and not the estimates.")
    cases = (
        f"{found.drivers[j]} ({number(found.estimates[worst, j])} then, "
        f"{number(found.estimates[0, j])} now)"
        for j in np.argsort(-real[worst])[: np.count_nonzero(real[worst])]
    )
    seen += f" {the_last(found.dropped[worst], unit).capitalize()} changed {listing(cases)}."
    advice = "Look there for a data error, a leap in a driver, or an event that needs a confounder."
    is_large = real[worst].sum() >= _LARGE_MOVE
    return Check("Stability", "fail" if is_large else "review", seen, advice)


def _against_average(records: Records, contest: Contest) -> Check:
    error, plain = contest.error(contest.chosen), contest.error(None)
    seen = (
        f"Fitted without {contest.described}, the model misses them by {outcome(error)}; "
        f"guessing the average misses by {outcome(plain)}."
    )
    # A yes/no outcome is mostly chance even when its probability is known exactly.
    good = 0.995 if records.kinds[records.settings.target] == "yes_no" else 0.9
    if error < good * plain:
        return Check("Held-out fit", "pass", seen)
    by_chance = "Single records, such as customers, can be mostly chance: go by the intervals."
    advice = by_chance if error < plain else _LOOK_FOR
    return Check("Held-out fit", "review" if error < 1.1 * plain else "fail", seen, advice)
