"""From the labels in a file to channels: spellings that are one name, and the user's groups."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.journeys.settings import MOST_CHANNELS, JourneySettings
from apportion.wording import listing


def plain(name: str) -> str:
    return " ".join(name.split()).casefold()


class Naming(NamedTuple):
    channels: tuple[str, ...]
    codes: Ints
    """For each label, its place in `channels`; -1 if it is blank."""
    sources: tuple[str, ...]
    """The channels before they were grouped."""


def name_channels(
    labels: Sequence[str], counts: Iterable[float], settings: JourneySettings
) -> Naming:
    """Labels that differ only in case or spaces take their commonest spelling."""
    seen: dict[str, float] = {}
    for label, count in zip(labels, counts, strict=True):
        seen[label.strip()] = seen.get(label.strip(), 0) + count
    seen.pop("", None)
    spelling: dict[str, str] = {}
    for label in sorted(seen, key=lambda label: (-seen[label], label)):
        spelling.setdefault(plain(label), label)
    sources = tuple(sorted(spelling.values(), key=plain))
    for source, group in settings.groups.items():
        if plain(source) not in spelling:
            raise InputError(f"There is no channel “{source}” to merge. {known(sources)}")
        if not group.strip():
            raise InputError(f"Name the group that “{source}” is merged into.")
    groups = {plain(source): group.strip() for source, group in settings.groups.items()}
    titles = spelling | {plain(group): group for group in sorted(groups.values())}
    final = {key: titles[plain(groups.get(key, key))] for key in spelling}
    channels = tuple(sorted(set(final.values()), key=plain))
    if len(channels) > MOST_CHANNELS:
        raise InputError(
            f"There are {len(channels):,} channels, and the most is {MOST_CHANNELS:,}. "
            "Check that the right column was chosen, or merge channels into groups."
        )
    places = {name: place for place, name in enumerate(channels)}
    codes = [places[final[plain(label)]] if label.strip() else -1 for label in labels]
    return Naming(channels, np.array(codes, np.int64), sources)


def known(channels: Iterable[str]) -> str:
    return f"The channels are {listing(channels, most=12)}."


def costs_by_channel(channels: Sequence[str], settings: JourneySettings) -> Floats:
    """NaN where none is given. The costs of merged channels add up to their group's."""
    groups = {plain(source): plain(group) for source, group in settings.groups.items()}
    places = {plain(name): place for place, name in enumerate(channels)}
    costs = np.zeros(len(channels))
    for name, cost in settings.costs.items():
        place = places.get(groups.get(plain(name), plain(name)))
        if place is None:
            raise InputError(
                f"There is a cost for “{name}”, but no such channel. {known(channels)}"
            )
        costs[place] += cost
    return np.where(costs > 0, costs, np.nan)
