"""One form of the model: what it is given, and its expected target at one set of parameters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.clusters import price_clusters
from apportion.drivers.smooth.model.effect_prior import EffectPrior
from apportion.drivers.smooth.model.features import Features
from apportion.drivers.smooth.model.inputs import CHUNK, Encoder, Inputs
from apportion.drivers.smooth.model.lift_tests import PlacedTest
from apportion.drivers.smooth.model.likelihood import Noise
from apportion.drivers.smooth.model.links import Link
from apportion.drivers.smooth.model.terms import Term
from apportion.threads import each_of

R = TypeVar("R")

_MANY_FEATURES = 300


@dataclass(frozen=True, eq=False)
class Problem:
    """What a fit is given."""

    encoder: Encoder
    link: Link
    inputs: Inputs
    target: Floats
    level_means: Floats
    level_variance: float
    """The prior of each group's level."""
    tests: tuple[PlacedTest, ...] = ()

    @cached_property
    def effect_prior(self) -> EffectPrior:
        """Of the drivers that have a curve, in their order."""
        link, variables = self.link, self.encoder.variables
        size, roi = priors.USUAL_SIZE, 1.0
        if link.kind not in ("odds", "chance_sum") and self.target.min() >= 0:
            whole = (1 if link.kind == "product" else link.level) / link.unit
            size = priors.usual_size(whole, sum(variable.is_driver for variable in variables))
        if costs := [variable.cost for variable in variables if variable.cost]:
            mean = float(np.abs(self.encoder.records.target).mean())
            roi = priors.usual_roi(mean, sum(costs), len(costs))
        return EffectPrior.of([variable for variable in variables if variable.response], size, roi)

    @cached_property
    def usual_sizes(self) -> dict[int, float]:
        """Of each driver's curve, in units. A paid driver's is that which gives the usual ROI."""
        prior, inputs, sizes = self.effect_prior, self.inputs, {}
        slopes = inputs.sizes * self.link.slope(np.zeros(1))
        for j, variable in enumerate(self.encoder.variables):
            sizes[j] = prior.usual_size
            if variable.cost:
                roi = np.mean(variable.roi_range or prior.usual_roi)
                bought = np.mean(slopes * inputs.series[j][inputs.cells])
                sizes[j] = float(roi * variable.cost / max(bought, 1e-9 * slopes.mean()))
        return sizes

    @property
    def is_chunked(self) -> bool:
        return len(self.inputs) > CHUNK

    def scope(self, *variables: int) -> float:
        """The factor on the prior size of a term in these variables: little spend can do little."""
        paid = (self.usual_sizes[j] for j in variables if self.encoder.variables[j].cost)
        return min([1.0, *(size / priors.USUAL_SIZE for size in paid)])

    @cached_property
    def clusters(self) -> Ints | None:
        return price_clusters(self.encoder, self.inputs)

    @cached_property
    def follows(self) -> Flags:
        """Whether a record's noise may be correlated with that of the record before it."""
        inputs = self.inputs
        follows = np.append(False, (np.diff(inputs.periods) == 1) & (np.diff(inputs.groups) == 0))
        follows[::CHUNK] = False
        return follows


class ExpectedLift(NamedTuple):
    expected: float
    slopes: Floats


