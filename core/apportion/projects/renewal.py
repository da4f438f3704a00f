"""What becomes of a project's choices when a newer file lacks or respells some of the columns."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from apportion import analyses
from apportion.column_fields import ColumnField, Rename, column_fields, columns_named
from apportion.projects.aside import Aside, Choices
from apportion.projects.datasets import DataFile, Dataset
from apportion.projects.scenarios import GROUP as SCENARIOS
from apportion.projects.scenarios import StoredScenarios
from apportion.tables.columns import plain, quoted
from apportion.wording import listing

# Where a setting's name is not what its page calls it.
_WORDS = {"locked": "locks", "edited": "scenarios", "signs": "known effects"}


def renewed(old: Dataset, files: Sequence[DataFile], chosen: Collection[str]) -> Dataset | None:
    """The old steps on newer files, if those have at least half of the chosen columns."""
    named = set(map(plain, chosen)) & {name for file in old.files for name in file.columns}
    left = named & {name for file in files for name in file.columns}
    whole = old.renewed(files, chosen)
    if whole or 2 * len(left) < len(named):
        return whole
    return old.renewed(files, left)


def carry_over(choices: Choices, key: str, old: Dataset, new: Dataset) -> str:
    """Fit the choices about some data to their newer copy. Returns what went, in a sentence."""
    spelling = {plain(name): name for name in new.table.columns}
    absent = [name for name in old.table.columns if name not in new.table.columns]
    if new.problem or not absent:
        return ""
    types: dict[str, Any] = {each.key: each.settings for each in analyses.resting_on(key)}
    types = {
        name: hint
        for name, hint in (types | {SCENARIOS: StoredScenarios}).items()
        if name in choices
    }
    respelt = {name: spelling[plain(name)] for name in absent if plain(name) in spelling}
    _respell(choices, types, lambda name: respelt.get(name, name))
    if not (gone := [name for name in absent if name not in respelt]):
        return ""
    users = []
    for name, hint in types.items():
        for field in _fields_naming(gone, hint, choices[name]):
            users.append(_WORDS.get(field.place[0], field.place[0].replace("_", " ")))
            if name not in (key, SCENARIOS):  # Its page may not be opened again.
                Aside(choices, name).keep_to_columns(field, new.table.columns, restore=False)
    lacks = f"The new table lacks {quoted(gone)}"
    if not users:
        return f"{lacks}, which no choice used."
    return (
        f"{lacks}, now left out of these choices: {listing(dict.fromkeys(users), most=20)}. "
        "All your other choices are kept."
    )


def _fields_naming(
    columns: Collection[str], hint: Any, group: dict[str, Any]
) -> Iterator[ColumnField]:
    for field in column_fields(hint):
        held = field.parent_in(group).get(field.place[-1])
        if set(columns).intersection(columns_named(field.hint, held)):
            yield field


def _respell(choices: Choices, types: dict[str, Any], rename: Rename) -> None:
    for name in list(choices):
        if name in types:
            Aside(choices, name).respell(types[name], rename)
        elif name.removesuffix(":aside") not in types:
            choices[name] = {key: _texts_renamed(v, rename) for key, v in choices[name].items()}


def _texts_renamed(value: Any, rename: Rename) -> Any:
    """A page's own choices, such as the driver on show, have no type to say what is a column."""
    if isinstance(value, dict):
        return {rename(key): _texts_renamed(part, rename) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_texts_renamed(part, rename) for part in value]
    return rename(value) if isinstance(value, str) else value
