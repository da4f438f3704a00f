"""What becomes of a project's choices when a newer file lacks some of the columns."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from apportion import analyses
from apportion.projects.aside import Aside, Choices
from apportion.projects.datasets import DataFile, Dataset, texts_in
from apportion.projects.scenarios import GROUP as SCENARIOS
from apportion.tables.columns import plain, quoted
from apportion.wording import listing

# Where a setting's name is not what its page calls it.
_WORDS = {"locked": "locks", "edited": "scenarios", "signs": "known effects"}


def renewed(old: Dataset, files: Sequence[DataFile], chosen: Mapping[str, Any]) -> Dataset | None:
    """The old steps on newer files, if those have at least half of the chosen columns."""
    named = set(map(plain, texts_in(chosen))) & {name for f in old.files for name in f.columns}
    left = named & {name for file in files for name in file.columns}
    whole = old.renewed(files, chosen)
    if whole or 2 * len(left) < len(named):
        return whole
    return old.renewed(files, {"columns": sorted(left)})


def carry_over(choices: Choices, key: str, old: Dataset, new: Dataset) -> str:
    """Fit the choices about some data to their newer copy. Returns what went, in a sentence."""
    spelling = {plain(name): name for name in new.table.columns}
    absent = [name for name in old.table.columns if name not in new.table.columns]
    if new.problem or not absent:
        return ""
    respelt = {name: spelling[plain(name)] for name in absent if plain(name) in spelling}
    choices.update(_renamed(choices, respelt))
    if not (gone := [name for name in absent if name not in respelt]):
        return ""
    groups = (*(each.key for each in analyses.resting_on(key)), SCENARIOS)
    users = dict.fromkeys(
        _WORDS.get(field, field.replace("_", " "))
        for name in groups
        for field, value in choices.get(name, {}).items()
        if _mentions(value, gone)
    )
    for name in choices.keys() & set(analyses.KEYS) - {key}:  # Their pages may not be opened again.
        _set_aside(choices, name, gone)
    lacks = f"The new table lacks {quoted(gone)}"
    if not users:
        return f"{lacks}, which no choice used."
    return (
        f"{lacks}, now left out of these choices: {listing(users, most=20)}. "
        "All your other choices are kept."
    )


def _set_aside(choices: Choices, name: str, gone: Collection[str]) -> None:
    for field, value in list(choices[name].items()):
        if isinstance(value, dict | list) and _mentions(value, gone):
            Aside(choices, name).narrow(
                (field,), lambda *entry: not _mentions(entry, gone), type(value)()
            )


def _mentions(value: object, names: Collection[str]) -> bool:
    return any(text in names for text in _keys_and_texts(value))


def _keys_and_texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _keys_and_texts(part)


def _renamed(value: Any, names: Mapping[str, str], depth: int = 0) -> Any:
    """The keys of the first two levels name groups and settings, and never a column."""
    if isinstance(value, dict):
        return {
            key if depth < 2 else names.get(key, key): _renamed(part, names, depth + 1)
            for key, part in value.items()
        }
    if isinstance(value, list | tuple):
        return [_renamed(part, names, depth + 1) for part in value]
    return names.get(value, value) if isinstance(value, str) else value
