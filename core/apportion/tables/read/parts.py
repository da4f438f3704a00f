"""Choosing one part of a file that has several: a sheet, a stacked table, or a file in a zip."""

from collections.abc import Callable, Mapping, Sequence

from apportion.errors import InputError
from apportion.tables.columns import matching, plain, quoted
from apportion.tables.options import ReadOptions
from apportion.tables.read.cells import Grid

_WITHIN = " / "
"""Between a part and a part of that, as in "report.xlsx / Sales"."""
_COVER_CELLS = 100


def read_part(
    kind: str,
    names: Sequence[str],
    default: Callable[[], str],
    read: Callable[[str, ReadOptions], Grid],
    options: ReadOptions,
) -> Grid:
    """The part that the options choose, or else the default, with the names of all."""
    name, inner = _chosen(kind, names, options.sheet) if options.sheet else (default(), "")
    grid = read(name, options.model_copy(update={"sheet": inner or None}))
    if others := [other for other in names if other != name]:
        grid.notes.insert(0, f"Read the {kind} “{name}”, and not {quoted(others)}.")
    within = [name + _WITHIN + part for part in grid.sheets] if len(grid.sheets) > 1 else []
    grid.sheet = f"{name}{_WITHIN}{grid.sheet}" if within else name
    place = names.index(name)
    grid.sheets = (*names[:place], *(within or [name]), *names[place + 1 :])
    return grid


def first_sizeable(sizes: Mapping[str, tuple[int, int]]) -> str:
    """By rows and columns, the first part that is more than a cover beside the largest."""
    most = max(height * width for height, width in sizes.values())
    return next(
        name
        for name, (height, width) in sizes.items()
        if height * width == most or (width > 1 and height * width >= min(most / 2, _COVER_CELLS))
    )


def _chosen(kind: str, names: Sequence[str], choice: str) -> tuple[str, str]:
    numbered = {str(number): [name] for number, name in enumerate(names, 1)}
    for outer, _, inner in ((choice, "", ""), choice.partition(_WITHIN)):
        holding = [name for name in names if plain(outer) in plain(name) and not outer.isdigit()]
        found = matching(names, outer) or numbered.get(outer) or holding
        if len(found) == 1:
            return found[0], inner
    raise InputError(
        f"There is no one {kind} “{choice}”. The {kind}s are {quoted(names, most=30)}.",
        setting="sheet",
    )
