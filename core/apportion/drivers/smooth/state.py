"""One form of the model at one set of coefficients, and its linearisation there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.smooth.inputs import CHUNK, Inputs, Reader
from apportion.drivers.smooth.lifts import Experiment
from apportion.drivers.smooth.links import Link
from apportion.drivers.smooth.lookups import Lookup, SparseDesign
from apportion.drivers.smooth.moments import Moments, Normal, Stretch
from apportion.drivers.smooth.noise import Noise
from apportion.drivers.smooth.terms import Features, Term

_USUAL_SIZE = 0.7


@dataclass(frozen=True, eq=False)
class Problem:
    """What a fit is given."""

    reader: Reader
    link: Link
    inputs: Inputs
    target: Floats
    level_means: Floats
    level_variance: float
    """The prior of each group's level."""
    experiments: tuple[Experiment, ...] = ()

    @cached_property
    def expected_size(self) -> float:
        """Of a driver's effect, in units: within the target's spread, and its share of the mean."""
        link = self.link
        if link.kind in ("odds", "chance_sum") or self.target.min() < 0:
            return _USUAL_SIZE
        whole = (1 if link.kind == "product" else link.level) / link.unit
        drivers = sum(variable.is_driver for variable in self.reader.variables)
        return min(_USUAL_SIZE, float(_USUAL_SIZE * whole / drivers**0.8))

    @cached_property
    def follows(self) -> Flags:
        """Whether a record's noise may be correlated with that of the record before it."""
        inputs = self.inputs
        follows = np.append(False, (np.diff(inputs.periods) == 1) & (np.diff(inputs.groups) == 0))
        follows[::CHUNK] = False
        return follows

    @cached_property
    def stretches(self) -> list[Stretch]:
        return [Stretch(chunk.groups, self.follows[rows]) for rows, chunk in self.inputs.chunks()]


class Lift(NamedTuple):
    expected: float
    slopes: Floats


