"""Which parts of a setting name columns, as its type says.

These functions also take choices that are unfinished or out of range, as a project stores them.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import UnionType
from typing import (
    Annotated,
    Any,
    NamedTuple,
    TypeAlias,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from pydantic import BaseModel

_NAMES_A_COLUMN = "names a column"

Column: TypeAlias = Annotated[str, _NAMES_A_COLUMN]
"""The name of a column of the user's table, wherever it stands in the type of a setting."""
Place: TypeAlias = tuple[str, ...]
"""Where a choice is within its settings, such as ("network", "required_arcs")."""
Rename: TypeAlias = Callable[[str], str]


def renamed(hint: Any, value: Any, rename: Rename, *, in_keys: bool = True) -> Any:
    """A copy of a value of type `hint`, with each name of a column passed through `rename`."""
    inner = partial(renamed, rename=rename, in_keys=in_keys)
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated and _NAMES_A_COLUMN in parts[1:]:
        return rename(value) if isinstance(value, str) and value else value
    if origin is Annotated:
        return inner(parts[0], value)
    if origin in (Union, UnionType):
        for part in parts:  # Each leaves alone a value that is not of its shape.
            value = inner(part, value)
    elif origin is dict and isinstance(value, Mapping):
        key_hint = parts[0] if in_keys else str
        return {inner(key_hint, key): inner(parts[1], part) for key, part in value.items()}
    elif origin is tuple and isinstance(value, list | tuple):
        each = parts[:1] * len(value) if parts[-1] is ... else parts
        if len(each) == len(value):
            return list(map(inner, each, value))
    elif isinstance(value, Mapping) and (fields := _fields(hint)):
        return {name: inner(fields.get(name), part) for name, part in value.items()}
    return value


def columns_named(hint: Any, value: Any, *, in_keys: bool = True) -> list[str]:
    """The columns that a value of type `hint` names, each once."""
    found: dict[str, str] = {}
    renamed(hint, value, lambda name: found.setdefault(name, name), in_keys=in_keys)
    return list(found)


def columns_read(hint: Any, value: Any) -> list[str]:
    """Those that the work needs. A key only says something of a column that is chosen elsewhere."""
    return columns_named(hint, value, in_keys=False)


class ColumnField(NamedTuple):
    """A setting whose type holds a `Column`."""

    place: Place
    hint: Any

    @property
    def container(self) -> type[dict[Any, Any] | list[Any]] | None:
        """What holds its entries as JSON, unless it is a single choice."""
        bare = get_args(self.hint)[0] if get_origin(self.hint) is Annotated else self.hint
        return dict if get_origin(bare) is dict else list if get_origin(bare) is tuple else None

    def parent_in(self, choices: dict[str, Any]) -> dict[str, Any]:
        for step in self.place[:-1]:
            choices = choices.get(step) or {}
        return choices

    def columns_of_entry(self, key: Any, value: Any) -> set[str]:
        """An item of a list is given as both key and value."""
        return set(columns_named(self.hint, {key: value} if self.container is dict else [value]))


def column_fields(model: Any) -> Iterator[ColumnField]:
    """Those of nested options too."""
    for name, hint in _fields(model).items():
        if _fields(hint):
            yield from (ColumnField((name, *place), inner) for place, inner in column_fields(hint))
        elif _can_name_columns(hint):
            yield ColumnField((name,), hint)


def _can_name_columns(hint: Any) -> bool:
    parts = _fields(hint).values() or get_args(hint)
    return hint is _NAMES_A_COLUMN or any(map(_can_name_columns, parts))


def _fields(hint: Any) -> dict[str, Any]:
    """The type of each field, if this is a Pydantic model or a typed dictionary."""
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        return {name: field.rebuild_annotation() for name, field in hint.model_fields.items()}
    return get_type_hints(hint, include_extras=True) if is_typeddict(hint) else {}
