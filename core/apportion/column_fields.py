"""Which parts of a setting name columns, as its type says.

These functions also take choices that are unfinished or out of range, as a project stores them.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeAlias, Union, get_args, get_origin

from pydantic import BaseModel

_NAMES_A_COLUMN = "names a column"

Column: TypeAlias = Annotated[str, _NAMES_A_COLUMN]
"""The name of a column of the user's table, wherever it stands in the type of a setting."""
Place: TypeAlias = tuple[str, ...]
"""Where a choice is within its settings, such as ("network", "required_arcs")."""


def renamed(hint: Any, value: Any, rename: Callable[[str], str]) -> Any:
    """A copy of a value of type `hint`, with each name of a column passed through `rename`."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated and _NAMES_A_COLUMN in parts[1:]:
        return rename(value) if isinstance(value, str) and value else value
    if origin is Annotated:
        return renamed(parts[0], value, rename)
    if origin in (Union, UnionType):
        for part in parts:  # Each leaves alone a value that is not of its shape.
            value = renamed(part, value, rename)
    elif _is_model(hint) and isinstance(value, Mapping):
        hints = _hints(hint)
        return {name: renamed(hints.get(name), part, rename) for name, part in value.items()}
    elif origin is dict and isinstance(value, Mapping):
        return {
            renamed(parts[0], key, rename): renamed(parts[1], part, rename)
            for key, part in value.items()
        }
    elif origin is tuple and isinstance(value, list | tuple):
        each = parts[:1] * len(value) if parts[-1] is ... else parts
        if len(each) == len(value):
            return [renamed(*pair, rename) for pair in zip(each, value, strict=True)]
    return value


def columns_named(hint: Any, value: Any) -> list[str]:
    """The columns that a value of type `hint` names, each once."""
    found: dict[str, str] = {}
    renamed(hint, value, lambda name: found.setdefault(name, name))
    return list(found)


def choices_with_columns(
    model: type[BaseModel], choices: Mapping[str, Any]
) -> Iterator[tuple[Place, Any, Any]]:
    """The place, type and value of each choice that can name columns, in nested options too."""
    for name, hint in _hints(model).items():
        value = choices.get(name)
        if _is_model(hint) and isinstance(value, Mapping):
            for place, inner_hint, inner_value in choices_with_columns(hint, value):
                yield (name, *place), inner_hint, inner_value
        elif name in choices and _can_name_columns(hint):
            yield (name,), hint, value


def _can_name_columns(hint: Any) -> bool:
    parts = _hints(hint).values() if _is_model(hint) else get_args(hint)
    return hint is _NAMES_A_COLUMN or any(map(_can_name_columns, parts))


def _is_model(hint: Any) -> bool:
    return get_origin(hint) is None and isinstance(hint, type) and issubclass(hint, BaseModel)


@cache
def _hints(model: type[BaseModel]) -> dict[str, Any]:
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}
