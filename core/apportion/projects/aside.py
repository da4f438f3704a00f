"""Choices that do not apply for now. They wait beside the others, where no analysis sees them."""

import json
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

from apportion.column_fields import ColumnField, Rename, renamed
from apportion.column_fields import Place as Place

Choices: TypeAlias = dict[str, dict[str, Any]]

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


def _renamed_at(hint: Any, place: Place, value: Any, rename: Rename) -> tuple[Place, Any]:
    """A place and a choice that stands there. Both may name columns."""
    for step in reversed(place):
        value = {step: value}
    value, steps = renamed(hint, value, rename), []
    for _ in place:
        ((step, value),) = value.items()
        steps.append(step)
    return tuple(steps), value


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

    def keep_to_columns(
        self, field: ColumnField, columns: Collection[str], *, restore: bool = True
    ) -> None:
        """Let entries that name other columns wait. With `restore`, the rest return to force."""
        held, is_there = field.parent_in(self._values).get(field.place[-1]), set(columns).issuperset

        def applies(key: Any, value: Any) -> bool:
            return (restore or key in (held or ())) and is_there(field.columns_of_entry(key, value))

        if field.container:
            self.narrow(field.place, applies, field.container())

    def respell(self, hint: Any, rename: Rename) -> None:
        """Rename the columns of a group of type `hint`, in force or waiting."""
        self._values.update(renamed(hint, self._values, rename))
        for name, entry in self._choices.pop(self._name, {}).items():
            place = tuple(json.loads(name))
            parts = {
                part: [
                    _renamed_at(hint, place, choice, rename)[1] for choice in entry.get(part, ())
                ]
                for part in ("waiting", "stand_in")
            }
            pairs = entry.get("entries", ())
            if pairs and isinstance(parent_of(self._values, place).get(place[-1]), dict):
                entries = _renamed_at(hint, place, dict(pairs), rename)[1].items()
                parts["entries"] = list(map(list, entries))
            else:
                items = _renamed_at(hint, place, [item for item, _ in pairs], rename)[1]
                parts["entries"] = [[item, item] for item in items]
            self._note(_renamed_at(hint, place, None, rename)[0], **parts)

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