@dataclass(frozen=True, eq=False)
class Parameters:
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
        return np.concatenate([*self.by_chunk(lambda _, features: self._total(features))])

    @cached_property
    def mean(self) -> Floats:
        return self.problem.inputs.sizes * self.problem.link.mean(self.total)

    @cached_property
    def event_effects(self) -> Floats:
        """What holidays and peaks add to each record, in the target's unit."""
        events = [term for term in self.terms if term.event]
        effects = [
            features.total(events, self.coefficients) * self.time_slopes(features)
            for _, features in self.chunks()
        ]
        slopes = self.problem.inputs.sizes * self.problem.link.slope(self.total)
        return np.concatenate(effects) * slopes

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
    def tested(self) -> Floats:
        """One row a lift test: its slopes and its residual, in units of its error."""
        rows = np.empty((len(self.problem.tests), len(self.vector) + 1))
        for row, placed in zip(rows, self.problem.tests, strict=True):
            expected, slopes = self.lift(placed)
            row[:] = np.append(slopes, placed.test.lift - expected) / placed.error
        return rows

    def lift(self, placed: PlacedTest) -> ExpectedLift:
        """The lift that the model expects of a test. The recorded mean is taken as known."""
        encoder, link = self.problem.encoder, self.problem.link
        expected, slopes = 0.0, np.zeros(len(self.vector))
        pairs = zip(placed.recorded.chunks(), placed.untested.chunks(), strict=True)
        for (_, facts), (_, others) in pairs:
            recorded, untested = (Features(encoder, part, self.latents) for part in (facts, others))
            with_test, without = self._total(recorded), self._total(untested)
            expected += float(facts.sizes @ (link.mean(with_test) - link.mean(without)))
            change = recorded.design(self.terms, self.coefficients)
            change -= untested.design(self.terms, self.coefficients)
            slopes += change @ (facts.sizes * link.slope(without))
        whole = placed.direction / placed.share_seen(encoder, self.latents)
        return ExpectedLift(whole * expected, whole * slopes)

    def design(self, features: Features, terms: Sequence[Term], spare: int = 0) -> Floats:
        """The slope of the total along these terms' coefficients, above some `spare` rows."""
        design = features.design(terms, self.coefficients, spare)
        if self.problem.link.compounding:
            sizes = [len(self.coefficients[term]) for term in terms]
            of_time = np.flatnonzero(np.repeat([term.is_of_time for term in terms], sizes))
            design[of_time] *= self.time_slopes(features)
        return design

    def time_slopes(self, features: Features) -> Floats:
        return 1 + self.problem.link.compounding * self._of_time(features)

    def chunks(self) -> Iterator[tuple[slice, Features]]:
        if self._features:
            yield slice(0, None), self._features
            return
        for rows, inputs in self.problem.inputs.chunks():
            yield rows, Features(self.problem.encoder, inputs, self.latents)

    def by_chunk(self, work: Callable[[slice, Features], R]) -> Iterator[R]:
        """Chunks with many features take turns, since each holds hundreds of megabytes."""
        features = sum(len(each) for t, each in self.coefficients.items() if not t.is_of_time)
        at_once = self.problem.is_chunked and features < _MANY_FEATURES
        return each_of(lambda part: work(*part), self.chunks(), in_parallel=at_once)

    def but(self, **changes: object) -> Self:
        return replace(self, known=self._features, **changes)  # type: ignore[arg-type]

    def with_noise(self, noise: Noise, **changes: object) -> Self:
        """Other `changes` must leave the expected target as it is, too."""
        changed = self.but(noise=noise, **changes)
        changed.__dict__["total"] = self.total
        return changed

    def with_plain_noise(self) -> Self:
        return self.but(noise=self.noise.for_other_records())

    def moved(self, step: Floats, level_steps: Floats) -> Self:
        vector = self.vector + step
        coefficients = {term: vector[place] for term, place in self.places.items()}
        latents = dict(self.latents)
        latents |= {t.variables[0]: v for t, v in coefficients.items() if t.kind == "latents"}
        levels = self.levels + level_steps
        return self.but(coefficients=coefficients, latents=latents, levels=levels)

    def with_terms(self, terms: Sequence[Term], variance: float) -> Self:
        """New terms start from zero, and latents from where they are."""
        first = Features(self.problem.encoder, self.problem.inputs.take(slice(1)), self.latents)
        coefficients, variances = dict(self.coefficients), dict(self.variances)
        for term in terms:
            if term.kind == "latents":
                coefficients[term], variances[term] = self.latents[term.variables[0]], 1.0
            else:
                coefficients[term], variances[term] = np.zeros(len(first.of(term))), variance
        return self.but(coefficients=coefficients, variances=variances)

    def without(self, terms: Sequence[Term]) -> Self:
        kept = {term: values for term, values in self.coefficients.items() if term not in terms}
        return self.but(coefficients=kept)

    @cached_property
    def _features(self) -> Features | None:
        if self.problem.is_chunked:
            return None
        known, problem = self.known, self.problem
        if known and known.inputs is problem.inputs and known.encoder is problem.encoder:
            return known.at(self.latents)
        return Features(problem.encoder, problem.inputs, self.latents)

    def _total(self, features: Features) -> Floats:
        levels = (self.problem.level_means + self.levels)[features.inputs.groups]
        others = [term for term in self.terms if not term.is_of_time]
        total: Floats = levels + features.total(others, self.coefficients)
        return total + self._of_time(features)

    def _of_time(self, features: Features) -> Floats:
        terms = [term for term in self.terms if term.is_of_time]
        return self.problem.link.compounded(features.total(terms, self.coefficients))
