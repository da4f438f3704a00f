"""One form's target in some records as a search changes their drivers, many cases at a time."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.smooth.model.sparse_features import one_a_record
from apportion.drivers.smooth.model.terms import Term
from apportion.drivers.smooth.prediction.posterior import FormPosterior

_Variables = tuple[int, ...]


class FormResponder:
    """As `DriverModel.responder`. Only the terms of a variable that has moved are worked out."""

    def __init__(
        self,
        posterior: FormPosterior,
        rows: Ints,
        table: pd.DataFrame,
        answered: Ints,
        *,
        lasting: bool,
    ) -> None:
        """It answers for these `rows` of the coefficients."""
        coefficients = {term: values[rows] for term, values in posterior.coefficients.items()}
        posterior = replace(posterior, coefficients=coefficients, levels=posterior.levels[rows])
        self._posterior, self._lasting = posterior, lasting
        self._all = posterior.encoder.read(table, from_zero=posterior.form.from_zero)
        self._answered = self._all.take(answered)
        self._totals = posterior.totals(self._answered, slice(None))[:, None]
        self._places = {variable.name: j for j, variable in enumerate(posterior.encoder.variables)}
        self._terms: dict[_Variables, list[Term]] = {}
        for term in posterior.coefficients:
            self._terms.setdefault(term.moves_with, []).append(term)
        self._facts: dict[_Variables, Floats] = {}
        self._latest: dict[_Variables, tuple[list[tuple[int, bytes]], Floats]] = {}

    def __call__(self, values: Mapping[str, Floats]) -> Floats:
        given = {self._places[name]: cases for name, cases in values.items()}
        changes = [
            self._change(variables, moved)
            for variables in self._terms
            if (moved := {j: given[j] for j in variables if j in given})
        ]
        totals = sum(sorted(changes, key=np.size), self._totals)
        return self._answered.sizes * self._posterior.link.mean(totals)

    def _change(self, variables: _Variables, moved: Mapping[int, Floats]) -> Floats:
        if variables not in self._facts:
            self._facts[variables] = self._sum(variables, {})
        if any(len(cases) > 1 for cases in moved.values()):
            return self._sum(variables, moved) - self._facts[variables]
        # A search holds most drivers where they were in its last question.
        key, latest = (
            [(j, case.tobytes()) for j, case in moved.items()],
            self._latest.get(variables),
        )
        if latest is None or latest[0] != key:
            latest = key, self._sum(variables, moved) - self._facts[variables]
            self._latest[variables] = latest
        return latest[1]

    def _sum(self, variables: _Variables, moved: Mapping[int, Floats]) -> Floats:
        """The cases' timelines are laid end to end, and read as one set of records."""
        inputs, posterior, terms = self._answered, self._posterior, self._terms[variables]
        count, series = max(map(len, moved.values()), default=1), list(inputs.series)
        length = len(series[0])
        for j in variables:
            timelines = self._timelines(j, moved[j]) if j in moved else series[j]
            series[j] = np.broadcast_to(timelines, (count, length)).ravel()
        cases = inputs.take(np.tile(np.arange(len(inputs)), count))
        cells = cases.cells + length * np.arange(count).repeat(len(inputs))
        chunks = replace(cases, series=series, cells=cells).chunks()
        sums = np.hstack(
            [posterior.summed(terms, posterior.features(c), slice(None)) for _, c in chunks]
        )
        return sums.reshape(len(sums), count, -1)

    def _timelines(self, j: int, cases: Floats) -> Floats:
        variable, inputs = self._posterior.encoder.variables[j], self._all
        values, recorded = variable.steady(cases, inputs.sizes), inputs.series[j]
        timelines = np.tile(recorded, (len(cases), 1))
        if self._lasting and variable.lags > 1:
            old, new = self._group_means(recorded[None, inputs.cells]), self._group_means(values)
            timelines = np.where(old > 0, timelines * new / np.where(old > 0, old, 1), timelines)
            timelines += (old <= 0) * (new - old)
        timelines[:, inputs.cells] = values
        return timelines

    def _group_means(self, values: Floats) -> Floats:
        """For each case and each cell of the timeline, the mean of that cell's group."""
        groups = self._all.groups
        shares = one_a_record(groups, 1 / np.bincount(groups)[groups], groups.max() + 1)
        means: Floats = (shares @ values.T).T[:, self._cell_groups]
        return means

    @cached_property
    def _cell_groups(self) -> Ints:
        """A cell can carry over only into the records that follow it, so it takes their group."""
        inputs, order = self._all, np.argsort(self._all.cells)
        following = np.searchsorted(inputs.cells[order], np.arange(len(inputs.series[0])))
        return inputs.groups[order].take(following, mode="clip")
