"""The fitted smooth model: its forms' answers, averaged by their weights."""

from collections.abc import Collection, ItemsView, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, starmap
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.model import (
    Averaging,
    Basis,
    Change,
    Estimates,
    FitSummary,
    Responder,
    Scenario,
    TimePart,
)
from apportion.drivers.records import Records
from apportion.drivers.settings import Level
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.smooth.prediction import summary
from apportion.drivers.smooth.prediction.counterfactuals import Counterfactuals
from apportion.drivers.smooth.prediction.posterior import FormPosterior
from apportion.drivers.smooth.prediction.responder import FormResponder
from apportion.drivers.smooth.prediction.scenarios import Blend, blends_of
from apportion.results import Check


@dataclass(frozen=True, eq=False, repr=False)
class SmoothModel:
    """A `DriverModel`. Its only distribution of the drivers is the records, so bases coincide."""

    records: Records
    weighed: tuple[ModelForm, ...]
    posteriors: tuple[FormPosterior, ...]
    checks: tuple[Check, ...]
    refit_options: Mapping[str, Any]

    name = "smooth"
    has_adstock = takes_lift_tests = True
    bases: ClassVar[tuple[Basis, ...]] = ("data",)
    left_out = ()

    @property
    def neutral(self) -> Mapping[str, Level]:
        return self.records.neutral

    @property
    def parameters(self) -> float:
        return sum(posterior.weight * posterior.freedom for posterior in self.posteriors)

    @property
    def fit_summary(self) -> FitSummary:
        return FitSummary(self.shapes, self.patterns, self.forms)

    def steps(self, name: str) -> None:
        return None

    def observe(self, name: str, levels: Sequence[Level]) -> None:
        return None

    def expect(
        self, scenarios: Sequence[Scenario], *, basis: Basis = "data", draws: bool = True
    ) -> Estimates:
        by_form, blended = [], self._blended(scenarios)
        for counterfactuals in self._counterfactuals:
            means = np.empty(
                (len(counterfactuals.posterior.levels) if draws else 1, len(scenarios))
            )
            for column, blends in zip(means.T, blended, strict=True):
                column[:] = counterfactuals.expect(blends, draws=draws)
            by_form.append(means)
        return self._mixed(by_form)

    def expect_in_groups(self, scenarios: Sequence[Scenario]) -> Floats:
        """As `expect` within each of `records.groups`, which are the first axis."""
        firsts = [positions[0] for positions in self.records.groups.values()]
        groups, by_form = self.posteriors[0].inputs.groups[firsts], []
        for counterfactuals in self._counterfactuals:
            view = counterfactuals.for_groups()
            means = (counterfactuals.expect_in_groups(b, view) for b in self._blended(scenarios))
            by_form.append(np.stack([each[:, groups] for each in means], axis=-1))
        return self._mixed(by_form).rows.swapaxes(0, 1)

    def predict(self, scenarios: Sequence[Scenario]) -> Floats:
        predictions = np.zeros((len(scenarios), len(self.records)))
        for row, blends in zip(predictions, self._blended(scenarios), strict=True):
            for counterfactuals in self._counterfactuals:
                row += counterfactuals.posterior.weight * counterfactuals.predict(blends)
        return predictions

    def forecast(self, table: pd.DataFrame, *, draws: bool = True) -> Estimates:
        return self._mixed([form.forecast(table, draws) for form in self.posteriors])

    def simulate(self, table: pd.DataFrame) -> Estimates:
        """As `forecast`, but each draw is what might be observed: it has its noise too."""
        return self._mixed([form.simulate(table) for form in self.posteriors])

    def responder(
        self, table: pd.DataFrame, answered: Ints, *, draws_every: int = 0, lasting: bool = False
    ) -> Responder:
        forms, earlier = [], 0
        for posterior in self.posteriors:
            rows = np.arange(len(posterior.levels) if draws_every else 1)
            kept = rows[(rows == 0) | ((earlier + rows) % (draws_every or 1) == 0)]
            forms.append(FormResponder(posterior, kept, table, answered, lasting=lasting))
            earlier += len(rows) - 1
        return lambda values: self._mixed([respond(values) for respond in forms]).rows

    @cached_property
    def roi_priors(self) -> dict[str, Floats]:
        """Draws of each paid driver's ROI as it was before its own records had their say."""
        drivers = [v for v in self.posteriors[0].encoder.variables if v.response]
        draws = np.vstack([posterior.prior_effects for posterior in self.posteriors])
        return {v.name: column for v, column in zip(drivers, draws.T, strict=True) if v.cost}

    @cached_property
    def drifting(self) -> list[str]:
        """The drivers whose effect more likely than not changes over time, by a tenth or more."""
        return summary.drifting(self.posteriors)

    def within(self, positions: Ints) -> "SmoothModel":
        """The same fit, answering for the records at these ascending positions alone."""
        posteriors = tuple(replace(p, inputs=p.inputs.take(positions)) for p in self.posteriors)
        return replace(self, records=self.records.subset(positions), posteriors=posteriors)

    def without_time(self, parts: Collection[TimePart]) -> "SmoothModel":
        return replace(self, posteriors=tuple(p.without_time(parts) for p in self.posteriors))

    @cached_property
    def forms(self) -> pd.DataFrame:
        """Each form that was weighed, in words, and its weight."""
        return summary.forms(self.records, self.weighed, self.posteriors)

    @cached_property
    def shapes(self) -> pd.DataFrame:
        """One row a driver: its curve in words, and its adstock in periods."""
        return summary.shapes(self, self.records, self.posteriors)

    @cached_property
    def patterns(self) -> pd.DataFrame:
        """The trends, seasons and interactions in the fit, with the chance that each is real."""
        return summary.patterns(self.posteriors)

    @cached_property
    def _counterfactuals(self) -> list[Counterfactuals]:
        return [Counterfactuals(posterior) for posterior in self.posteriors]

    def _blended(self, scenarios: Sequence[Scenario]) -> list[dict[int, Blend]]:
        # Every form has the same variables in the same order.
        variables = self.posteriors[0].encoder.variables
        numbered = {variable.name: (j, variable) for j, variable in enumerate(variables)}

        @lru_cache(None, typed=True)
        def blend(name: str, change: Change) -> ItemsView[int, Blend]:
            return blends_of({name: self._shared_out(name, change)}, numbered).items()

        return [dict(sorted(chain(*starmap(blend, s.items())))) for s in scenarios]

    def _shared_out(self, name: str, change: Change) -> Change:
        """A mean over the records that it answers for, as a mean over those of the fit."""
        if isinstance(change, Averaging):
            return Averaging(change.level / self._mean_shares.get(name, 1.0))
        if name in self.records.sized and change and isinstance(change, int | float):
            return self._shared_out(name, Averaging(change))
        return change

    @cached_property
    def _mean_shares(self) -> dict[str, float]:
        encoder, groups = self.posteriors[0].encoder, self.posteriors[0].inputs.groups
        return {
            variable.name: float(np.take(variable.usual_shares, groups).mean()) or 1.0
            for variable in encoder.variables
            if variable.categories is None
        }

    def _mixed(self, by_form: Sequence[Floats]) -> Estimates:
        """Each form has its weight's share of the draws, which so carry the choice of form."""
        weighted = zip(self.posteriors, by_form, strict=True)
        estimate = np.sum([posterior.weight * rows[0] for posterior, rows in weighted], axis=0)
        return Estimates(np.vstack([estimate[None], *(rows[1:] for rows in by_form)]))
