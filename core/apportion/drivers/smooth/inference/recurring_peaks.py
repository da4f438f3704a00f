"""Finding the days on which the residuals jump in every year, whatever the occasion."""

import calendar
from functools import lru_cache

import numpy as np
from dateutil.easter import easter

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.events import Event, day_numbers, shopping_days
from apportion.drivers.smooth.model.terms import Term

_LONGEST_STEP = 14
"""In days. The peaks of longer periods are the season's to describe."""
_MOST_PEAKS = 40
_TAILS = 4
"""Of the loss that judges a peak, so that one wild period cannot make one."""
_LEAST_GAIN = 6.0
"""In log likelihood: about the log of the number of rules, of which one is picked."""
_NORMAL_MAD = 0.6745
_AROUND_EASTER = {
    "Carnival": -47,
    "three weeks before Easter": -21,
    "two weeks before Easter": -14,
    "Palm Sunday": -7,
    "Maundy Thursday": -3,
    "Good Friday": -2,
    "Easter Saturday": -1,
    "Easter Monday": 1,
    "the week after Easter": 7,
    "Ascension Day": 39,
    "Whit Monday": 50,
}


def promising_peaks(state: State) -> list[Term]:
    """The best rule is taken out of the residuals, and then the next, while any explains enough."""
    seasonality, inputs = state.problem.encoder.seasonality, state.problem.inputs
    if (
        not seasonality
        or not seasonality.days
        or not seasonality.sees_years
        or not 1 <= seasonality.step_days <= _LONGEST_STEP
    ):
        return []
    periods = (inputs.periods - seasonality.first).astype(int)
    counts = np.bincount(periods)
    errors = np.bincount(periods, state.residuals * state.noise.outliers) / np.sqrt(counts.clip(1))
    errors /= max(np.median(np.abs(errors[counts > 0])) / _NORMAL_MAD, state.noise.variance**0.5)
    errors = np.append(np.where(counts > 0, errors, np.nan), np.nan)

    names, days, well_known = _rules(seasonality.years)
    places = np.floor((days - seasonality.days.starts(seasonality.first)) / seasonality.step_days)
    places = np.where((places >= 0) & (places < len(counts)), places, -1).astype(int)
    seen = (~np.isnan(errors[places])).sum(axis=1)
    rules = np.flatnonzero(seen >= 2)
    places, seen = places[rules], seen[rules]
    peaks: list[Term] = []
    while len(rules) and len(peaks) < _MOST_PEAKS:
        found = errors[places]
        # The middle year's jump. Of two middle years, the smaller: one year alone is no pattern.
        low, high = np.take_along_axis(np.sort(found), np.c_[(seen - 1) // 2, seen // 2], 1).T
        heights = np.clip(0, low, high)
        gains = np.nansum(_loss(found) - _loss(found - heights[:, None]), axis=1)
        best = gains.argmax()
        if gains[best] < _LEAST_GAIN:
            break
        # Rules that agree in the fitted years may part later, and then share the peak.
        alike = rules[(places == places[best]).all(axis=1)]
        alike = np.intersect1d(alike, well_known)[:1] if np.isin(alike, well_known).any() else alike
        event = Event(f"A peak around {names[alike[len(alike) // 2]]}", days[alike].ravel())
        peaks.append(Term("event", prior=priors.RECURRING_PEAK, event=event))
        errors[places[best]] -= heights[best]
    return peaks


def _loss(errors: Floats) -> Floats:
    return (_TAILS + 1) / 2 * np.log1p(errors**2 / _TAILS)


@lru_cache(8)
def _rules(years: range) -> tuple[list[str], Ints, Ints]:
    """Every way of naming a day of the year, its day in these years, and the best-known ways."""
    names: list[str] = []
    days = []
    for month in range(1, 13):
        firsts = np.array([f"{year:04}-{month:02}" for year in years], "datetime64[D]").astype(int)
        title, length = calendar.month_name[month], calendar.monthrange(2001, month)[1]
        names += [f"{day + 1} {title}" for day in range(length)]
        days += [firsts + day for day in range(length)]
    for day, name in enumerate(list(names)):
        # The first of each weekday from this date on, as Black Friday is the first from the 23rd.
        for weekday in range(7):
            names.append(name)
            days.append(days[day] + (weekday - days[day]) % 7)
    easters = day_numbers(map(easter, years))
    for name, later in _AROUND_EASTER.items():
        names.append(name)
        days.append(easters + later)
    known = {name: shopping_days(None, years)[name] for name in ("Black Friday", "Easter Sunday")}
    names, days = [*known, *names], [*map(day_numbers, known.values()), *days]
    distinct, places = np.unique(days, axis=0, return_index=True)
    return [names[place] for place in places], distinct, np.flatnonzero(places < len(known))
