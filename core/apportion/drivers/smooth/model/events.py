"""Days on which the target jumps every year: holidays, shopping days, and unnamed peaks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from dateutil.easter import easter

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.model import priors

_YEARS_AHEAD = 5
_WEEK = 7


@dataclass(frozen=True, eq=False)
class Event:
    name: str
    days: Ints
    """Counted from 1970, over the fitted years and some later ones."""

    def shares(self, starts: Floats, ends: Floats, step_days: float) -> Floats:
        """How much of the event lies in each period. An event that fills a period gives 1."""
        first = self.days.min()
        by_day = np.bincount(self.days - first)
        edges, so_far = first + np.arange(len(by_day) + 1), np.append(0, by_day.cumsum())
        within = np.interp(ends, edges, so_far) - np.interp(starts, edges, so_far)
        fullest = np.convolve(by_day, np.ones(max(round(step_days), 1))).max() * min(step_days, 1)
        shares: Floats = within / fullest
        return shares


def years_of(first_day: float, last_day: float) -> range:
    """The years for which events are dated, given the fitted days."""
    first, last = (date(1970, 1, 1) + timedelta(day) for day in (first_day, last_day))
    return range(first.year - 1, last.year + _YEARS_AHEAD + 1)


def day_numbers(dates: Iterable[date]) -> Ints:
    return np.array(list(dates), "datetime64[D]").astype(np.int64)


def calendar_events(country: str, years: range) -> Iterator[tuple[Event, priors.TermPrior]]:
    """Each holiday and shopping day, the weeks that run up to it, and the week after Christmas."""
    for name, dates in _named_days(country, years).items():
        days = day_numbers(dates)
        is_big = any(word in name for word in ("Christmas Day", "Black Friday", "New Year"))
        prior = priors.BIG_HOLIDAY if is_big else priors.HOLIDAY
        yield Event(name, days), prior
        run_up = prior if "Christmas Day" in name else priors.RUN_UP
        yield _week(f"The week before {name}", days - _WEEK), run_up
        if "Christmas Day" in name:
            yield _week(f"Two weeks before {name}", days - 2 * _WEEK), prior
            yield _week(f"Three weeks before {name}", days - 3 * _WEEK), prior
            yield _week(f"The week after {name}", days + 1), prior


def _week(name: str, firsts: Ints) -> Event:
    return Event(name, np.unique(firsts[:, None] + np.arange(_WEEK)))


def _named_days(country: str, years: range) -> dict[str, list[date]]:
    import holidays

    public = holidays.country_holidays(country, years=years, observed=False, language="en_US")
    by_name = defaultdict(list)
    for day in sorted(public):
        for name in public.get_list(day):
            by_name[name].append(day)
    taken = set(public)
    for name, dates in shopping_days(country, years).items():
        if name not in by_name and not taken.issuperset(dates):
            by_name[name] = dates
    return by_name


def shopping_days(country: str | None, years: range) -> dict[str, list[date]]:
    def nth(month: int, weekday: int, count: int, later: int = 0) -> list[date]:
        firsts = (date(year, month, 1) for year in years)
        return [
            d + timedelta((weekday - d.weekday()) % 7 + 7 * (count - 1) + later) for d in firsts
        ]

    def fixed(month: int, day: int) -> list[date]:
        return [date(year, month, day) for year in years]

    easters = [easter(year) for year in years]
    in_lent = [day - timedelta(3 * _WEEK) for day in easters]
    mothers_days = {
        **dict.fromkeys(("GB", "UK", "IE"), in_lent),
        **dict.fromkeys(("ES", "PT", "HU"), nth(5, 6, 1)),
        **dict.fromkeys(("FR", "SE"), nth(6, 6, 1, later=-_WEEK)),
        "MX": fixed(5, 10),
        "PL": fixed(5, 26),
    }
    return {
        "Valentine's Day": fixed(2, 14),
        "Easter Sunday": easters,
        "Mother's Day": mothers_days.get(country or "", nth(5, 6, 2)),
        "Singles' Day": fixed(11, 11),
        "Black Friday": nth(11, 3, 4, later=1),
        "Cyber Monday": nth(11, 3, 4, later=4),
        "Christmas Day": fixed(12, 25),
    }
