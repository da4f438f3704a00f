"""Noticing, unasked, a variable that clearly follows a driver.

Moving together is not enough, for spend shares seasons and budgets, and often follows demand. So
the calendar is taken out, and the direction must show in one of two ways. The follower stays up
after the driver falls, without having risen before it; or the driver runs in bursts, and the
follower, which never stops, keeps close step with them.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.data.causal_graph import Feed, are_linked
from apportion.drivers.data.column_types import Kind
from apportion.drivers.settings import DriverSettings
from apportion.results import Guess
from apportion.tables.periods.calendar import DAYS_A_YEAR, Calendar
from apportion.wording import listing

_MOST_ROWS = 4000  # Chosen for speed: a clear link needs far fewer.
_FEWEST_FREE_ROWS = 25
_REACH = 4  # Periods before and after, in which most of a carry-over falls.
_FADING = 0.6 ** np.arange(_REACH) / (0.6 ** np.arange(_REACH)).sum()
_MEMORY = 0.7  # Of each period's value, taken off the next: slow swings then count for little.

# Judgements, whose false alarms and misses `benchmarks/funnel.py` measures.
_BURSTS = 0.15
"""A driver that is off this often runs in bursts. A variable so often at one value is planned."""
_LEAST_FIT, _LEAST_FIT_WITHOUT_LAG = 0.3, 0.45
"""Of the follower's variance, once the calendar is out."""
_MOST_LEAD = 0.2  # Of the whole response.
_CLEAR = 3.3  # Standard errors.
_MOST_IDLE_NOISE = 1.2  # Its variance while the driver is off, against that while it is on.
_WIDESPREAD = 3.0
"""A score that no fewer than nine periods can reach, so that a few shared peaks prove nothing."""


@dataclass(frozen=True, eq=False)
class _Movements:
    """Series less their calendar and their slow swings. Rows are records."""

    followers: dict[str, Floats]
    leaders: dict[str, Floats]
    """Columns: now, the periods before, the periods after, and whether it is on."""
    idle: dict[str, Flags]
    """For each leader that runs in bursts, the records in which it is off."""
    periods: Ints
    freedom: int

    def follows(self, leader: str, follower: str, given: Collection[str]) -> bool:
        """With what the leaders in `given` explain taken out first."""
        values, design = self._beside(leader, follower, given)
        slopes, errors = self._regression(values, design[:, :3])
        (now, before, after), explained = slopes, design[:, :3] @ slopes
        fit = float(explained @ explained) / (float(values @ values) or np.inf)
        scores = np.bincount(self.periods, values * explained)
        is_widespread = scores.sum() > _WIDESPREAD * np.linalg.norm(scores)
        is_led = max(after, -after / 2) < _MOST_LEAD * (now + before)
        if fit < _LEAST_FIT or not is_widespread or not is_led:
            return False
        if before - after > _CLEAR * np.linalg.norm(errors[1] - errors[2]):
            return True
        if leader not in self.idle or fit < _LEAST_FIT_WITHOUT_LAG:
            return False
        # Where demand sets the spend, the spend says much of it while on, and little while off.
        squares, idle = (values - explained) ** 2, self.idle[leader]
        if squares[idle].mean() > _MOST_IDLE_NOISE * squares[~idle].mean():
            return False
        # A season or a plan may raise a variable whenever spend is on, but not by its amount.
        slopes, errors = self._regression(values, design)
        return bool(slopes[0] > _CLEAR * np.linalg.norm(errors[0]) > 0)

    def _beside(self, leader: str, follower: str, given: Collection[str]) -> tuple[Floats, Floats]:
        both = np.column_stack([self.followers[follower], self.leaders[leader]])
        if others := [self.leaders[name][:, :2] for name in given if name != leader]:
            both = _less(both, np.hstack(others))
        return both[:, 0], both[:, 1:]

    def _regression(self, values: Floats, design: Floats) -> tuple[Floats, Floats]:
        """The slopes, and each period's part in their errors."""
        influence = np.linalg.pinv(design)
        slopes = influence @ values
        residuals = (values - design @ slopes) * np.sqrt(len(values) / self.freedom)
        return slopes, np.array([np.bincount(self.periods, row * residuals) for row in influence])


def noticed_links(
    table: pd.DataFrame,
    settings: DriverSettings,
    kinds: Mapping[str, Kind],
    calendar: Calendar | None,
) -> list[Feed]:
    """`table` is in order of group and date. Without dates, nothing shows a direction."""
    if calendar is None:
        return []
    table = _largest_groups(table, settings)
    activities = [name for name, kind in settings.kinds.items() if kind == "activity"]
    leaders = [name for name in activities if table[name].min() >= 0]
    followers = [
        name
        for name in (*settings.confounders, *activities)
        if kinds[name] == "numeric" and not settings.independent.get(name)
        if np.unique(table[name], return_counts=True)[1].max() < _BURSTS * len(table)
    ]
    moves = _movements(table, settings, calendar, leaders, followers)
    if moves is None:
        return []
    found: list[Feed] = []
    for follower, rivals in _candidates(moves):
        for leader in rivals:
            links = (*settings.feeds, *found)
            known = {feeder for feeder, fed in links if fed == follower and feeder in leaders}
            is_clear = moves.follows(leader, follower, known | (moves.idle.keys() & rivals))
            so_far = settings.model_copy(update={"feeds": links})
            if is_clear and not are_linked(so_far, leader, follower):
                found.append((leader, follower))
    return found


