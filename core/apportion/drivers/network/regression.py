"""A regression on small tables, each shrunk by as much as the records call for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.smooth.model.links import Link

_PRIOR_WEIGHT = 1.0
"""A block's usual size counts as much as one of its coefficients that is known exactly."""
_ROUNDS_OF_SIZES = 8
_MOST_STEPS = 12
_SETTLED = 0.02  # The root mean square step of the sum, in its own unit and over the noise.
_LEAST_NOISE = 1e-4  # Of the link's unit, so that a target without noise has a finite likelihood.
_CHUNK = 10_000  # Records whose features are held at once.


class PriorBlock(NamedTuple):
    """Neighbouring columns whose coefficients are normal, with one size that is learned."""

    columns: int
    usual_size: float


@dataclass(frozen=True, eq=False)
class TableTerm:
    """A small table: a value for each combination of its variables' states, the last fastest."""

    variables: tuple[int, ...]
    basis: Floats
    """Cells × coefficients."""
    blocks: tuple[PriorBlock, ...]
    origin: Floats | None = None
    """For a curve, the basis where it starts to rise."""

    def scaled(self, factor: float) -> "TableTerm":
        """With a prior that is so many times as large."""
        blocks = tuple(PriorBlock(columns, size * factor) for columns, size in self.blocks)
        return replace(self, blocks=blocks)

    @property
    def usual_sizes(self) -> Floats:
        """By coefficient."""
        return np.concatenate([np.full(*block) for block in self.blocks])


Design = Sequence[tuple[TableTerm, Ints]]
"""Terms, each with the cell of every record."""


@dataclass(frozen=True, eq=False)
class Regression:
    link: Link
    is_yes_no: bool
    target: Floats
    sums: Floats
    """Each record's sum of terms."""
    noise: float
    """The standard deviation of a target that is not yes/no, in the link's unit."""
    coefficients: Floats
    sizes: Floats
    """The prior standard deviation of each coefficient."""
    covariance_root: Floats
    log_evidence: float = -np.inf

    @classmethod
    def start(cls, link: Link, target: Floats, *, is_yes_no: bool) -> "Regression":
        none = np.empty(0)
        return cls(link, is_yes_no, target, np.zeros(len(target)), 0.5, none, none, none)

    @property
    def freedom(self) -> float:
        """The effective number of parameters."""
        variances = (self.covariance_root**2).sum(axis=1)
        return float((1 - variances / self.sizes**2).clip(0).sum())

    @cached_property
    def linearised(self) -> tuple[Floats, Floats]:
        """The weight, but for the noise, and the residual that stand in for each record."""
        mean, slope = self.link.mean(self.sums), self.link.slope(self.sums).clip(1e-9)
        variance = (mean * (1 - mean)).clip(1e-4) if self.is_yes_no else self.link.unit**2
        if self.link.kind == "product":
            variance = variance * self.link.level**2
        return slope**2 / variance, (self.target - mean) / slope

    def moved_to(self, design: Design, target: Floats) -> "Regression":
        """The same coefficients on other records, to start from."""
        return replace(self, target=target, sums=_summed(design, self.coefficients))

    def fitted(self, design: Design) -> "Regression":
        """By Gauss-Newton steps from this fit's sums, with MacKay's updates of the sizes."""
        fit = self
        for _ in range(_MOST_STEPS):
            before, fit = fit, fit._stepped(design, fit.sizes if fit is not self else None)
            step = before.linearised[0] @ (fit.sums - before.sums) ** 2 / len(self.target)
            is_linear = self.link.kind == "sum" and not self.is_yes_no
            if is_linear or step < (_SETTLED * fit.noise) ** 2:
                break
        return fit

    def _stepped(self, design: Design, sizes: Floats | None) -> "Regression":
        weights, residuals = self.linearised
        working, count = self.sums + residuals, len(weights)
        gram, moments = normal_equations(design, weights, working)
        squares = float(weights @ working**2)
        blocks = [block for term, _ in design for block in term.blocks]
        owner = np.repeat(np.arange(len(blocks)), [block.columns for block in blocks])
        usual = np.array([block.usual_size for block in blocks])
        rounds = _ROUNDS_OF_SIZES if sizes is None else _ROUNDS_OF_SIZES // 3
        sizes, noise = usual[owner] if sizes is None else sizes, self.noise
        for left in range(rounds, -1, -1):
            noise = 1.0 if self.is_yes_no else noise
            root = cho_factor(gram * np.outer(sizes, sizes) / noise**2 + np.eye(len(sizes)))[0]
            coefficients = sizes * cho_solve((root, False), sizes * moments / noise**2)
            inverse = np.triu(lapack.dtrtri(root)[0])
            if left:
                known = 1 - (inverse**2).sum(axis=1)
                spread = np.bincount(owner, coefficients**2) + _PRIOR_WEIGHT * usual**2
                sizes = np.sqrt(spread / (np.bincount(owner, known) + _PRIOR_WEIGHT))[owner]
                error = max(squares - coefficients @ (2 * moments - gram @ coefficients), 0)
                noise = max(np.sqrt(error / max(count - known.sum(), 1)), _LEAST_NOISE)
        factor = inverse * sizes[:, None]
        sums = _summed(design, coefficients)
        fit = replace(self, sums=sums, noise=noise, coefficients=coefficients, sizes=sizes)
        occam = np.log(np.diag(root)).sum() + ((coefficients / sizes) ** 2).sum() / 2
        return replace(fit, covariance_root=factor, log_evidence=fit._likelihood() - occam)

    @property
    def target_noise(self) -> float:
        """The noise in the target's unit."""
        return self.noise * self.link.unit * (self.link.level if self.link.kind == "product" else 1)

    def _likelihood(self) -> float:
        mean = self.link.mean(self.sums)
        if self.is_yes_no:
            return float(np.log(np.where(self.target, mean, 1 - mean).clip(1e-9)).sum())
        errors = (self.target - mean) / self.target_noise
        return float(-errors @ errors / 2 - len(errors) * np.log(self.target_noise))


def _summed(design: Design, coefficients: Floats) -> Floats:
    parts = zip(design, by_term([term for term, _ in design], coefficients), strict=True)
    sums: Floats = sum(((term.basis @ own)[cells] for (term, cells), own in parts), np.zeros(1))
    return sums


def features_of(design: Design, rows: slice = slice(None)) -> Floats:
    return np.hstack([term.basis[cells[rows]] for term, cells in design])


def normal_equations(design: Design, weights: Floats, working: Floats) -> tuple[Floats, Floats]:
    columns = sum(term.basis.shape[1] for term, _ in design)
    gram, moments = np.zeros((columns, columns)), np.zeros(columns)
    for start in range(0, len(weights), _CHUNK):
        rows = slice(start, start + _CHUNK)
        features, roots = features_of(design, rows), np.sqrt(weights[rows])
        features *= roots[:, None]
        gram += features.T @ features
        moments += (roots * working[rows]) @ features
    return gram, moments


def by_term(terms: Sequence[TableTerm], coefficients: Floats) -> list[Floats]:
    """Split along the last axis."""
    return np.split(coefficients, np.cumsum([term.basis.shape[1] for term in terms])[:-1], axis=-1)
