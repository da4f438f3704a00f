"""How one variable follows its feeders: a model like the target's, fitted to that variable."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.model import Averaging, Change, DriverModel, Scenario
from apportion.drivers.records import Records
from apportion.drivers.settings import Level, NetworkOptions

_REMEMBERED = 64  # Coalitions and curves ask about the same few changes again and again.
_LEAST_EXPECTED = 0.2
"""Of a group's mean. A ratio to any less would be mostly noise."""
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples, less their whole parts, spread most evenly.


def equation_records(records: Records, name: str, feeders: list[str]) -> Records:
    """The feeders are its drivers. The confounders that nothing feeds are held here too."""
    settings = records.settings
    linked = {name, *feeders, *(fed for _, fed in settings.feeds)}
    measured = (n for n in feeders if n not in settings.drivers and records.kinds[n] != "category")
    update = {
        "target": name,
        "drivers": tuple(feeders),
        "confounders": tuple(n for n in settings.confounders if n not in linked),
        "non_confounders": (),
        "feeds": (),
        "kinds": settings.kinds | dict.fromkeys(measured, "condition"),
        # These, and the prior on ROI that a cost brings, speak of the target.
        "signs": {},
        "lift_tests": (),
        "roi_priors": {},
        "network": NetworkOptions(),
    }
    return replace(
        records,
        settings=settings.model_copy(update=update),
        neutral={n: records.neutral.get(n, _usual(records, n)) for n in feeders},
        unit_costs={},
        roi_ranges={},
    )


@dataclass(frozen=True, eq=False)
class Equation:
    records: Records
    """As `equation_records` gives them."""
    model: DriverModel
    seed: int
    """Pairs its draws with the target's, which came from the same random numbers."""

    @property
    def name(self) -> str:
        return self.records.settings.target

    @property
    def feeders(self) -> tuple[str, ...]:
        return self.records.settings.drivers

    @cached_property
    def expected(self) -> Floats:
        expected: Floats = self.model.predict([{}])[0]
        return expected

    @cached_property
    def unexplained(self) -> Floats:
        """The variable as it would have been, had its feeders stayed at their usual levels."""
        usual: dict[str, Change] = {}
        for name in self.feeders:
            level = _usual(self.records, name)
            usual[name] = Averaging(float(level)) if self._is_number(name) else level
        unexplained: Floats = self.records.target + self.change(usual)
        return unexplained

    def unexplained_in(self, table: pd.DataFrame) -> Floats:
        """The same in other records, whose feeders also had their usual levels before them."""
        settings, rows = self.records.settings, table
        if date := settings.date:
            earlier = self.records.table[self.records.table[date] < table[date].min()]
            rows = pd.concat([earlier[earlier.columns.intersection(table.columns)], table])
        usual = rows.assign(**{name: self._usual_in(rows, name) for name in self.feeders})
        without = self.model.forecast(usual, draws=False).value[-len(table) :]
        explained = self.model.forecast(table, draws=False).value - without
        unexplained: Floats = table[self.name].to_numpy(float) - explained
        return unexplained

    def change(self, feeders: Scenario) -> Floats:
        """By how much more of it is expected in each record."""
        if (change := self._changes.get(key := tuple(feeders.items()))) is None:
            if len(self._changes) >= _REMEMBERED:
                self._changes.clear()
            change = self._changes[key] = self.model.predict([feeders])[0] - self.expected
        return change

    def followed(self, values: Floats, before: Floats, change: Floats, groups: Ints) -> Floats:
        """The values, once what is expected of them has changed. The last axis is the records.

        An amount moves in proportion, so it stays off where it was off. Of a yes/no column, an even
        share of the records switch.
        """
        moved: Floats
        if self.records.kinds[self.name] == "yes_no":
            chance, luck = before.clip(1e-6, 1 - 1e-6), np.arange(len(groups)) * _GOLDEN % 1
            switches = luck < np.where(values > 0, -change / chance, change / (1 - chance))
            moved = np.where(switches, 1 - values, values)
        elif self.records.target.min() < 0:
            moved = values + change
        else:
            least = (_LEAST_EXPECTED * self._group_means(self.name)[groups]).clip(1e-300)
            moved = values * (1 + change / np.maximum(before, least)).clip(0)
        return moved

    def doubt(self, changes: Floats, rows: int) -> Floats:
        """Each draw of a change less its estimate, in as many rows as the target's answers have."""
        if len(changes) == 1:
            return np.zeros((rows, *changes.shape[1:]))
        order = np.random.default_rng(self.seed).permutation(rows - 1) % (len(changes) - 1)
        doubt: Floats = changes[np.append(0, order + 1)] - changes[0]
        return doubt

    @cached_property
    def _changes(self) -> dict[tuple[tuple[str, Change], ...], Floats]:
        return {}

    def _is_number(self, name: str) -> bool:
        return self.records.kinds[name] == "numeric"

    def _group_means(self, name: str) -> Floats:
        """By the group's code, and the mean of all records for a group that has none."""
        table, group = self.records.table, self.records.settings.group
        if group is None:
            return np.array([table[name].mean()])
        means = table.groupby(group, observed=False)[name].mean()
        return means.fillna(table[name].mean()).to_numpy(float)

    def _usual_in(self, rows: pd.DataFrame, name: str) -> "Floats | Level":
        if self._is_number(name) and self.records.table[name].min() >= 0:
            return self._group_means(name)[self.records.group_codes_in(rows)]
        return _usual(self.records, name)


def _usual(records: Records, name: str) -> Level:
    column, kind = records.table[name], records.kinds[name]
    if kind == "numeric":
        return float(column.mean())
    return str(column.mode().iloc[0]) if kind == "category" else float(column.mode().iloc[0])
