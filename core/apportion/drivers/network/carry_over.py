"""How long each driver carries over, which must be settled before it can be cut into states."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import ndtri, softmax

from apportion.arrays import Floats, Ints
from apportion.drivers.network.regression import Regression, TableTerm, features_of
from apportion.drivers.network.timeline import NetworkTimeline
from apportion.drivers.smooth.model.adstock import Adstock

_CHANCE_OF_NONE = 0.4
_ODDS_OF_IDLE = 0.25  # As in the smooth model, a fifth of drivers do nothing.
_DECAYS = ndtri(np.array([0.25, 0.45, 0.6, 0.73, 0.84, 0.92, 0.97]))
"""Latents of the smooth model's prior. Quicker decays hardly differ from none."""
_DELAYS = {0.0: 0.85, 1.4: 0.1, 1.9: 0.05}  # Latents with their chances, as in that prior.
_AS_GOOD_AS_NONE = 0.85
"""Of the effect, in its own period. So little carry-over would only blur the state of zero."""
_TAIL = 0.005  # Of the effect. Without it, a driver that has long been off is exactly zero.
_SWEEPS = 2


def learn_carry_over(
    timeline: NetworkTimeline,
    rows: Ints,
    design: dict[str, tuple[TableTerm, Ints]],
    curve_of: Callable[[str, Floats], TableTerm],
    start: Regression,
) -> NetworkTimeline:
    """With the weights of the lags, for each driver that carries over.

    `design` has a smooth curve for each number, at the records in `rows`. One driver at a time,
    every candidate is weighed by its evidence, and the weights are their average.
    """
    found: dict[str, Floats] = {}
    errors: dict[str, float] = {}
    design, each = dict(design), np.arange(len(rows))
    candidates = {n: _candidates(a) for n, a in timeline.adstocks.items() if n in design}
    for _ in range(_SWEEPS if candidates else 0):
        start = fit = start.fitted(list(design.values()))
        weights, residuals = fit.linearised
        roots = np.sqrt(weights)[:, None] / fit.noise
        features = features_of(list(design.values())) * fit.sizes * roots
        working, gram = (fit.sums + residuals) * roots[:, 0], features.T @ features
        owner = np.repeat(list(design), [term.basis.shape[1] for term, _ in design.values()])
        for name, (kernels, prior) in candidates.items():
            own = owner == name
            carried = [timeline.carried(name, kernel)[rows] for kernel in kernels]
            curves = [curve_of(name, values) for values in carried]
            sizes = fit.sizes[own].clip(curves[0].usual_sizes)
            tried = np.stack([term.basis for term in curves]) * sizes * roots
            evidence, fitted = _weighed(tried, features[:, ~own], gram[~own][:, ~own], working)
            odds = evidence + np.log(prior)
            # A long carry-over flattens a driver, which is also how to fit one that does nothing.
            odds[0] = np.logaddexp(odds[0], np.log(_ODDS_OF_IDLE))
            chances, term = softmax(odds), curves[0]
            # A curve is centred, so its value at the start of its rise is minus its mean effect.
            effects = (np.array([each.origin for each in curves]) * sizes * fitted).sum(axis=1)
            spread = np.sqrt(chances @ (effects - chances @ effects) ** 2)
            errors[name] = float(spread * fit.link.slope(fit.sums).mean())
            found.pop(name, None)
            if chances[0] < 0.5 and chances @ kernels[:, 0] < _AS_GOOD_AS_NONE:
                found[name] = _without_tail(chances @ kernels)
                term = curve_of(name, timeline.carried(name, found[name])[rows])
            features[:, own] = term.basis * sizes * roots
            design[name] = term, each
            gram[:, own] = features.T @ features[:, own]
            gram[own] = gram[:, own].T
    return replace(timeline, carry_over=found, carry_over_errors=errors)


def _without_tail(weights: Floats) -> Floats:
    kept = weights[: np.searchsorted(weights.cumsum(), 1 - _TAIL) + 1]
    scaled: Floats = kept / kept.sum()
    return scaled


def _candidates(adstock: Adstock) -> tuple[Floats, Floats]:
    """Weights of the lags, one row a candidate, and their prior chances. The first is none."""
    latents = np.array([(decay, delay) for delay in _DELAYS for decay in _DECAYS])
    chances = np.repeat(list(_DELAYS.values()), len(_DECAYS)) / len(_DECAYS)
    kernels = np.vstack([np.eye(1, adstock.lags), adstock.weights(latents)])
    return kernels, np.append(_CHANCE_OF_NONE, (1 - _CHANCE_OF_NONE) * chances)


def _weighed(tried: Floats, others: Floats, gram: Floats, working: Floats) -> tuple[Floats, Floats]:
    """The log evidence and the coefficients of each candidate's features, beside the others.

    The noise and all the coefficients are standard normal.
    """
    root = cho_factor(gram + np.eye(len(gram)))
    count, records, columns = tried.shape
    across = others.T @ tried.transpose(1, 0, 2).reshape(records, -1)
    solved = cho_solve(root, across).T.reshape(count, columns, -1)
    shared = across.T.reshape(count, columns, -1).transpose(0, 2, 1)
    precision = tried.transpose(0, 2, 1) @ tried - solved @ shared + np.eye(columns)
    moments = working @ tried - solved @ (working @ others)
    fitted = np.linalg.solve(precision, moments[..., None])[..., 0]
    return ((moments * fitted).sum(axis=1) - np.linalg.slogdet(precision)[1]) / 2, fitted
