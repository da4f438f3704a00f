"""Bringing into an open project what another server saved to its folder meanwhile."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from apportion.projects.contents import Contents
from apportion.projects.manifest import Manifest, restore

_ABSENT: Any = object()


def work_in(manifest: Manifest) -> dict[str, Any]:
    """What a user gave or chose. Results can be computed again, and never stand in the way."""
    return {part: getattr(manifest, part) for part in ("name", "datasets", "choices", "weights")}


def clash(base: Any, mine: Any, theirs: Any) -> bool:
    """Whether both sides changed one thing, in different ways."""
    if base in (mine, theirs) or mine == theirs:
        return False
    base = {} if base is _ABSENT else base
    if not all(isinstance(side, dict) for side in (base, mine, theirs)):
        return True
    return any(
        clash(*(side.get(key, _ABSENT) for side in (base, mine, theirs))) for key in mine | theirs
    )


def take_changes(
    project: Contents, base: Manifest, theirs: Manifest, table: Callable[[str], pd.DataFrame]
) -> None:
    """Make in `project` the changes that led from `base` to `theirs`."""
    other = restore(theirs, table)
    if theirs.name != base.name:
        project.name = theirs.name
    _take(project.datasets, base.datasets, theirs.datasets, other.datasets)
    _take(project.choices, base.choices, theirs.choices, other.choices)
    _take(project.about, base.about, theirs.about, other.about)
    _take(project.weights, base.weights, theirs.weights, other.weights)
    _take(project.records, base.results, theirs.results, other.records)


def _take(
    live: dict[str, Any], base: dict[str, Any], theirs: dict[str, Any], values: dict[str, Any]
) -> None:
    """In place, because the widgets of an open page write into these very dictionaries."""
    for key in base.keys() - theirs.keys():
        live.pop(key, None)
    for key, saved in theirs.items():
        before = base.get(key, _ABSENT)
        if saved == before:
            continue
        if isinstance(saved, dict) and isinstance(live.get(key), dict):
            _take(live[key], before if isinstance(before, dict) else {}, saved, values[key])
        else:
            live[key] = values[key]