@dataclass(frozen=True, eq=False)
class State:
    problem: Problem
    coefficients: Mapping[Term, Floats]
    variances: Mapping[Term, float]
    levels: Floats
    """Each group's departure from its prior mean."""
    noise: Noise
    latents: Mapping[int, Floats]
    known: Features | None = None
    """Features kept from an earlier state, where all records fit in one chunk."""

    @cached_property
    def terms(self) -> list[Term]:
        return list(self.coefficients)

    @cached_property
    def places(self) -> dict[Term, slice]:
        ends = np.cumsum([len(values) for values in self.coefficients.values()]).tolist()
        return dict(zip(self.terms, map(slice, [0, *ends], ends), strict=False))

    @cached_property
    def vector(self) -> Floats:
        return np.concatenate(list(self.coefficients.values()))

    @cached_property
    def prior_precisions(self) -> Floats:
        sizes = [len(values) for values in self.coefficients.values()]
        return np.repeat([1 / self.variances[term] for term in self.terms], sizes)

    @cached_property
    def total(self) -> Floats:
        """The sum of the terms in each record."""
        return np.concatenate([self._total(features) for _, features in self.chunks()])

    @cached_property
    def mean(self) -> Floats:
        return self.problem.inputs.sizes * self.problem.link.mean(self.total)

    @cached_property
    def spreads(self) -> Floats:
        return self.noise.spreads(self.mean, self.problem.inputs.groups)

    @cached_property
    def weights(self) -> Floats:
        """How far a unit of the terms moves each record, against its noise."""
        return self.problem.inputs.sizes * self.problem.link.slope(self.total) / self.spreads

    @cached_property
    def residuals(self) -> Floats:
        return (self.problem.target - self.mean) / self.spreads

    @cached_property
    def moments(self) -> Moments:
        moments = Moments(len(self.vector), len(self.levels))
        for stretch, (rows, features) in zip(self.problem.stretches, self.chunks(), strict=True):
            short = {term: lookup for term in self.terms if (lookup := features.lookup(term))}
            plain = [term for term in self.terms if term not in short]
            design = features.design(plain, self.coefficients, spare=2)
            design[:-2] *= self.weights[rows]
            design[-2], design[-1] = self.residuals[rows], self.weights[rows]
            moments.add(stretch, design, places := self._at(plain))
            if short:
                terms, lookups = _merged(short)
                rest = SparseDesign.of(lookups, design[-1])
                moments.add_sparse(stretch, design, places, rest, self._at(terms))
        return moments

    def _at(self, terms: Sequence[Term]) -> Ints:
        """Where these terms' coefficients are in the vector."""
        everywhere = np.arange(len(self.vector))
        return np.concatenate([everywhere[self.places[term]] for term in terms])

    def normal(self, noise: Noise) -> Normal:
        """The records' likelihood, at this noise's variance and correlation."""
        level_variance = self.problem.level_variance
        return self.moments.normal(noise.correlation, noise.variance, self.levels, level_variance)

    def with_tests(self, normal: Normal) -> Floats:
        """The products of the records and of the lift tests together."""
        if not self.problem.experiments:
            return normal.products
        return normal.products + self.tested.T @ self.tested

    @cached_property
    def tested(self) -> Floats:
        """One row a lift test: its slopes and its residual, in units of its error."""
        rows = np.empty((len(self.problem.experiments), len(self.vector) + 1))
        for row, experiment in zip(rows, self.problem.experiments, strict=True):
            expected, slopes = self.lift(experiment)
            row[:] = np.append(slopes, experiment.test.lift - expected) / experiment.error
        return rows

    def lift(self, experiment: Experiment) -> Lift:
        """The lift that the model expects of a test. The recorded mean is taken as known."""
        reader, link = self.problem.reader, self.problem.link
        expected, slopes = 0.0, np.zeros(len(self.vector))
        pairs = zip(experiment.recorded.chunks(), experiment.untested.chunks(), strict=True)
        for (_, facts), (_, others) in pairs:
            recorded, untested = (Features(reader, part, self.latents) for part in (facts, others))
            with_test, without = self._total(recorded), self._total(untested)
            expected += float(facts.sizes @ (link.mean(with_test) - link.mean(without)))
            change = recorded.design(self.terms, self.coefficients)
            change -= untested.design(self.terms, self.coefficients)
            slopes += change @ (facts.sizes * link.slope(without))
        whole = experiment.direction / experiment.share_seen(reader, self.latents)
        return Lift(whole * expected, whole * slopes)

    def chunks(self) -> Iterator[tuple[slice, Features]]:
        if self._features:
            yield slice(None), self._features
            return
        for rows, inputs in self.problem.inputs.chunks():
            yield rows, Features(self.problem.reader, inputs, self.latents)

    def but(self, **changes: object) -> "State":
        return replace(self, known=self._features, **changes)  # type: ignore[arg-type]

    def with_noise(self, noise: Noise) -> "State":
        state = self.but(noise=noise)
        state.__dict__["total"] = self.total
        return state

    def moved(self, step: Floats, level_steps: Floats) -> "State":
        vector = self.vector + step
        coefficients = {term: vector[place] for term, place in self.places.items()}
        latents = dict(self.latents)
        latents |= {t.variables[0]: v for t, v in coefficients.items() if t.kind == "latents"}
        levels = self.levels + level_steps
        return self.but(coefficients=coefficients, latents=latents, levels=levels)

    def with_terms(self, terms: Sequence[Term], variance: float) -> "State":
        """New terms start from zero, and latents from where they are."""
        first = Features(self.problem.reader, self.problem.inputs.take(slice(1)), self.latents)
        coefficients, variances = dict(self.coefficients), dict(self.variances)
        for term in terms:
            if term.kind == "latents":
                coefficients[term], variances[term] = self.latents[term.variables[0]], 1.0
            else:
                coefficients[term], variances[term] = np.zeros(len(first.of(term))), variance
        return self.but(coefficients=coefficients, variances=variances)

    def without(self, terms: Sequence[Term]) -> "State":
        kept = {term: values for term, values in self.coefficients.items() if term not in terms}
        return self.but(coefficients=kept)

    @cached_property
    def _features(self) -> Features | None:
        if len(self.problem.inputs) > CHUNK:
            return None
        known, problem = self.known, self.problem
        if known and known.inputs is problem.inputs and known.reader is problem.reader:
            return known.at(self.latents)
        return Features(problem.reader, problem.inputs, self.latents)

    def _total(self, features: Features) -> Floats:
        levels = (self.problem.level_means + self.levels)[features.inputs.groups]
        total: Floats = levels + features.total(self.terms, self.coefficients)
        return total


def _merged(lookups: Mapping[Term, Lookup]) -> tuple[list[Term], list[Lookup]]:
    """The terms of time have the same codes, and so become one lookup."""
    of_time = [term for term in lookups if term.is_of_time]
    others = [term for term in lookups if not term.is_of_time]
    merged = [lookups[term] for term in others]
    if of_time:
        table = np.vstack([lookups[term].table for term in of_time])
        merged.append(lookups[of_time[0]]._replace(table=table))
    return others + of_time, merged
