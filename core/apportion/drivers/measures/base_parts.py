"""The base, opened: what trend, season, holidays and each confounder add to its level."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from apportion.arrays import Flags, Floats
from apportion.caching import cached_property
from apportion.drivers.model import TIME_PARTS, Averaging, Change, DriverModel, Scenario
from apportion.drivers.records import Records
from apportion.stats import shapley

TIME_ITEMS = tuple(f"({part})" for part in TIME_PARTS)
"""The items that stand for the parts of time in results."""
TIME_LABELS = tuple(part.capitalize() for part in TIME_PARTS)
_MOST_PREDICTIONS = 5_000_000  # Coalitions times records; chosen for speed.


@dataclass(frozen=True, eq=False)
class BaseParts:
    """With every driver neutral, each part's Shapley value against being flat, or at its usual.

    The last column of an answer is the level that is left, so that a row adds up to v(∅).
    """

    whole: Records
    """All the records of the fit, so that "usual" is the same in every window."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*TIME_ITEMS, *self.whole.settings.confounders)

    @cached_property
    def usual(self) -> dict[str, Change]:
        """A confounder's mean. A category, a flag, or what is mostly 0 has its commonest value."""
        usual: dict[str, Change] = {}
        for name in self.whole.settings.confounders:
            column = self.whole.table[name]
            if self.whole.kinds[name] == "category":
                usual[name] = str(column.mode().iloc[0])
            elif (column == 0).mean() >= 0.5:
                usual[name] = 0.0
            else:
                is_flag = self.whole.kinds[name] == "yes_no"
                usual[name] = 1.0 if is_flag else Averaging(float(column.mean()))
        return usual

    @property
    def are_events(self) -> Flags:
        """The parts that either happen or do not. The others always have some level."""
        return np.array([n == "(holidays)" or self.usual.get(n) == 0.0 for n in self.names])

    def means(self, model: DriverModel) -> Floats:
        """Over the records that the model answers for. Rows are as in `Estimates`."""
        return self._shared(model, lambda flat, scenarios: flat.expect(scenarios).rows)

    def by_record(self, model: DriverModel) -> Floats:
        return self._shared(model, lambda flat, scenarios: flat.predict(scenarios).T)

    def level_by_record(self, model: DriverModel) -> Floats:
        level: Floats = model.without_time(TIME_PARTS).predict([{**model.neutral, **self.usual}])[0]
        return level

    def _shared(
        self, model: DriverModel, ask: Callable[[DriverModel, Sequence[Scenario]], Floats]
    ) -> Floats:
        # In order of content, so that sampled orders do not depend on the user's order.
        confounders = [name for name in self.whole.ranked if name in self.usual]
        times = len(TIME_PARTS)

        def holding(kept: Flags) -> Scenario:
            at_usual = (name for name, stays in zip(confounders, kept, strict=True) if not stays)
            return {**model.neutral, **{name: self.usual[name] for name in at_usual}}

        def game(coalitions: Flags) -> Floats:
            kinds, kind_of = np.unique(coalitions[:, :times], axis=0, return_inverse=True)
            places, worth = [], []
            for kind, kept in enumerate(kinds):
                places.append(np.flatnonzero(kind_of.ravel() == kind))
                flat = model.without_time([TIME_PARTS[j] for j in np.flatnonzero(~kept)])
                worth.append(ask(flat, [holding(row[times:]) for row in coalitions[places[-1]]]))
            return np.hstack(worth)[:, np.argsort(np.concatenate(places))]

        players = [*TIME_ITEMS, *confounders]
        affordable = int(np.clip(_MOST_PREDICTIONS // len(self.whole), 16, 256))
        values = shapley.solve(game, len(players), most_coalitions=affordable).values
        level = game(np.zeros((1, len(players)), bool))
        # A part that the model lacks leaves only rounding error, which must not be drawn as a bar.
        values[:, np.abs(values).max(axis=0) < 1e-9 * np.abs(self.whole.target).mean()] = 0
        return np.hstack([values[:, [players.index(name) for name in self.names]], level])
