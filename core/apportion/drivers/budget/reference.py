"""What a plan is compared with: the records that it is for, and the spend in them without it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.budget.channels import channel_named
from apportion.drivers.budget.costs import in_records, spend_in
from apportion.drivers.budget.horizon import periods_ahead, timeline_of
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.forecast.future import labels
from apportion.drivers.measures.by_group import item_name
from apportion.drivers.records import Records
from apportion.results import Check
from apportion.wording import count

STOPPED_AND_NEW = "Stopped and new channels"


@dataclass(frozen=True, eq=False, kw_only=True)
class Reference:
    """A plan is like `spend`: money, with a row a channel and a column a planned record."""

    returns: ReturnsResult
    title: str
    """Such as "today" or "last year's spend"."""
    meaning: str
    """One sentence that says what it is."""
    table: pd.DataFrame
    """By group and date. A coming period has the rows before it, and those that it reaches."""
    planned: Ints
    """The rows of the table whose spend a plan sets."""
    recorded: Ints
    """The positions in the fit of the records that it stands for, or repeats."""
    names: list[str]
    spend: Floats
    prices: Floats
    """Of one unit of each driver that can be steered."""
    is_coming: bool
    """If so, amounts are totals. If not, they are means per record."""
    stopped: frozenset[str] = frozenset()
    checks: tuple[Check, ...] = ()

    @property
    def records(self) -> Records:
        return self.returns.drivers.whole.records

    @property
    def label(self) -> str:
        """For a column or a legend."""
        return "Reference" if self.is_coming else "Today"

    @cached_property
    def steered(self) -> list[str]:
        """The channels whose effect the model can follow."""
        return [name for name in self.names if self.returns.channels[name].can_be_planned]

    @cached_property
    def group_codes(self) -> Ints:
        return self.records.group_codes_in(self.table)[self.planned]

    @cached_property
    def groups(self) -> dict[str, Flags]:
        """Whether each planned record is in each group."""
        if (group := self.records.settings.group) is None:
            return {}
        names = self.table[group].cat.categories
        return {str(names[code]): self.group_codes == code for code in np.unique(self.group_codes)}

    @cached_property
    def dates(self) -> "pd.Series[pd.Timestamp]":
        return self.table[timeline_of(self.records)[1]].iloc[self.planned].reset_index(drop=True)

    @cached_property
    def weeks(self) -> Ints:
        """Each planned record's week of the plan, or its period if that is longer."""
        ahead = periods_ahead(self.records, self.dates)
        weeks: Ints = (ahead - ahead.min()) // timeline_of(self.records)[0].periods_in("week")
        return weeks

    @property
    def week(self) -> str:
        calendar = timeline_of(self.records)[0]
        return calendar.unit if calendar.step_days > 7 else "week"

    @cached_property
    def each(self) -> str:
        """What an amount is for, as in "per week" or "over the 13 weeks from 2027-01-04"."""
        if not self.is_coming:
            return self.returns.each
        (first,), unit = (
            labels(self.dates.nsmallest(1), self.records),
            timeline_of(self.records)[0].unit,
        )
        lead = f"{unit} " if self.records.numbering else ""
        return f"over the {count(self.dates.nunique(), unit)} from {lead}{first}"

    @cached_property
    def amounts(self) -> dict[str, float]:
        return self.by_channel(self.spend)

    @property
    def total(self) -> float:
        return sum(self.amounts.values())

    def scale(self, among: Flags | None = None) -> float:
        """From a sum over some planned records to an amount."""
        return (
            1.0
            if self.is_coming
            else 1 / (len(self.planned) if among is None else int(among.sum()))
        )

    def by_channel(self, spend: Floats) -> dict[str, float]:
        """To thirteen digits, so that an amount at a bound is that bound."""
        amounts = (float(f"{amount:.13g}") for amount in self.scale() * spend.sum(axis=1))
        return dict(zip(self.names, amounts, strict=True))

    def by_group(self, spend: Floats) -> dict[str, float]:
        return {
            item_name(name, group): self.scale(among) * float(row[among].sum())
            for name, row in zip(self.names, spend, strict=True)
            for group, among in self.groups.items()
        }

    def is_national(self, name: str) -> bool:
        return name in self.records.national

    def channel(self, name: str) -> str:
        return channel_named(self.returns.drivers, self.returns.channels, name).name

    @cached_property
    def observed(self) -> Floats:
        """The least and the most money that each cell's group has seen on its channel."""
        ends = np.stack([self.spend, self.spend])
        firsts = np.unique(self.records.group_codes, return_index=True)[1][self.group_codes]
        for name in self.steered:
            place = self.names.index(name)
            units = np.array(self.records.group_ranges(name))[:, firsts].clip(0)
            ends[:, place] = units * self.prices[place]
        return ends

    @cached_property
    def usual(self) -> Floats:
        """A pattern for money where the reference has none: steady, and by each group's size."""
        sizes = self.records.sizes[self.group_codes].clip(1e-9 * self.records.sizes.max())
        return np.tile(sizes, (len(self.names), 1))

    def pattern(self, place: int, among: Flags | None = None) -> Floats:
        """A channel's shares of its spend in some planned records."""
        inside = True if among is None else among
        own = self.spend[place] * inside
        own = own if own.sum() > 0 else self.usual[place] * inside
        shares: Floats = own / own.sum()
        return shares

    def units(self, name: str, spends: Floats) -> Floats:
        """A driver's column of the table, for each row of spends on it."""
        place, columns = self.names.index(name), np.tile(self._columns[name], (len(spends), 1))
        now, units = self.spend[place], columns[0, self.planned]
        # A value on the edge of a network's state must not be moved over it by rounding error.
        scaled = units * (spends / np.where(now > 0, now, 1)).round(10)
        columns[:, self.planned] = np.where(now > 0, scaled, spends / self.prices[place])
        return columns

    def with_spend(self, spend: Floats) -> "Reference":
        columns = {n: self.units(n, spend[[self.names.index(n)]])[0] for n in self.steered}
        return replace(self, table=self.table.assign(**columns), spend=spend)

    def shared_by_size(self, spend: Floats) -> Floats:
        """A national channel's money on each date, shared among the groups as it always is."""
        places, sizes = pd.factorize(self.dates)[0], self.usual[0]
        shared: Floats = sizes * (np.bincount(places, spend) / np.bincount(places, sizes))[places]
        return shared

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        return {name: self.table[name].to_numpy(float) for name in self.steered}


