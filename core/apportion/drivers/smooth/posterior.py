"""One form's fitted coefficients: row 0 is the posterior mean, and the other rows are draws."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.smooth.forms import Form
from apportion.drivers.smooth.inputs import Inputs, Reader
from apportion.drivers.smooth.links import Link
from apportion.drivers.smooth.noise import Noise
from apportion.drivers.smooth.shrinkage import Support
from apportion.drivers.smooth.terms import Features, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class Posterior:
    form: Form
    weight: float
    reader: Reader
    link: Link
    inputs: Inputs
    latents: Mapping[int, Floats]
    """The mode, whose carry-over feeds the free-form terms and the interactions."""
    latent_draws: Mapping[int, Floats]
    coefficients: Mapping[Term, Floats]
    levels: Floats
    """One column a group, and a last one for a group that the fit never saw."""
    supports: Mapping[Term, Support]
    freedom: float
    noise: Noise

    def features(self, inputs: Inputs) -> Features:
        return Features(self.reader, inputs, self.latents)

    def totals(self, inputs: Inputs, rows: slice) -> Floats:
        """The sum of all terms, for some rows of the coefficients, in each record."""
        totals = self.levels[rows][:, inputs.groups]
        for records, chunk in inputs.chunks():
            features = self.features(chunk)
            for term, coefficients in self.coefficients.items():
                totals[:, records] += coefficients[rows] @ features.of(term)
        return totals

    def forecast(self, table: pd.DataFrame, draws: bool, unsteered: pd.DataFrame | None) -> Floats:
        inputs = self.reader.read(table, from_zero=self.form.from_zero)
        if unsteered is not None:
            usual = self.reader.read(unsteered, from_zero=self.form.from_zero)
            inputs = replace(inputs, unsteered=dict(enumerate(usual.series)))
        totals = self.totals(inputs, slice(None if draws else 1))
        if draws:
            totals[1:] += self._wandering(inputs, len(totals) - 1)
        return inputs.sizes * self.link.mean(totals)

    def _wandering(self, inputs: Inputs, draws: int) -> Floats | float:
        """Where the level may have gone since the last fitted period."""
        seasons = self.reader.seasons
        wanders = [found for term, found in self.supports.items() if term.kind == "wander"]
        if not seasons or not wanders:
            return 0.0
        ahead, position = np.unique((inputs.periods - seasons.last).clip(0), return_inverse=True)
        spreads = np.sqrt(np.diff(ahead, prepend=0) * seasons.wander_step() * wanders[0].variance)
        shocks = np.random.default_rng(0).standard_normal((len(ahead), draws))
        walks: Floats = (spreads[:, None] * shocks).cumsum(axis=0).T[:, position]
        return walks
