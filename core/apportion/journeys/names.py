"""From the labels in a file to channels: spellings that are one name, and the user's groups."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.journeys.settings import MOST_CHANNELS, JourneySettings
from apportion.wording import listing


def plain(name: str) -> str:
    return " ".join(normalize("NFC", name).split()).casefold()


class Naming(NamedTuple):
    channels: tuple[str, ...]
    codes: Ints
    """For each label, its place in `channels`; -1 if it is blank."""


def name_channels(
    labels: Sequence[str], counts: Iterable[float], settings: JourneySettings
) -> Naming:
    """Labels that differ only in case or spaces take their commonest spelling."""
    same, labels = _sameness(settings), [normalize("NFC", label) for label in labels]
    seen: dict[str, float] = {}
    for label, count in zip(labels, counts, strict=True):
        seen[label.strip()] = seen.get(label.strip(), 0) + count
    seen.pop("", None)
    spelling: dict[str, str] = {}
    for label in sorted(seen, key=lambda label: (-seen[label], label)):
        spelling.setdefault(same(label), label)
    sources = tuple(sorted(spelling.values(), key=_alphabetical))
    for source, group in settings.groups.items():
        if same(source) not in spelling:
            raise InputError(f"There is no channel “{source}” to merge. {known(sources)}")
        if not group.strip():
            raise InputError(f"Name the group that “{source}” is merged into.")
    groups = {same(source): group.strip() for source, group in settings.groups.items()}
    titles = spelling | {same(group): group for group in sorted(groups.values())}
    final = {key: titles[same(groups.get(key, key))] for key in spelling}
    channels = tuple(sorted(set(final.values()), key=_alphabetical))
    if len(channels) > MOST_CHANNELS:
        raise InputError(
            f"There are {len(channels):,} channels, and the most is {MOST_CHANNELS:,}. "
            "Check that the right column was chosen, or merge channels into groups."
        )
    places = {name: place for place, name in enumerate(channels)}
    codes = [places[final[same(label)]] if label.strip() else -1 for label in labels]
    return Naming(channels, np.array(codes, np.int64))


def known(channels: Iterable[str]) -> str:
    return f"The channels are {listing(channels, most=12)}."


def costs_by_channel(channels: Sequence[str], settings: JourneySettings) -> Floats:
    """NaN where none is given. The costs of merged channels add up to their group's."""
    same = _sameness(settings)
    groups = {same(source): same(group) for source, group in settings.groups.items()}
    places = {same(name): place for place, name in enumerate(channels)}
    costs = np.zeros(len(channels))
    for name, cost in settings.costs.items():
        place = places.get(groups.get(same(name), same(name)))
        if place is None:
            raise InputError(
                f"There is a cost for “{name}”, but no such channel. {known(channels)}"
            )
        costs[place] += cost
    return np.where(costs > 0, costs, np.nan)


def _sameness(settings: JourneySettings) -> Callable[[str], str]:
    return str.strip if settings.keep_case else plain


def _alphabetical(name: str) -> tuple[str, str]:
    return plain(name), name
