"""Signs that a log says, before a conversion, that one is coming."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.prepared import PreparedJourneys
from apportion.journeys.settings import VISIT_MINUTES
from apportion.results import Check

REPEAT = "(converted before)"
"""A trait that every log with repeat conversions is given."""


def marks_users(prepared: PreparedJourneys) -> bool:
    """Whether "converted" says who converted, on all their rows, and not when they did."""
    journeys, details = prepared.journeys, prepared.details
    assert details is not None
    converted, is_long = journeys.conversions > 0, journeys.lengths > 1
    if is_long[converted].any() or not is_long.any() or details["wait"].max() > 0:
        return False
    number = details["number"].to_numpy()
    return bool(converted[number > 1].all() and (number == 2).sum() >= 5)


def visits_foretell(journeys: Journeys) -> bool:
    """Whether rows are the events of visits, and converting itself makes a visit longer."""
    converted, ages, codes = journeys.conversions > 0, journeys.recency, journeys.codes
    if min(converted.sum(), (~converted).sum()) < 50:
        return False
    visit, ends = VISIT_MINUTES / 1440, journeys.offsets[1:] - 1
    last = ends[converted & (journeys.lengths > 1)]
    if ((codes[last - 1] == codes[last]) & (ages[last - 1] <= visit)).sum() < 0.3 * converted.sum():
        return False
    follows, changes = journeys.position > 0, np.diff(codes, prepend=0) != 0
    is_soon = follows & (-np.diff(ages, prepend=0) <= visit)
    is_later = follows & ~is_soon
    if changes[is_soon].mean() >= (changes[is_later].mean() if is_later.any() else 0.5) / 2:
        return False
    starts = np.flatnonzero(changes | ~is_soon)
    events = ends + 1 - starts[np.searchsorted(starts, ends, "right") - 1]
    usual = events[~converted].mean()
    return bool(events[converted].mean() > max(1.2 * usual, usual + 0.5))


def own_row_evidence(prepared: PreparedJourneys) -> str:
    """How the conversions that have a channel show that they are not touches, if they do."""
    journeys, details = prepared.journeys, prepared.details
    assert details is not None
    converted, rest = details["wait"].to_numpy() == 0, journeys.conversions == 0
    if min(converted.sum(), rest.sum()) < 50:
        return ""
    ends, width, follows_touch = journeys.offsets[1:], len(journeys.channels), journeys.lengths > 1
    last, gap = journeys.codes[ends - 1], journeys.recency[ends - 2]
    on_conversions = np.bincount(last[converted], minlength=width)
    only_there = on_conversions == np.bincount(journeys.codes, minlength=width)
    repeats = follows_touch & (last == journeys.codes[ends - 2])
    longer = rest & follows_touch

    def sets_apart(sign: Flags, least: float, others: Flags, most: float) -> bool:
        is_common = (sign & follows_touch)[converted].mean() >= least
        return bool(is_common and others.sum() >= 50 and sign[others].mean() < most)

    if sets_apart(repeats, 0.95, rest, 0.8):
        return "repeat the channel of the row before them"
    if (~only_there).sum() >= 3:
        if sets_apart(last == on_conversions.argmax(), 0.95, rest, 0.8):
            return "all have one channel"
        if sets_apart(only_there[last], 0.95, rest, 0.8):
            return "have channels that no other row has"
        if sets_apart(repeats | only_there[last], 0.75, longer, 0.3):
            return "mostly repeat the channel of the row before them"
    if longer.any() and sets_apart(gap <= np.quantile(gap[longer], 0.1), 0.9, longer, 0.5):
        return "come moments after the row before them"
    return ""


def without_leaking_traits(journeys: Journeys) -> tuple[Journeys, list[Check]]:
    """Set aside traits that were filled in or changed by converting.

    Only each user's first journey is looked at: later ones may rightly know of a conversion.
    """
    if journeys.traits is None or journeys.user is None:
        return journeys, []
    is_first = np.diff(journeys.user, prepend=-1) != 0
    converted, firsts = journeys.conversions[is_first], journeys.traits[is_first]
    leaking = [n for n in firsts.columns if n != REPEAT and _foretells(firsts[n], converted)]
    checks = [
        Check(
            "Traits",
            "review",
            f"Some values of “{name}” give away who converted, so it seems to be known only "
            "afterwards. It was set aside.",
            "Use its value from before the first touch, if you have it.",
        )
        for name in leaking
    ]
    kept = journeys.traits.drop(columns=leaking)
    return replace(journeys, traits=kept if len(kept.columns) else None), checks


def _foretells(trait: "pd.Series[Any]", converted: Floats) -> bool:
    """Whether a class of values converts all but always, or never while the rest mostly do."""
    if not 0 < converted.sum() < 0.9 * len(converted):
        return False
    level = pd.factorize(trait)[0] + 1
    classes = [level, level > 0, level != np.bincount(level).argmax()]
    if trait.dtype.kind == "f":
        classes.append((trait.rank(pct=True).fillna(-0.01) * 20 + 1).to_numpy(np.int64))
    for members in (np.asarray(each, np.int64) for each in classes):
        users, conversions = np.bincount(members), sums(members, converted)
        surprise = -conversions * np.log(converted.mean())
        if ((conversions >= 0.99 * users) & (surprise > 12 + np.log(len(users)))).any():
            return True
        rest = converted.sum() / np.maximum(len(converted) - users, 1)
        if ((conversions == 0) & (rest > 0.5) & (users * converted.mean() > 20)).any():
            return True
    return False
