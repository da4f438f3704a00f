"""From the labels in a file to channels: spellings that are one name, and the user's groups."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.settings import MOST_CHANNELS, JourneySettings
from apportion.tables.kinds.journey_roles import is_direct
from apportion.wording import listing

_UNSEEN = re.compile("[\0\u200b\ufeff]")
"""Padding that exports and copying leave in a name."""


def plain(name: str) -> str:
    return " ".join(_UNSEEN.sub("", normalize("NFC", name)).split()).casefold()


class Naming(NamedTuple):
    channels: tuple[str, ...]
    codes: Ints
    """For each label, its place in `channels`; -1 if it is blank."""
    touches: Floats
    """Of each channel. The busiest comes first."""


def name_channels(
    labels: Sequence[str], counts: Iterable[float], settings: JourneySettings
) -> Naming:
    """Labels that differ only in case or spaces take their commonest spelling."""
    same, labels = (
        sameness(keep_case=settings.keep_case),
        [normalize("NFC", label) for label in labels],
    )
    seen: dict[str, float] = {}
    for label, count in zip(labels, counts, strict=True):
        seen[label.strip()] = seen.get(label.strip(), 0) + count
    seen.pop("", None)
    spelling: dict[str, str] = {}
    for label in sorted(seen, key=lambda label: (-seen[label], label)):
        spelling.setdefault(same(label), label)
    sources = tuple(sorted(spelling.values(), key=alphabetical))
    for source, group in settings.groups.items():
        if same(source) not in spelling:
            raise InputError(
                f"There is no channel “{source}” to merge. {known(sources)}", setting="groups"
            )
        if not group.strip():
            raise InputError(f"Name the group that “{source}” is merged into.", setting="groups")
    groups = {same(source): group.strip() for source, group in settings.groups.items()}
    titles = spelling | {same(group): group for group in sorted(groups.values())}
    final = {key: titles[same(groups.get(key, key))] for key in spelling}
    touches = dict.fromkeys(sorted(final.values(), key=alphabetical), 0.0)
    for label in sorted(seen, key=seen.__getitem__):
        touches[final[same(label)]] += seen[label]
    channels = tuple(sorted(touches, key=lambda name: -touches[name]))
    if len(channels) > MOST_CHANNELS:
        raise InputError(
            f"There are {len(channels):,} channels, and the most is {MOST_CHANNELS:,}. "
            "Check that the right column was chosen, or merge channels into groups.",
            setting="channel" if settings.is_log else "path",
        )
    places = {name: place for place, name in enumerate(channels)}
    codes = [places[final[same(label)]] if label.strip() else -1 for label in labels]
    return Naming(channels, np.array(codes, np.int64), np.array([touches[c] for c in channels]))


def in_order_of_names(journeys: Journeys) -> Journeys:
    """The same journeys, as they would be prepared if channels were numbered by the alphabet."""
    names = journeys.channels
    order = sorted(range(len(names)), key=lambda code: alphabetical(names[code]))
    renumbered = journeys.renumbered(np.array(order))
    return renumbered.grouped() if journeys.user is None else renumbered


def known(channels: Iterable[str]) -> str:
    return f"The channels are {listing(sorted(channels, key=alphabetical), most=12)}."


def costs_by_channel(channels: Sequence[str], settings: JourneySettings) -> Floats:
    """NaN where none is given. The costs of merged channels add up to their group's."""
    same = sameness(keep_case=settings.keep_case)
    groups = {same(source): same(group) for source, group in settings.groups.items()}
    places = {same(name): place for place, name in enumerate(channels)}
    costs = np.zeros(len(channels))
    for name, cost in settings.costs.items():
        place = places.get(groups.get(same(name), same(name)))
        if place is None:
            raise InputError(
                f"There is a cost for “{name}”, but no such channel. {known(channels)}",
                setting="costs",
            )
        costs[place] += cost
    return np.where(costs > 0, costs, np.nan)


def place_of(name: str, channels: Sequence[str], settings: JourneySettings, setting: str) -> int:
    """The code of a channel that the user named in this setting."""
    same = sameness(keep_case=settings.keep_case)
    places = {same(channel): place for place, channel in enumerate(channels)}
    if same(name) not in places:
        raise InputError(f"There is no channel “{name}”. {known(channels)}", setting=setting)
    return places[same(name)]


def direct_channels(channels: Sequence[str], settings: JourneySettings) -> tuple[str, ...]:
    """What last non-direct passes over. Direct visits stay direct under their group's name."""
    named = None if settings.direct is None else set(map(plain, settings.direct))

    def is_meant(name: str) -> bool:
        return is_direct(name) if named is None else plain(name) in named

    same = sameness(keep_case=settings.keep_case)
    groups = {same(group) for source, group in settings.groups.items() if is_meant(source)}
    return tuple(name for name in channels if is_meant(name) or same(name) in groups)


def sameness(*, keep_case: bool) -> Callable[[str], str]:
    return str.strip if keep_case else plain


def alphabetical(name: str) -> tuple[str, str]:
    return plain(name), name
