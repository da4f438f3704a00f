"""The reference for a coming period: last year's spend, the recent run rate, or the user's plan."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.budget.activity import Activity
from apportion.drivers.budget.channels import channel_named
from apportion.drivers.budget.horizon import (
    coming_rows,
    cycle_of,
    growth,
    has_a_year,
    horizon_of,
    periods_ahead,
    timeline_of,
)
from apportion.drivers.budget.reference import (
    STOPPED_AND_NEW,
    Reference,
    has_window,
    paid_channels,
    prices_by_group,
    recent_rows,
    recorded_spend,
)
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.budget.supplied import SuppliedRows
from apportion.drivers.budget.today import today_of
from apportion.drivers.budget.untested import ALWAYS_ON, without_tests
from apportion.drivers.forecast.future import range_check
from apportion.drivers.records import Records
from apportion.drivers.window import span_of
from apportion.errors import InputError
from apportion.results import Check, Verdict
from apportion.tables.columns import matching
from apportion.wording import count, listing, percent

THE_FUTURE = "The future"
_MUCH_GROWTH = 0.25  # A judgement: a steady channel's quarters differ by less than this.
_LEAST_TAIL, _MOST_TAIL = 6, 120  # Half a year, within these bounds, outlasts any model's adstock.


def reference_of(returns: ReturnsResult, settings: BudgetSettings) -> Reference:
    return _Coming(returns, settings).reference() if settings.is_coming else today_of(returns)


@dataclass(eq=False)
class _Coming:
    returns: ReturnsResult
    settings: BudgetSettings
    stopped: dict[str, Flags] = field(default_factory=dict)
    new: dict[str, Flags] = field(default_factory=dict)
    """By channel: the rows in which it has stopped, or is new."""
    undone: list[str] = field(default_factory=list)
    """The lift tests that the reference would otherwise repeat."""

    def __post_init__(self) -> None:
        drivers, settings = self.returns.drivers, self.settings
        self.records: Records = drivers.whole.records
        calendar, date, _ = timeline_of(self.records)
        self.names = paid_channels(self.returns)
        self.supplied = SuppliedRows.of(self.records, pd.DataFrame(settings.future), "future")
        self.horizon = horizon_of(self.records, settings, self.supplied.ahead)
        tail = np.clip(2 * calendar.periods_in("quarter"), _LEAST_TAIL, _MOST_TAIL)
        periods = self.horizon.last + int(tail) * drivers.model.has_adstock
        self.table, self.sources = coming_rows(self.records, drivers.records, periods)
        self.codes = self.records.group_codes[self.sources]
        self.ahead = periods_ahead(self.records, self.table[date])
        self.inside = (self.horizon.first <= self.ahead) & (self.ahead <= self.horizon.last)
        if not self.inside.any():
            raise InputError("The records never fall on those days of the week.", setting="end")
        self.supplied.require_some(self.table[self.inside])
        self.uploaded = [name for name in self.names if self._is_supplied(name)]
        if settings.reference == "uploaded" and not self.uploaded:
            raise InputError(
                "To compare with your own plan, give future rows with a column for a channel.",
                setting="future",
            )
        if settings.reference == "last_year" and not has_a_year(self.records):
            raise InputError("The records cover less than a year.", setting="reference")
        if settings.reference not in (None, "uploaded"):
            self.uploaded = []
        by_default = has_a_year(self.records) and not has_window(self.returns)
        self.is_last_year = settings.reference == "last_year" or (
            settings.reference != "run_rate" and by_default
        )
        self.media_costs = {
            channel_named(drivers, self.returns.channels, name).name: factor
            for name, factor in settings.media_costs.items()
        }

    def reference(self) -> Reference:
        channels, roles = self.returns.channels, self.records.settings
        steered = [name for name in self.names if channels[name].can_be_planned]
        if stray := [name for name in self.media_costs if name not in steered]:
            raise InputError(
                f"A plan cannot move {listing(stray)}, so no media cost applies.",
                setting="media_costs",
            )
        conditions = [n for n in (*roles.drivers, *roles.confounders) if n not in steered]
        for name in conditions:
            self.table[name] = self.supplied.over(self.table, name, self.table[name])
        spend, prices = np.stack([self._spend_and_prices(name) for name in self.names], axis=1)
        for name in steered:
            place = self.names.index(name)
            self.table[name] = spend[place] / prices[place]
        title, meaning = self._wording()
        return Reference(
            returns=self.returns,
            title=title,
            meaning=meaning,
            table=self.table,
            planned=np.flatnonzero(self.inside),
            recorded=self.sources[self.inside],
            names=self.names,
            spend=spend[:, self.inside],
            prices=prices[:, self.inside],
            is_coming=True,
            stopped=frozenset(
                n
                for n in steered
                if not spend[self.names.index(n), self.inside].any() and self.stopped[n].all()
            ),
            checks=(
                *self._activity_checks(),
                *self._test_checks(),
                *self._growth_checks(steered),
                *self._future_checks(conditions),
            ),
        )

    def _cost_column(self, name: str) -> str:
        return cost if isinstance(cost := self.returns.channels[name].cost, str) else name

    def _is_supplied(self, name: str) -> bool:
        return any(self.supplied.has(column) for column in (name, self._cost_column(name)))

    def _spend_and_prices(self, name: str) -> Floats:
        channel, recorded = self.returns.channels[name], recorded_spend(self.returns, name)
        if name in self.table and self.records.kinds[name] == "category":
            return np.stack([self._money(name, recorded[self.sources]), np.ones(len(self.table))])
        prices = prices_by_group(self.returns, name, recent_rows(self.returns, "year"))[self.codes]
        if name in self.table and not channel.can_be_planned and not channel.is_unknown:
            return np.stack([self._money(name, prices * self.table[name].to_numpy(float)), prices])
        spend = self._usual_spend(name, self._untested(name, recorded))
        prices = prices * self.media_costs.get(name, 1.0)
        if not self._is_supplied(name):
            return np.stack([spend, prices])
        given = self._money(name, spend, np.full(len(spend), np.nan))
        if channel.cost != name:
            is_national = name in self.records.national
            units = self.supplied.amounts(self.table, name, spend / prices, repeats=is_national)
            prices = np.divide(given, units, out=prices, where=(given > 0) & (units > 0))
            given = np.where(np.isnan(given), prices * units, given)
        is_used = ~np.isnan(given) & (name in self.uploaded)
        return np.stack([np.where(is_used, given, spend), prices])

    def _money(self, name: str, like: Floats, otherwise: Floats | None = None) -> Floats:
        """What the user's rows give in a channel's column of spend; by default, `like`."""
        column, otherwise = (
            self.returns.channels[name].cost,
            like if otherwise is None else otherwise,
        )
        if not isinstance(column, str):
            return otherwise
        is_national = column in self.records.national
        given = self.supplied.amounts(self.table, column, like, repeats=is_national)
        return np.where(
            np.isnan(given), otherwise, given * (self._national_shares() if is_national else 1)
        )

    def _national_shares(self) -> Floats:
        records = self.records
        shares = records.national.shares[records.table.index]
        by_group = _group_means(shares, records.group_codes, recent_rows(self.returns, "year"))
        return by_group.take(self.codes)

    def _untested(self, name: str, recorded: Floats) -> Floats:
        if has_window(self.returns) and not self.is_last_year:
            return recorded
        spend, tests = without_tests(self.records, name, recorded)
        used = (
            self.sources[self.inside] if self.is_last_year else recent_rows(self.returns, "quarter")
        )
        if name not in self.uploaded and (spend != recorded)[used].any():
            self.undone += [f"{name} from {test.start}" for test in tests]
        return spend

    def _usual_spend(self, name: str, recorded: Floats) -> Floats:
        when, codes = timeline_of(self.records)[2], self.records.group_codes
        activity, recent = Activity.of(self.records, recorded), recent_rows(self.returns, "quarter")
        self.stopped[name] = self.new[name] = np.zeros(len(self.table), bool)
        if has_window(self.returns) and not self.is_last_year:
            return self._at_the_windows_level(recorded, recent)
        if has_window(self.returns):
            recent = np.flatnonzero(when > -timeline_of(self.records)[0].periods_in("quarter"))
        # A channel that began within the quarter is at the level that it has had since.
        running = recent[when[recent] >= activity.began[codes[recent]]]
        present = _group_means(recorded, codes, running)[self.codes]
        earliest = when[self.sources[self.inside] if self.is_last_year else recent].min()
        self.stopped[name] = activity.stopped[self.codes]
        self.new[name] = (activity.began[self.codes] > earliest) & ~self.stopped[name]
        spend = np.where(self.new[name] | (not self.is_last_year), present, recorded[self.sources])
        usual: Floats = spend.clip(0) * ~self.stopped[name]
        return usual

    def _at_the_windows_level(self, recorded: Floats, window: Ints) -> Floats:
        """A window of a year or more keeps last year's flights."""
        codes = self.records.group_codes
        levels = _group_means(recorded, codes, window).clip(0)[self.codes]
        if not has_a_year(self.records.subset(window)):
            return levels
        flights = recorded[self.sources].clip(0)
        means = _group_means(flights, self.codes, np.flatnonzero(self.inside))[self.codes]
        return np.where(means > 0, levels * flights / means.clip(1e-300), levels)

    def _wording(self) -> tuple[str, str]:
        if self.is_last_year:
            title, usual = "last year's spend", "the spend of the same period last year"
        else:
            span = span_of(self.records.subset(recent_rows(self.returns, "quarter")))
            title, usual = "the run rate", f"the run rate: the mean spend {span}"
        if not self.uploaded:
            return title, f"The reference is {usual}."
        meaning = f"The reference is your uploaded plan for {listing(self.uploaded, most=20)}."
        is_whole = len(self.uploaded) == len(self.names) and all(
            self.supplied.covers(self.table[self.inside], name, self._cost_column(name))
            for name in self.names
        )
        return "your uploaded plan", meaning + f" Where that is silent, it is {usual}." * (
            not is_whole
        )

    def _activity_checks(self) -> Iterator[Check]:
        def cases(found: dict[str, Flags]) -> str:
            named = []
            for name in (name for name in found if found[name].any() and name not in self.uploaded):
                groups = count(len(np.unique(self.codes[found[name]])), "group")
                named.append(name if found[name].all() else f"{name} in {groups}")
            return listing(named, most=20)

        stopped, new = cases(self.stopped), cases(self.new)
        seen = [f"Stopped, and kept at 0: {stopped}."] * bool(stopped)
        seen += [f"New, and counted at the present level: {new}."] * bool(new)
        if seen:
            advice = "To restart a channel, give it bounds." if stopped else ""
            yield Check(STOPPED_AND_NEW, "pass", " ".join(seen), advice, setting="bounds")

    def _test_checks(self) -> Iterator[Check]:
        if self.undone:
            seen = (
                f"The reference does not repeat a lift test: {listing(self.undone, most=20)}. "
                "It has the usual spend on those dates."
            )
            yield Check("Past tests", "pass", seen)

    def _growth_checks(self, steered: list[str]) -> Iterator[Check]:
        """Last year's spend is a poor guide to a channel that has since grown or shrunk."""
        changes = {}
        for name in steered if self.is_last_year else ():
            recorded = without_tests(self.records, name, recorded_spend(self.returns, name))[0]
            is_usual = name not in self.uploaded and not (self.stopped[name] | self.new[name]).all()
            if is_usual and (recorded > 0).mean() > ALWAYS_ON:
                changes[name] = growth(self.records, recorded) - 1
        if moved := [name for name in changes if abs(changes[name]) > _MUCH_GROWTH]:
            cases = listing((f"{n} {percent(changes[n], signed=True)}" for n in moved), most=20)
            seen = f"In the last quarter, spend differed from a year earlier: {cases}."
            advice = "Locks and bounds follow the reference. The run rate has today's levels."
            is_locked = any(matching(moved, name) for name in self.settings.locked)
            verdict: Verdict = "review" if is_locked else "pass"
            yield Check("Since last year", verdict, seen, advice, setting="reference")

    def _future_checks(self, conditions: list[str]) -> Iterator[Check]:
        unit, inside = timeline_of(self.records)[0].unit, self.table[self.inside]
        given = [name for name in conditions if self.supplied.has(name)]
        repeated = [name for name in conditions if not self.supplied.covers(inside, name)]
        seen = ["Season, holidays and each channel's present effect come from the model."]
        seen += [f"From your future rows: {listing(given, most=20)}."] * bool(given)
        if repeated:
            seen.append(
                f"Unless you give their values, {listing(repeated, most=20)} will follow the "
                f"calendar or repeat {count(cycle_of(self.records), unit)} earlier, at the "
                "present level."
            )
        dearer = (f"{name} {percent(by - 1, signed=True)}" for name, by in self.media_costs.items())
        seen += [f"Media costs: {listing(dearer, most=20)}."] * bool(self.media_costs)
        yield Check(THE_FUTURE, "pass", " ".join(seen))
        if self.settings.future:
            known = (*conditions, *self.names, *map(self._cost_column, self.names))
            yield from self.supplied.checks(self.table, known)
            yield range_check(self.records, inside)


def _group_means(values: Floats, codes: Ints, rows: Ints) -> Floats:
    count = codes.max() + 1
    means: Floats = np.bincount(codes[rows], values[rows], count) / np.bincount(
        codes[rows], minlength=count
    ).clip(1)
    return means
