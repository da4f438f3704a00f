"""Choices that do not apply for now. They wait beside the others, where no analysis sees them."""

import json
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

Choices: TypeAlias = dict[str, dict[str, Any]]
Place: TypeAlias = tuple[str, ...]
"""Where a choice is within its group, such as ("states", "Price", "count")."""

UNFIT: Any = object()
"""What is left of a choice that does not apply at all."""
_MOST_WAITING = 10  # For one control. Without a limit, the project would grow with every click.


def parent_of(values: dict[str, Any], place: Place) -> dict[str, Any]:
    """The mapping that holds the choice at this place."""
    for step in place[:-1]:
        if values.get(step) is None:
            values[step] = {}
        values = values[step]
    return values


class Aside:
    """The waiting choices of the group called `name`."""

    def __init__(self, choices: Choices, name: str) -> None:
        self._choices, self._name = choices, f"{name}:aside"
        self._values = choices.setdefault(name, {})

    def settle(self, place: Place, fit: Callable[[Any], Any], default: Any) -> Any:
        """Put in place as much as applies of the latest choice that does, or else the default."""
        wanted = self._wanted(place)
        fitted = ((choice, fit(choice)) for choice in wanted)
        choice, value = next((pair for pair in fitted if pair[1] is not UNFIT), (UNFIT, default))
        parent_of(self._values, place)[place[-1]] = value
        if not wanted or (choice is wanted[0] and value == choice):
            self._note(place, waiting=wanted[1:])
        else:
            self._note(place, waiting=wanted, stand_in=[value])
        return value

    def choose(self, place: Place, value: Any) -> None:
        """The user's own choice, even if it equals what stood in."""
        parent_of(self._values, place)[place[-1]] = value
        self._note(place, waiting=self._entry(place).get("waiting"))

    def withdraw(self, place: Place) -> None:
        """Take a choice out of force until it is next settled."""
        self._note(place, waiting=self._wanted(place))
        parent_of(self._values, place).pop(place[-1], None)

    def narrow(self, place: Place, applies: Callable[[Any, Any], bool], empty: Any) -> Any:
        """Keep in force the entries of a mapping, or the items of a list, that apply.

        `applies` is given each key and value; an item of a list is given as both.
        """
        parent, waiting = parent_of(self._values, place), self._entry(place).get("entries", [])
        held = parent.get(place[-1]) or empty
        is_mapping = isinstance(empty, dict)
        pairs = list(held.items()) if is_mapping else [(item, item) for item in held]
        pairs += [(key, value) for key, value in waiting if key not in held]
        kept = [pair for pair in pairs if applies(*pair)]
        self._note(place, entries=[list(pair) for pair in pairs if not applies(*pair)])
        narrowed = dict(kept) if is_mapping else [item for item, _ in kept]
        parent[place[-1]] = held if narrowed == held else narrowed
        return parent[place[-1]]

    def keep_only(self, place: Place, names: Collection[Any], empty: Any) -> Any:
        return self.narrow(place, lambda name, _: name in names, empty)

    def waiting_entries(self, place: Place) -> dict[str, Any]:
        return dict(self._entry(place).get("entries", []))

    def _wanted(self, place: Place) -> list[Any]:
        """The user's choices at this place, the latest first."""
        parent, entry = parent_of(self._values, place), self._entry(place)
        waiting: list[Any] = entry.get("waiting", [])
        if place[-1] not in parent or parent[place[-1]] in entry.get("stand_in", ()):
            return waiting
        held = parent[place[-1]]
        return [held, *(choice for choice in waiting if choice != held)][:_MOST_WAITING]

    def _entry(self, place: Place) -> dict[str, Any]:
        entry: dict[str, Any] = self._choices.get(self._name, {}).get(json.dumps(place), {})
        return entry

    def _note(self, place: Place, **parts: Any) -> None:
        if entry := {name: part for name, part in parts.items() if part}:
            self._choices.setdefault(self._name, {})[json.dumps(place)] = entry
        else:
            self._choices.get(self._name, {}).pop(json.dumps(place), None)
