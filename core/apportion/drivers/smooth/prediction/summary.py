"""What was fitted, in tables for an analyst."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.measures.effects import at_levels, seen_values
from apportion.drivers.model import DriverModel
from apportion.drivers.records import Records
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.smooth.model.terms import Term
from apportion.drivers.smooth.prediction.posterior import FormPosterior
from apportion.wording import listing

_PATTERN_WORDS = {
    "trend": "Trend",
    "curved_trend": "Curved trend",
    "random_walk": "Wandering level",
    "shocks": "Shocks that all groups share",
    "year": "Yearly season",
    "year_shape": "Uneven yearly season",
    "year_detail": "Short yearly peaks",
    "month": "Monthly cycle",
    "week": "Weekly cycle",
    "day": "Daily cycle",
    "step": "A lasting step in the level",
    "product": "Interaction of {}",
    "interaction": "Interaction of {}",
    "bends": "Free-form curve of {}",
    "details": "Fine detail in the curve of {}",
    "local": "An effect of {} that differs between groups",
    "drift": "An effect of {} that changes over time",
    "hidden": "A hidden cause that moves with {}",
}
_LEAST_SWING = 0.1
"""Very many records make a smaller drift certain, though it changes no decision."""
_LEAST_SHOWN_CHANCE = 0.5
_LEVELS = 25


def forms(
    records: Records, weighed: Sequence[ModelForm], posteriors: Sequence[FormPosterior]
) -> pd.DataFrame:
    weights = {posterior.form: posterior.weight for posterior in posteriors}
    grouped, starts = bool(records.settings.group), any(form.from_zero for form in weighed)
    table = pd.DataFrame(
        {
            "form": [form.describe(grouped=grouped, carries_over=starts) for form in weighed],
            "weight": [weights.get(form, 0.0) for form in weighed],
        }
    )
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def patterns(posteriors: Sequence[FormPosterior]) -> pd.DataFrame:
    chances: dict[str, float] = defaultdict(float)
    for posterior in posteriors:
        own: dict[str, float] = defaultdict(float)
        for term, found in posterior.term_evidence.items():
            if term.event:
                own[term.event.name] = found.chance
            elif term.kind in _PATTERN_WORDS:
                names = sorted(posterior.encoder.variables[j].name for j in term.variables)
                words = _PATTERN_WORDS[term.kind].format(listing(names) if names else "")
                own[words] = max(own[words], found.chance)
        for words, chance in own.items():
            chances[words] += posterior.weight * chance
    likely = {words: chance for words, chance in chances.items() if chance >= _LEAST_SHOWN_CHANCE}
    return pd.DataFrame({"pattern": list(likely), "chance": list(likely.values())})


def drifting(posteriors: Sequence[FormPosterior]) -> list[str]:
    chances: dict[str, float] = defaultdict(float)
    for posterior in posteriors:
        for term, found in posterior.term_evidence.items():
            if term.kind == "drift" and _swing(posterior, term) > _LEAST_SWING:
                name = posterior.encoder.variables[term.variables[0]].name
                chances[name] += posterior.weight * found.chance
    return [name for name, chance in chances.items() if chance >= _LEAST_SHOWN_CHANCE]


def _swing(posterior: FormPosterior, drift: Term) -> float:
    """From an effect's weakest period to its strongest, as a share of its usual size."""
    seasonality, coefficients = posterior.encoder.seasonality, posterior.coefficients
    assert seasonality
    waves = seasonality.drifts(np.linspace(seasonality.first, seasonality.last))
    (curve,) = (t for t in coefficients if t.kind == "curve" and t.variables == drift.variables)
    return float(np.ptp(coefficients[drift][0] @ waves) / abs(coefficients[curve][0].sum() or 1))


def shapes(
    model: DriverModel, records: Records, posteriors: Sequence[FormPosterior]
) -> pd.DataFrame:
    rows = []
    for name in records.settings.drivers:
        curve = "One effect for each category"
        if records.kinds[name] != "category":
            values = seen_values(model, records, name)
            high = values.quantile(0.98)
            high = high if high > values.min() else values.max()
            count = 2 if values.nunique() == 2 else _LEVELS
            levels = np.linspace(values.min(), high, count).tolist()
            curve = _curve_words(model.expect(at_levels(model, records, name, levels)).rows)
        half_lives, delays = _carry_over(name, posteriors)
        lower, middle, upper = np.quantile(half_lives, _tails(records.settings.level))
        rows.append((name, curve, middle, lower, upper, np.median(delays)))
    columns = ["driver", "curve", "half_life", "half_life_lower", "half_life_upper", "peak_delay"]
    return pd.DataFrame(rows, columns=columns)


def _tails(level: float) -> list[float]:
    return [(1 - level) / 2, 0.5, (1 + level) / 2]


def _carry_over(name: str, posteriors: Sequence[FormPosterior]) -> tuple[Floats, Floats]:
    """Draws of the periods in which the effect halves after its peak, and of that peak's delay."""
    half_lives, delays = [], []
    for posterior in posteriors:
        for j, variable in enumerate(posterior.encoder.variables):
            if (
                variable.name == name
                and variable.response
                and (adstock := variable.response.adstock)
            ):
                draws = posterior.latent_draws[j]
                half_lives.append(np.log(0.5) / np.log(adstock.retention(draws)))
                delays.append(adstock.delay(draws))
    return np.concatenate(half_lives or [np.zeros(1)]), np.concatenate(delays or [np.zeros(1)])


def _curve_words(curves: Floats) -> str:
    """From the estimate and draws of the mean target at evenly spaced levels."""
    changes = curves - curves[:, :1]
    curve, spread = changes[0], changes[1:].std(axis=0)
    if (np.abs(curve) <= 2 * spread).all():
        return "Not known"
    direction = "Rising" if curve[-1] > 0 else "Falling"
    if len(curve) == 2:
        return direction
    height = np.ptp(curve)
    for sign, turned, returned in ((1, "Peaked", "Arched"), (-1, "Dipping", "U-shaped")):
        turn = np.argmax(sign * curve)
        back = sign * (changes[:, turn] - changes[:, -1])
        if min(sign * curve[turn], back[0]) > 0.1 * height and back[0] > 2 * back[1:].std():
            return returned if back[0] > 0.6 * height else turned
    rises = np.diff(curve) / curve[-1]
    steepest = np.convolve(rises, np.ones(3), "valid")
    early, late = rises[:3].sum(), rises[-3:].sum()
    if np.abs(curve / curve[-1] - np.linspace(0, 1, len(curve))).max() < 0.07:
        return f"{direction} in a straight line"
    if max(early, late) < 0.5 * steepest.max():
        return f"{direction} in a step" if steepest.max() > 0.7 else f"{direction}, S-shaped"
    return f"{direction} ever faster" if late > early else f"{direction}, with diminishing returns"
