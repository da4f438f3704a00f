"""The model made linear around one set of parameters, which is what each step of a fit solves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.smooth.inference.normal_equations import (
    CrossProducts,
    NormalEquations,
    RecordRun,
    RunSums,
)
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.features import Features
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.smooth.model.inputs import CHUNK, Encoder
from apportion.drivers.smooth.model.likelihood import Noise
from apportion.drivers.smooth.model.links import Link
from apportion.drivers.smooth.model.parameters import Parameters, Problem
from apportion.drivers.smooth.model.sparse_features import IndexedFeatures, SparseDesign
from apportion.drivers.smooth.model.terms import Term, plain_terms, time_terms


@dataclass(frozen=True, eq=False)
class ChunkedProblem(Problem):
    @cached_property
    def runs(self) -> list[RecordRun]:
        follows = self.follows
        return [
            RecordRun(chunk.groups, follows[rows] if follows.any() else None)
            for rows, chunk in self.inputs.chunks()
        ]


@dataclass(frozen=True, eq=False)
class State(Parameters):
    problem: ChunkedProblem

    @cached_property
    def cross_products(self) -> CrossProducts:
        runs, weights, residuals = self.problem.runs, self.weights, self.residuals

        def summed(rows: slice, features: Features) -> tuple[RecordRun, RunSums, Ints]:
            short = {term: form for term in self.terms if (form := features.indexed_form(term))}
            plain = [term for term in self.terms if term not in short]
            design = self.design(features, plain, spare=2)
            design[:-2] *= weights[rows]
            design[-2], design[-1] = residuals[rows], weights[rows]
            terms, indexed = _merged(short, self.time_slopes(features)) if short else ([], [])
            rest = SparseDesign.of(indexed, design[-1]) if short else None
            run = runs[rows.start // CHUNK]
            return run, RunSums.of(run, design, rest), self.at(terms + plain)

        cross_products = CrossProducts(len(self.vector), len(self.levels))
        for parts in self.by_chunk(summed):
            cross_products.add(*parts)
        cross_products.add_squares(self.noise.clustering.hidden_squares)
        return cross_products

    def at(self, terms: Sequence[Term]) -> Ints:
        """Where these terms' coefficients are in the vector."""
        everywhere = np.arange(len(self.vector))
        return np.concatenate([everywhere[self.places[term]] for term in terms])

    def normal(self, noise: Noise) -> NormalEquations:
        """The records' likelihood, at this noise's variance and correlation."""
        level_variance = self.problem.level_variance
        return self.cross_products.normal(
            noise.correlation, noise.variance, self.levels, level_variance
        )

    def with_tests(self, normal: NormalEquations) -> Floats:
        """The products of the records and of the lift tests together."""
        if not self.problem.tests:
            return normal.products
        return normal.products + self.tested.T @ self.tested


def _merged(
    indexed: Mapping[Term, IndexedFeatures], time_slopes: Floats
) -> tuple[list[Term], list[IndexedFeatures]]:
    """The terms of time have the same codes, and so become one table."""
    of_time = [term for term in indexed if term.is_of_time]
    others = [term for term in indexed if not term.is_of_time]
    merged = [indexed[term] for term in others]
    if of_time:
        table = np.vstack([indexed[term].table for term in of_time])
        merged.append(indexed[of_time[0]]._replace(table=table, scales=time_slopes))
    return others + of_time, merged


def first_state(encoder: Encoder, form: ModelForm) -> State:
    """Every group at its mean, and every term at zero."""
    encoder = encoder.saturating_first() if form.saturates_first else encoder
    inputs, target = encoder.read(from_zero=form.from_zero), encoder.records.target
    family, per_size = form.family, target / inputs.sizes
    counts = np.bincount(inputs.groups)
    level = float(per_size.mean())
    means = np.bincount(inputs.groups, per_size) / counts
    spread = float(np.std(per_size - means[inputs.groups]) or per_size.std() or 1.0)
    if family == "yes_no":
        level = float(np.clip(level, 1e-6, 1 - 1e-6))
    is_mix = any(variable.cost for variable in encoder.variables)
    link = Link.of(form.link, family, level, spread, compounds=is_mix and target.min() >= 0)
    if family == "continuous":
        level_means, level_variance = link.terms(means), priors.FLAT_VARIANCE
    else:
        level_means = link.terms((means * counts + level) / (counts + 1))
        level_variance = priors.EVENT_LEVEL_VARIANCE
    problem = ChunkedProblem(encoder, link, inputs, target, level_means, level_variance)
    noise = Noise(
        family,
        level=float(target.mean()) if target.min() >= 0 else 0.0,
        variance=(spread / 2) ** 2 if family == "continuous" else 1.0,
        group_spreads=encoder.sizes[:-1],
        overdispersion=max(spread**2 - level, 1e-4) / level**2 if family == "count" else 0.0,
    )
    terms = time_terms(encoder, inputs) + [
        term for term in plain_terms(encoder) if term.kind != "latents"
    ]
    empty = State(problem, {}, {}, np.zeros(len(counts)), noise, first_latents(encoder))
    return empty.with_terms([Term("constant")], priors.FLAT_VARIANCE).with_terms(terms, 0.1)


def first_latents(encoder: Encoder) -> dict[int, Floats]:
    return {
        j: np.zeros(variable.response.latents)
        for j, variable in enumerate(encoder.variables)
        if variable.response
    }
