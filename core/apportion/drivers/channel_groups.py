"""Drivers nested in named groups, such as Search and Social in Digital."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.results import Check
from apportion.tables.columns import matching, plain, quoted

Nesting: TypeAlias = Mapping[str, Sequence[str]]
"""Each group's name, and the drivers or groups that are directly in it."""


class OutlineRow(NamedTuple):
    """A driver, or a group and all the drivers beneath it."""

    name: str
    depth: int
    drivers: tuple[str, ...]

    @property
    def is_group(self) -> bool:
        return self.drivers != (self.name,)


@dataclass(frozen=True)
class ChannelGroups:
    """The user's nesting, as it applies to some drivers. A group with none of them is dropped.

    >>> groups = ChannelGroups({"Digital": ["Search", "Social"]}, ["TV", "Search", "Social"])
    >>> [(row.name, row.depth) for row in groups.outline([5, 2, 4])]
    [('Digital', 0), ('Social', 1), ('Search', 1), ('TV', 0)]
    """

    nesting: Nesting
    drivers: Sequence[str]

    def outline(self, sizes: Sequence[float] | Floats | None = None) -> list[OutlineRow]:
        """Each group above its members. With a size for each driver, the largest come first."""
        ranks = -np.arange(len(self.drivers)) if sizes is None else np.nan_to_num(sizes)
        of_driver = dict(zip(self.drivers, ranks, strict=True))

        def place(row: OutlineRow) -> float:
            own = [of_driver[name] for name in row.drivers]
            return -float(max(own) if sizes is None else sum(own))

        return self.ordered(place)

    def ordered(self, place: Callable[[OutlineRow], float]) -> list[OutlineRow]:
        """Each group above its members, which are sorted by `place`."""

        def beneath(names: Sequence[str], depth: int) -> Iterator[OutlineRow]:
            rows = (OutlineRow(name, depth, self._drivers_in(name)) for name in names)
            for row in sorted((row for row in rows if row.drivers), key=place):
                yield row
                yield from beneath(self._members(row.name), depth + 1)

        nested = {member for group in self.nesting for member in self._members(group)}
        return list(beneath([n for n in (*self.drivers, *self.nesting) if n not in nested], 0))

    @property
    def subtotals(self) -> list[OutlineRow]:
        return [row for row in self.outline() if row.is_group]

    def summed(self, by_driver: Floats, rows: Sequence[OutlineRow]) -> Floats:
        """From a column a driver to a column a row. Draws are added before any interval is cut."""
        places = {name: j for j, name in enumerate(self.drivers)}
        sums = np.zeros((*by_driver.shape[:-1], len(rows)))
        for j, row in enumerate(rows):
            sums[..., j] = by_driver[..., [places[name] for name in row.drivers]].sum(axis=-1)
        return sums

    @property
    def strangers(self) -> list[str]:
        """The members that are neither one of the drivers nor a group."""
        members = (member for listed in self.nesting.values() for member in listed)
        return [name for name in members if not matching([*self.drivers, *self.nesting], name)]

    def checks(self) -> Iterator[Check]:
        if self.strangers:
            seen = f"No subtotal holds {quoted(self.strangers, 20)}: only fitted drivers count."
            advice = "Check the spelling and the role, or take it out of its group."
            yield Check("Channel groups", "review", seen, advice, setting="channel_groups")

    def _members(self, group: str) -> list[str]:
        known = [*self.drivers, *self.nesting]
        return [
            found for name in self.nesting.get(group, ()) for found in matching(known, name)[:1]
        ]

    def _drivers_in(self, name: str) -> tuple[str, ...]:
        if name not in self.nesting:
            return (name,)
        return tuple(d for member in self._members(name) for d in self._drivers_in(member))


def check_nesting(nesting: Nesting, columns: Sequence[str]) -> None:
    """Refuse what would count a driver twice, or make a name stand for two things."""

    def refuse(message: str) -> InputError:
        return InputError(message, setting="channel_groups")

    names = Counter(map(plain, (*nesting, *columns)))
    for group in nesting:
        if not plain(group):
            raise refuse("A channel group needs a name.")
        if names[plain(group)] > 1:
            raise refuse(f"“{group}” already names a column or a group. Choose another name.")
    parents: dict[str, str] = {}
    for group, members in nesting.items():
        for member in members:
            if plain(member) in parents:
                raise refuse(
                    f"“{member}” is in “{parents[plain(member)]}” and again in “{group}”, so it "
                    "would be counted twice. To nest groups, list one group in the other."
                )
            parents[plain(member)] = group
    for group in nesting:
        above = group
        for _ in nesting:
            if (above := parents.get(plain(above), "")) == group:
                raise refuse(f"The channel group “{group}” lies within itself.")
