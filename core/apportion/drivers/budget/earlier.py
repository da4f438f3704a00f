"""Starting from the returns that an earlier analysis found."""

from functools import partial

import numpy as np
import pandas as pd

from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.costs import with_costs
from apportion.drivers.budget.settings import ReturnsSettings
from apportion.drivers.records import Records, prepare
from apportion.drivers.settings import DriverSettings, EarlierFit
from apportion.errors import InputError
from apportion.results import no_progress
from apportion.tables.columns import find_column, plain
from apportion.tables.periods.calendar import Calendar
from apportion.wording import listing

_MOST_SHARED = 0.9  # Past this, a range would be widened over threefold, and would say nothing.
# Judgements. The same dates hold the same records if the target agrees but for rounding, or if both
# it and the spend differ by no more than a revision would.
_ROUNDED, _RESTATED = 0.002, 0.05
_NEAR_ZERO = 1 / 20  # Of a range's upper end. On logs, a lower end below it would drag the centre.


def start_from(
    earlier: DriverResult, table: pd.DataFrame, settings: DriverSettings, name: str = "earlier"
) -> DriverSettings:
    """The settings, with each channel's ROI in an earlier analysis as the range for it.

    Ranges that the settings have stay. Where the earlier records are in this table too, the new
    ranges are widened, so that those records do not count twice.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.samples.budget import unequal_budgets
    >>> sample = unequal_budgets()
    >>> settings = DriverSettings(**sample.choices)
    >>> earlier = analyse_drivers(sample.table[:104], settings)
    >>> low, high = start_from(earlier, sample.table[104:], settings).roi_priors["TV spend"]
    >>> low < sample.truth["TV spend", "roi"] < high
    True
    """
    settings = settings.respelled(partial(find_column, table))
    fitted = with_costs(earlier.whole, ReturnsSettings(), no_progress)[0]
    records = prepare(table, settings.model_copy(update={"plain_names_are_money": True}))
    if plain(fitted.settings.target) != plain(settings.target):
        raise InputError(
            f"“{name}” explains “{fitted.settings.target}”, so its returns say nothing of "
            f"“{settings.target}”. If they are the same thing, give the columns the same name."
        )
    if not fitted.roi_updates:
        raise InputError(
            f"“{name}” has no ROI with an interval: it needs costs and the smooth model."
        )
    shared = _shared_records(fitted.records, records)
    if shared > _MOST_SHARED * len(fitted.records):
        raise InputError(
            f"This table holds {shared:,} of the {len(fitted.records):,} records of “{name}”, so "
            "they would count twice. The fit learns from them as it is."
        )
    # A range narrows with the root of its records, and only those that are not here are news.
    stretch = (1 - shared / len(fitted.records)) ** -0.5
    # A lift test that both have would count twice too.
    tested = {test.driver for test in settings.lift_tests if test in fitted.settings.lift_tests}
    wanted = {plain(n): n for n in records.unit_costs if n not in {*settings.roi_priors, *tested}}
    ends = {
        wanted[plain(channel)]: np.quantile(update.posterior, [0.05, 0.95]).tolist()
        for channel, update in fitted.roi_updates.items()
        if plain(channel) in wanted
    }
    ranges = {n: _widened(low, high, stretch) for n, (low, high) in ends.items() if high > 0}
    if not ranges:
        raise InputError(
            f"“{name}” has returns for {listing(fitted.roi_updates, most=20)}, and none is "
            "a paid driver here that still lacks a range."
        )
    source = EarlierFit(name=name, records=len(fitted.records), shared=shared)
    update = {"roi_priors": ranges | settings.roi_priors, "started_from": source}
    return settings.model_copy(update=update)


def _widened(low: float, high: float, stretch: float) -> tuple[float, float]:
    if low < _NEAR_ZERO * high:
        return 0.0, _rounded(high * stretch)
    centre, reach = (low * high) ** 0.5, (high / low) ** (stretch / 2)
    return _rounded(centre / reach), _rounded(centre * reach)


def _rounded(end: float) -> float:
    return float(f"{end:.4g}")


def _shared_records(earlier: Records, now: Records) -> int:
    """Another market has the same dates, so the target has to agree as well."""
    if not all(each.calendar and not each.numbering for each in (earlier, now)):
        counts = (pd.Series(each.target).value_counts() for each in (earlier, now))
        return int(pd.concat(counts, axis=1).fillna(0).min(axis=1).sum())
    step = max(
        (each.calendar for each in (earlier, now) if each.calendar), key=lambda c: c.step_days
    )
    # Totals by the longer period, so that days meet their weeks, and regions their country.
    channels = {plain(name) for name in earlier.unit_costs} & set(map(plain, now.unit_costs))
    before, after = (_by_period(each, step, channels) for each in (earlier, now))
    gaps = (after / before - 1).abs().dropna(subset="target")
    target, spend = gaps["target"].median(), gaps["spend"].median()
    if target < _ROUNDED or (target < _RESTATED and spend < _RESTATED):
        return int(before.loc[gaps.index, "records"].sum())
    # Some of the groups may be in both.
    pairs = [pd.MultiIndex.from_arrays([each.times, each.target]) for each in (earlier, now)]
    return int(pairs[0].isin(pairs[1]).sum())


def _by_period(records: Records, calendar: Calendar, channels: set[str]) -> pd.DataFrame:
    days = ((records.times - calendar.first) / pd.Timedelta(days=1)).to_numpy()
    spend = records.table[[name for name in records.unit_costs if plain(name) in channels]]
    columns = {"target": records.target, "spend": spend.sum(axis=1).to_numpy(), "records": 1}
    # The tenth allows for months of unequal length.
    return pd.DataFrame(columns).groupby(np.floor(days / calendar.step_days + 0.1)).sum()
