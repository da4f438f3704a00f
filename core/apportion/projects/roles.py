"""The roles of a project's columns, kept in step with a table that changes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from apportion.column_fields import column_fields
from apportion.drivers.data.role_guesses import guess_roles
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.projects.aside import Aside, Choices
from apportion.projects.datasets import Dataset

ROLES = {
    "Target": "target",
    "Driver": "drivers",
    "Confounder": "confounders",
    "Non-confounder": "non_confounders",
    "Date": "date",
    "Group": "group",
}
UNUSED = "Not used"
SINGLE = ("target", "date", "group")
GROUPS = ("drivers", "roles", "drivers:columns")
"""The groups of choices: the settings, a guess that awaits confirming, and the table's history."""


def role_of(settings: Mapping[str, Any]) -> dict[str, str]:
    """The role of each column that has one."""
    return {
        name: role
        for role, field in ROLES.items()
        for name in ([settings.get(field)] if field in SINGLE else settings.get(field, ()))
        if name is not None
    }


class Roles:
    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self._settings, self._unconfirmed, self._history = (
            choices.setdefault(name, {}) for name in GROUPS
        )

    @property
    def by_column(self) -> dict[str, str]:
        return role_of(self._settings)

    @property
    def absent(self) -> dict[str, str]:
        """The roles of columns that left the table. Each returns with its column."""
        absent: dict[str, str] = self._history.setdefault("absent", {})
        return absent

    def are_confirmed(self, columns: Collection[str]) -> bool:
        named = self.by_column
        return bool(named) and "guessed_for" not in self._unconfirmed and set(named) <= set(columns)

    def new_among(self, columns: Collection[str]) -> list[str]:
        """Columns without a role that came after the roles were settled."""
        seen = {*self._history.get("seen", columns), *self.by_column}
        return [name for name in columns if name not in seen]

    def confirm(self, columns: Collection[str]) -> None:
        self._unconfirmed.clear()
        self.note(columns)

    def note(self, names: Iterable[str]) -> None:
        """These columns are no longer news."""
        self._history["seen"] = list(dict.fromkeys([*self._history.get("seen", ()), *names]))

    def assign(self, names: Iterable[str], role: str) -> None:
        wanted = ROLES.get(role)
        for name in names:
            for field in ROLES.values():
                held = self._settings.get(field)
                if field in SINGLE:
                    self._settings[field] = (
                        name if field == wanted else None if held == name else held
                    )
                elif field != wanted:
                    self._settings[field] = [other for other in held or () if other != name]
                elif name not in (held or ()):
                    self._settings[field] = [*(held or ()), name]
            self.note([name])
        self._set_idle_costs_aside()

    def fit_to(self, data: Dataset) -> bool:
        """Guess the roles of a new table, or carry them to a changed one. Says if any changed."""
        columns, before = list(data.table.columns), self.by_column
        self._history.setdefault("seen", columns)
        # A guess is stale once the columns change, as when the file with the sales is joined.
        is_stale = set(self._unconfirmed.get("guessed_for", columns)) != set(columns)
        is_untouched = is_stale and before == self._unconfirmed.get("guessed")
        if not is_untouched:
            self._follow(data)
        lost_target = "Target" in self.absent.values() and not self._settings.get("target")
        if is_untouched or lost_target or not before:
            self._guess(data)
        self._history["channels"] = _channels(data)
        self._narrow_to(set(columns))
        self._mark_as_spend(_campaign_spend(data))
        return self.by_column != before

    def _guess(self, data: Dataset) -> None:
        self._settings.update(guess_roles(data.table, _campaign_spend(data)))
        self._unconfirmed.update(guessed=self.by_column, guessed_for=list(data.table.columns))
        self.absent.clear()
        self._set_idle_costs_aside()
        self.note(data.table.columns)

    def _follow(self, data: Dataset) -> None:
        columns, roles = set(data.table.columns), self.by_column
        gone, merged = [name for name in roles if name not in columns], set()
        for old, new in _moves(self._history.get("channels", {}), _channels(data), roles):
            is_new = new not in self._history["seen"]
            if new in columns and (old in gone or is_new):
                is_taken = ROLES[roles[old]] in SINGLE and old not in gone
                if new not in self.by_column and not is_taken:
                    self._inherit(old, new, roles[old])
                merged |= {old} if self.by_column.get(new) == roles[old] else set()
        self.assign(gone, UNUSED)
        if lost := {name: roles[name] for name in gone if name not in merged}:
            self.absent.update(lost)
            self._unconfirmed["guessed_for"] = list(data.table.columns)
        for name in [name for name in self.absent if name in columns]:
            role = self.absent.pop(name)
            is_taken = ROLES[role] in SINGLE and bool(self._settings.get(ROLES[role]))
            if name not in self.by_column and not is_taken:
                self.assign([name], role)

    def _inherit(self, old: str, new: str, role: str) -> None:
        """Amounts, such as a neutral level, do not carry over to a sum of other campaigns."""
        self.assign([new], role)
        for field in ("kinds", "signs", "blanks"):
            if old in self._settings.get(field, ()):
                self._settings[field].setdefault(new, self._settings[field][old])
        if old in self._settings.get("no_carry_over", ()):
            self._settings["no_carry_over"] = [*self._settings["no_carry_over"], new]

    def _narrow_to(self, columns: set[str]) -> None:
        """What was said of a column that is gone waits for its return."""
        aside = Aside(self._choices, "drivers")
        for field in column_fields(DriverSettings):
            if field.place[0] not in ROLES.values():
                aside.keep_to_columns(field, columns)

    def _mark_as_spend(self, names: Iterable[str]) -> None:
        for name in (name for name in names if name in self._settings.get("drivers", ())):
            self._settings["kinds"].setdefault(name, "activity")
            self._choices.setdefault("budget", {}).setdefault("costs", {}).setdefault(name, name)

    def _set_idle_costs_aside(self) -> None:
        """The cost of a column that is no driver would count as fixed spend."""
        costed = set(self._choices.get("budget", {}).get("costs", ()))
        if (drivers := costed & set(self._settings.get("drivers", ()))) != costed:
            Aside(self._choices, "budget").keep_only(("costs",), drivers, {})


def _campaign_spend(data: Dataset) -> list[str]:
    if data.recipe and any(steps.campaign for steps in data.recipe.files):
        with suppress(InputError):  # A stored table outlasts steps that can no longer be followed.
            return data.prepared.campaign_spend
    return []


def _channels(data: Dataset) -> dict[str, str]:
    """The channel of each campaign that has been given one."""
    files = data.recipe.files if data.recipe else ()
    return {name: to for steps in files if steps.campaign for name, to in steps.channels.items()}


def _moves(
    before: Mapping[str, str], after: Mapping[str, str], columns: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """For each campaign that changed its channel, the column that held it and the one that does."""
    changes = dict.fromkeys((before.get(n, n), after.get(n, n)) for n in (*before, *after))
    for old, new in (change for change in changes if change[0] != change[1]):
        # A column's name may add the file's label before its channel, and a measure after it.
        for column in (name for name in columns if f" {old} " in f" {name} "):
            yield column, f" {column} ".replace(f" {old} ", f" {new} ", 1)[1:-1]