def paid_channels(returns: ReturnsResult) -> list[str]:
    """In order of content, so that the user's order of drivers cannot change a plan."""
    ranked, channels = returns.drivers.whole.records.ranked, returns.channels
    paid = [
        name
        for name, each in channels.items()
        if each.spend or each.can_be_planned or (each.cost and each.is_unknown)
    ]
    return sorted(paid, key=lambda name: ranked.index(name) if name in ranked else len(ranked))


def recorded_spend(returns: ReturnsResult, name: str) -> Floats:
    """In every record of the fit."""
    spend = spend_in(returns.drivers.whole, name, returns.channels[name].cost)
    return np.asarray(spend, np.float64)


def prices_by_group(returns: ReturnsResult, name: str, rows: Ints) -> Floats:
    """A driver's unit price in these records or, where it bought nothing in them, in all."""
    whole = returns.drivers.whole
    codes, spend = whole.records.group_codes, recorded_spend(returns, name)
    units = in_records(whole, name).to_numpy(float)
    prices = np.full(codes.max() + 1, spend.sum() / (units.sum() or 1) or 1)
    for some in (slice(None), rows):
        paid, bought = (np.bincount(codes[some], of[some], len(prices)) for of in (spend, units))
        np.divide(paid, bought, out=prices, where=(paid > 0) & (bought > 0))
    return prices


def has_window(returns: ReturnsResult) -> bool:
    asked = returns.drivers.asked
    return asked.window_from is not None or asked.window_to is not None


def recent_rows(returns: ReturnsResult, span: str) -> Ints:
    """Positions in the fit of the chosen records: the window's, or else the last `span`'s."""
    records, chosen = returns.drivers.whole.records, returns.drivers.records
    rows = np.flatnonzero(records.table.index.isin(chosen.table.index))
    if records.calendar is None or has_window(returns):
        return rows
    when = timeline_of(records)[2][rows]
    return rows.compress(when > when.max() - records.calendar.periods_in(span))
