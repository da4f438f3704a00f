"""One form's fitted coefficients: row 0 is the posterior mean, and the other rows are draws."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.smooth.inference.term_evidence import TermEvidence
from apportion.drivers.smooth.model.features import Features
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.smooth.model.inputs import Encoder, Inputs
from apportion.drivers.smooth.model.likelihood import Noise
from apportion.drivers.smooth.model.links import Link
from apportion.drivers.smooth.model.terms import Term


@dataclass(frozen=True, eq=False, kw_only=True)
class FormPosterior:
    form: ModelForm
    weight: float
    encoder: Encoder
    link: Link
    inputs: Inputs
    latents: Mapping[int, Floats]
    """The mode, whose carry-over feeds the free-form terms and the interactions."""
    latent_draws: Mapping[int, Floats]
    coefficients: Mapping[Term, Floats]
    levels: Floats
    """One column a group, and a last one for a group that the fit never saw."""
    term_evidence: Mapping[Term, TermEvidence]
    freedom: float
    noise: Noise

    def features(self, inputs: Inputs) -> Features:
        return Features(self.encoder, inputs, self.latents)

    def totals(self, inputs: Inputs, rows: slice) -> Floats:
        """The sum of all terms, for some rows of the coefficients, in each record."""
        totals = self.levels[rows][:, inputs.groups]
        for records, chunk in inputs.chunks():
            features = self.features(chunk)
            for term, coefficients in self.coefficients.items():
                totals[:, records] += coefficients[rows] @ features.of(term)
        return totals

    def forecast(self, table: pd.DataFrame, draws: bool, unsteered: pd.DataFrame | None) -> Floats:
        inputs = self.encoder.read(table, from_zero=self.form.from_zero)
        if unsteered is not None:
            usual = self.encoder.read(unsteered, from_zero=self.form.from_zero)
            inputs = replace(inputs, unsteered=dict(enumerate(usual.series)))
        totals = self.totals(inputs, slice(None if draws else 1))
        if draws:
            totals[1:] += self._random_walk(inputs, len(totals) - 1)
        return inputs.sizes * self.link.mean(totals)

    def _random_walk(self, inputs: Inputs, draws: int) -> Floats | float:
        """Where the level may have gone since the last fitted period."""
        seasonality = self.encoder.seasonality
        walk = [found for term, found in self.term_evidence.items() if term.kind == "random_walk"]
        if not seasonality or not walk:
            return 0.0
        ahead, position = np.unique(
            (inputs.periods - seasonality.last).clip(0), return_inverse=True
        )
        spreads = np.sqrt(
            np.diff(ahead, prepend=0) * seasonality.walk_step_variance() * walk[0].variance
        )
        shocks = np.random.default_rng(0).standard_normal((len(ahead), draws))
        walks: Floats = (spreads[:, None] * shocks).cumsum(axis=0).T[:, position]
        return walks
