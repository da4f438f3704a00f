"""One form's fitted coefficients: row 0 is the posterior mean, and the other rows are draws."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.model import TimePart
from apportion.drivers.smooth.inference.term_evidence import TermEvidence
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.features import Features
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.smooth.model.inputs import Encoder, Inputs
from apportion.drivers.smooth.model.likelihood import Noise
from apportion.drivers.smooth.model.links import Link
from apportion.drivers.smooth.model.seasonality import CYCLES
from apportion.drivers.smooth.model.sparse_features import one_a_record
from apportion.drivers.smooth.model.terms import Term

# A period's shared shock is noise, so it is none of these.
_TIME_PARTS: dict[str, TimePart] = {
    "trend": "trend",
    "curved_trend": "trend",
    "random_walk": "trend",
    "opening": "trend",
    "step": "trend",
    "event": "holidays",
    **dict.fromkeys(CYCLES, "season"),
}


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
    prior_effects: Floats
    """As in `CurveDraws`."""

    def features(self, inputs: Inputs) -> Features:
        return Features(self.encoder, inputs, self.latents)

    def without_time(self, parts: Collection[TimePart]) -> "FormPosterior":
        terms = (term for term in self.coefficients if _TIME_PARTS.get(term.kind) not in parts)
        return replace(self, coefficients={term: self.coefficients[term] for term in terms})

    def totals(self, inputs: Inputs, rows: slice, walk: Floats | float = 0.0) -> Floats:
        """The sum of all terms, for some rows of the coefficients, in each record."""
        of_time = self._sum(inputs, rows, of_time=True) + walk
        others = self.levels[rows][:, inputs.groups] + self._sum(inputs, rows, of_time=False)
        return others + self.link.compounded(of_time)

    def mean_of_time(self, inputs: Inputs, rows: slice, weights: Floats) -> Floats:
        """The weighted sum over records of what time adds to their totals, as a column."""
        _, firsts, places = np.unique(inputs.periods, return_index=True, return_inverse=True)
        by_period = np.bincount(places, weights)[:, None]
        means = (
            self.link.compounded(self._sum(chunk, rows, of_time=True)) @ by_period[part]
            for part, chunk in inputs.take(firsts).chunks()
        )
        return np.asarray(sum(means))

    def _sum(self, inputs: Inputs, rows: slice, *, of_time: bool) -> Floats:
        totals = np.zeros((len(self.levels[rows]), len(inputs)))
        terms = [term for term in self.coefficients if term.is_of_time == of_time]
        if terms:
            for records, chunk in inputs.chunks():
                totals[:, records] = self.summed(terms, self.features(chunk), rows)
        return totals

    def summed(self, terms: Sequence[Term], features: Features, rows: slice) -> Floats:
        """The sum of some terms, for some rows of the coefficients, in each record."""
        coefficients, values = self._stacked(terms, features, rows)
        total, groups = coefficients @ values, features.inputs.groups
        for term in (term for term in terms if term.kind == "local"):
            total += self._departures(term, rows, groups) * features.effect(term)
        return total

    def pooled(
        self, terms: Sequence[Term], features: Features, rows: slice, weights: Floats, each: bool
    ) -> Floats:
        """The same, weighted and added up: over `each` group's records, or over all of them."""
        coefficients, values = self._stacked(terms, features, rows)
        groups, count = features.inputs.groups, self.levels.shape[1]
        sums = (one_a_record(groups, weights, count) @ values.T).T if each else values @ weights
        total: Floats = coefficients @ sums.reshape(len(values), -1)
        for term in (term for term in terms if term.kind == "local"):
            effects = np.bincount(groups, weights * features.effect(term)[0], count)
            if each:
                total += self._departures(term, rows, np.arange(count)) * effects
            else:
                own, shared = self.coefficients[term][rows], term.offsets * effects[:-1].sum()
                total += own @ (effects[:-1] - shared).astype(own.dtype)[:, None]
        return total

    def _stacked(
        self, terms: Sequence[Term], features: Features, rows: slice
    ) -> tuple[Floats, Floats]:
        """Less the local terms, whose features would take a row for every group."""
        plain = [term for term in terms if term.kind != "local"]
        coefficients = np.hstack([self.coefficients[term][rows] for term in plain])
        return coefficients, np.vstack([features.of(term) for term in plain])

    def _departures(self, term: Term, rows: slice, groups: Ints) -> Floats:
        """A group that the fit never saw has none."""
        assert term.offsets is not None
        own = self.coefficients[term][rows]
        is_seen = (groups >= 0) & (groups < own.shape[1])
        usual = own @ term.offsets.astype(own.dtype)[:, None]
        departures: Floats = (own.take(groups, axis=1, mode="clip") - usual) * is_seen
        return departures

    def forecast(self, table: pd.DataFrame, draws: bool) -> Floats:
        inputs = self.encoder.read(table, from_zero=self.form.from_zero)
        return self._expected(inputs, draws)

    def simulate(self, table: pd.DataFrame) -> Floats:
        inputs, rng = (
            self.encoder.read(table, from_zero=self.form.from_zero),
            np.random.default_rng(0),
        )
        # Some noise is the same for all the groups in a period, and so survives their sum.
        periods, places = np.unique(inputs.periods, return_inverse=True)
        shared = (
            rng.standard_normal((len(self.levels), len(periods)))
            * self._variance_of("shocks") ** 0.5
        )
        events = [term for term in self.coefficients if term.event]
        means = {term: self.coefficients[term][0] for term in events}
        varying = priors.EVENT_VARIATION * self.features(inputs).total(events, means)
        shocks = shared[:, places] + varying * rng.standard_normal(shared.shape)[:, places]
        observed = self.noise.draw(self._expected(inputs, True, shocks), inputs.groups, rng)
        return np.vstack([self._expected(inputs, False), observed[1:]])

    def _expected(self, inputs: Inputs, draws: bool, shocks: Floats | float = 0.0) -> Floats:
        walk = self._random_walk(inputs) + shocks if draws else 0.0
        return inputs.sizes * self.link.mean(self.totals(inputs, slice(None if draws else 1), walk))

    def _variance_of(self, kind: str) -> float:
        return sum(
            found.variance for term, found in self.term_evidence.items() if term.kind == kind
        )

    def _random_walk(self, inputs: Inputs) -> Floats | float:
        """Where the level may have gone since the last fitted period."""
        seasonality, variance = self.encoder.seasonality, self._variance_of("random_walk")
        if not seasonality or not variance:
            return 0.0
        ahead, places = np.unique((inputs.periods - seasonality.last).clip(0), return_inverse=True)
        spreads = np.sqrt(np.diff(ahead, prepend=0) * seasonality.walk_step_variance() * variance)
        steps = np.random.default_rng(1).standard_normal((len(self.levels), len(ahead))) * spreads
        steps[0] = 0
        walks: Floats = steps.cumsum(axis=1)[:, places]
        return walks