def link_guesses(links: Sequence[Feed]) -> Iterator[Guess]:
    for follower in dict.fromkeys(fed for _, fed in links):
        leaders = listing(feeder for feeder, fed in links if fed == follower)
        sentence = (
            f"“{follower}” clearly rises and falls with {leaders}, so it is taken to follow, and "
            "is not held. The figures are total effects."
        )
        options = {False: f"It follows {leaders}", True: "It does not: hold it"}
        yield Guess(sentence, ("independent", follower), False, options)


def _candidates(moves: _Movements) -> list[tuple[str, list[str]]]:
    """Each follower with the leaders that explain some of it. The closest come first."""
    values, names = np.column_stack(list(moves.followers.values())), list(moves.followers)
    sizes = (values**2).sum(axis=0).clip(1e-12)
    fits = pd.DataFrame(
        {
            n: 1 - (_less(values, x[:, :3]) ** 2).sum(axis=0) / sizes
            for n, x in moves.leaders.items()
        },
        index=names,
    )
    found = []
    for name in names:
        others = fits.T[name].drop(name, errors="ignore").sort_values(ascending=False)
        if others.max() > _LEAST_FIT / 2:
            found.append((others.max(), name, list(others.index[others > _LEAST_FIT / 4])))
    return [(name, rivals) for _, name, rivals in sorted(found, reverse=True)]


def _largest_groups(table: pd.DataFrame, settings: DriverSettings) -> pd.DataFrame:
    if settings.group and len(table) > _MOST_ROWS:
        sizes = table.groupby(settings.group, observed=True)[settings.target].transform("mean")
        table = table.iloc[np.argsort(sizes.to_numpy(), kind="stable")]
    return table.iloc[-_MOST_ROWS:]


def _movements(
    table: pd.DataFrame,
    settings: DriverSettings,
    calendar: Calendar,
    leaders: Sequence[str],
    followers: Sequence[str],
) -> _Movements | None:
    """None where there is too little to look at."""
    groups = pd.factorize(table[settings.group])[0] if settings.group else np.zeros(len(table), int)
    rows = np.arange(_REACH + 1, len(table) - _REACH)
    rows = rows[groups[rows - _REACH - 1] == groups[rows + _REACH]]
    if not leaders or not followers or len(rows) < _FEWEST_FREE_ROWS:
        return None

    def group_means(values: Floats, codes: Ints) -> Floats:
        means: Floats = pd.DataFrame(values).groupby(codes).transform("mean").to_numpy()
        return means

    def news(values: Floats, shift: int = 0) -> Floats:
        changes: Floats = values[rows + shift] - _MEMORY * values[rows + shift - 1]
        return changes

    amounts, values = table[list(leaders)].to_numpy(float), table[list(followers)].to_numpy(float)
    is_on = (amounts > 0).astype(float)
    typical = group_means(amounts, groups) / group_means(is_on, groups).clip(1e-9)
    saturated = amounts / (amounts + 2 * typical).clip(1e-300)
    before, after = (
        sum(weight * news(saturated, side * lag) for lag, weight in enumerate(_FADING, 1))
        for side in (-1, 1)
    )
    values = values - group_means(values, groups)
    values /= np.sqrt(group_means(values**2, groups)).clip(1e-300)
    series = np.column_stack([news(values), news(saturated), before, after, news(is_on)])

    dates = table[settings.date].iloc[rows]
    both = np.column_stack([series, _calendar_terms(dates, calendar)])
    both -= group_means(both, groups[rows])
    series, terms = np.hsplit(both, [series.shape[1]])
    weights, _, used, _ = np.linalg.lstsq(terms, series, rcond=1e-9)
    series, freedom = series - terms @ weights, len(rows) - used - len(np.unique(groups))
    if freedom < _FEWEST_FREE_ROWS:
        return None
    series[np.abs(series) < 1e-9] = 0
    own, led = np.hsplit(series, [len(followers)])
    return _Movements(
        dict(zip(followers, own.T, strict=True)),
        {name: led[:, j :: len(leaders)] for j, name in enumerate(leaders)},
        {n: off for n, off in zip(leaders, (is_on[rows] == 0).T, strict=True) if _bursts(off)},
        pd.factorize(dates)[0],
        int(freedom),
    )


def _bursts(is_off: Flags) -> bool:
    return bool(_BURSTS <= is_off.mean() < 1)


def _calendar_terms(dates: "pd.Series[pd.Timestamp]", calendar: Calendar) -> Floats:
    """A trend, the seasons, and whatever comes back each day, week, month or year."""
    years = ((dates - dates.min()) / pd.Timedelta(days=DAYS_A_YEAR)).to_numpy(float)
    angles = 2 * np.pi * years[:, None] * [1, 2]
    step, days = calendar.step_days, dates.dt
    places = [days.hour, days.day_of_week, days.day] if step < 7 else [days.day // 8]
    if np.ptp(years) > 1.5:
        places.append(days.month if calendar.step_months else days.isocalendar().week)
    flags = (np.equal.outer(place.to_numpy(int), np.unique(place)) for place in places)
    return np.column_stack([years, np.sin(angles), np.cos(angles), *flags])


def _less(values: Floats, design: Floats) -> Floats:
    left: Floats = values - design @ np.linalg.lstsq(design, values)[0]
    return left
