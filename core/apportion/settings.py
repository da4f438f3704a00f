"""What the settings of every analysis have in common."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from apportion.column_fields import Column as Column
from apportion.column_fields import column_fields, columns_named, renamed
from apportion.errors import InputError
from apportion.wording import count, in_full

# What a setting must be, by the type of pydantic's complaint.
_RANGES = {
    "greater_than": "above {gt}",
    "greater_than_equal": "{ge} or more",
    "less_than": "below {lt}",
    "less_than_equal": "{le} or less",
    "finite_number": "a finite number",
}
_FORMS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "yes or no",
    "string": "text",
    "date": "a date such as 2025-03-31",
    "datetime": "a date such as 2025-03-31",
    "literal": "{expected}",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of names to values",
    "model": "a mapping of names to values",
}


class Options(BaseModel):
    """A frozen group of choices that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, choices: Mapping[str, Any]) -> Self:
        """Validate a user's choices, with errors in the user's terms."""
        try:
            return cls.model_validate(choices)
        except ValidationError as error:
            # A value that fits no type of a union is reported once for each type.
            problems = {_setting(problem): problem for problem in error.errors()[::-1]}
            sentences = dict.fromkeys(map(_sentence, reversed(problems.values())))
            first = error.errors()[0]
            cause = getattr(first.get("ctx", {}).get("error"), "setting", "")
            setting = str(first["loc"][0]) if first["loc"] else cause
            raise InputError(" ".join(sentences), setting=setting) from error

    @classmethod
    def check_range(cls, choices: Mapping[str, Any], place: tuple[str, ...]) -> None:
        """Refuse the number at this place if it is out of range, whatever the other choices are."""
        try:
            cls.model_validate(choices)
        except ValidationError as error:
            for problem in error.errors():
                if problem["loc"] == place and problem["type"] in _RANGES:
                    raise InputError(f"It must be {_must_be(problem)}.") from error

    @property
    def named_columns(self) -> list[str]:
        """Every column that a field of type `Column` names, each once."""
        return columns_named(type(self), self.model_dump())

    def respelled(self, spell: Callable[[str], str]) -> Self:
        """The same choices, with the name of each column passed through `spell`."""
        return self.parse(renamed(type(self), self.model_dump(exclude_unset=True), spell))

    def without_columns(self, names: Collection[str], only: Collection[str] = ()) -> Self:
        """Less each choice, item or entry that names one of these columns.

        With `only`, fields that are not listed stay as they are.
        """
        choices, gone = self.model_dump(exclude_unset=True), set(names)
        for field in column_fields(type(self)):
            parent, name = field.parent_in(choices), field.place[-1]
            if name not in parent or (only and field.place[0] not in only):
                continue
            held, named = parent[name], field.columns_of_entry
            if field.container is dict:
                parent[name] = {k: v for k, v in held.items() if gone.isdisjoint(named(k, v))}
            elif field.container is list:
                parent[name] = [item for item in held if gone.isdisjoint(named(item, item))]
            elif gone.intersection(columns_named(field.hint, held)):
                del parent[name]
        return self.parse(choices)


class Settings(Options):
    """All the choices of one analysis."""

    level: float = Field(default=0.95, gt=0, lt=1)


class LabelledSettings(Settings, coerce_numbers_to_str=True):
    """Settings whose arms, periods or answers may be given as numbers."""


def _setting(problem: Mapping[str, Any]) -> str:
    """The setting in words, without the positions and the types that pydantic adds to its place."""
    steps = [step for step in problem["loc"] if isinstance(step, str)]
    names = [s for s in steps[1:] if s not in ("float", "int", "str", "bool") and "[" not in s]
    return " ".join([*(step.replace("_", " ") for step in steps[:1]), *names])


def _must_be(problem: Mapping[str, Any]) -> str:
    wording = _RANGES.get(problem["type"]) or _FORMS.get(problem["type"].partition("_")[0], "")
    limits = problem.get("ctx", {}).items()
    return wording.format_map(
        {name: in_full(v) if isinstance(v, int | float) else str(v) for name, v in limits}
    )


def _sentence(problem: Mapping[str, Any]) -> str:
    kind, setting, limits = problem["type"], _setting(problem), problem.get("ctx", {})
    if kind == "value_error":
        return str(limits["error"])
    if kind == "extra_forbidden":
        return f"There is no setting “{setting}”."
    if kind == "missing" or problem["input"] is None:
        return f"Choose the {setting}."
    if kind.endswith(("too_short", "too_long")):
        end, size = ("least", "min_length") if "short" in kind else ("most", "max_length")
        things = "character" if kind.startswith("string") else "value"
        return f"The setting “{setting}” takes at {end} {count(limits[size], things)}."
    if must_be := _must_be(problem):
        return f"The setting “{setting}” must be {must_be}."
    return f"The setting “{setting}” cannot be “{problem['input']}”."
