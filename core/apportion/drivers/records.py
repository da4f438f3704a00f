"""A user's table, checked and typed for the driver models."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.channel_groups import ChannelGroups
from apportion.drivers.data.blanks import blank_checks, blank_guesses, why_so_few, with_zeros
from apportion.drivers.data.causal_graph import Feed, link_checks, with_links_settled
from apportion.drivers.data.column_types import Kind, kind_of, typed_column
from apportion.drivers.data.costs import Costs, roi_ranges, unit_cost
from apportion.drivers.data.dates import Numbering, check_dates, dated_rows
from apportion.drivers.data.followers import link_guesses, noticed_links
from apportion.drivers.data.group_sizes import group_sizes, sized_amounts
from apportion.drivers.data.national import National
from apportion.drivers.data.neutral import guess_kinds, kind_guesses, neutral_level
from apportion.drivers.data.totals import total_checks, totals_among
from apportion.drivers.settings import DriverSettings, Level
from apportion.errors import InputError
from apportion.results import Check, Guess
from apportion.tables import find_column
from apportion.tables.kinds.quantities import adds_up
from apportion.tables.periods.calendar import Calendar, calendar_of
from apportion.wording import count, listing

BASE = "(base)"
"""The item that stands for the base in results."""


@dataclass(frozen=True, eq=False)
class Records:
    """Complete rows, sorted by group and date, or by content where there are no dates.

    Numbers and yes/no columns (0 or 1) are floats; categories and the group are categorical. The
    index is each record's position in the user's table.
    """

    table: pd.DataFrame
    settings: DriverSettings
    """The user's, less any variable that was set aside."""
    kinds: Mapping[str, Kind]
    neutral: Mapping[str, Level]
    calendar: Calendar | None
    incomplete: pd.DataFrame
    """Rows left out for a blank, typed like `table`. Their spend may still carry over."""
    checks: tuple[Check, ...] = ()
    numbering: Numbering | None = None
    guesses: tuple[Guess, ...] = ()
    unused: tuple[str, ...] = ()
    """The table's columns that have no role."""
    costs: Costs = field(default_factory=Costs)
    unit_costs: Mapping[str, float] = field(default_factory=dict)
    """The price of one unit of each paid driver."""
    roi_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Where a paid driver's ROI is believed to lie, in the target's unit for each 1 spent."""
    sizes: Floats = field(default_factory=lambda: np.ones(1))
    """Of each group, by its code."""
    sized: Mapping[str, Floats] = field(default_factory=dict)
    """The drivers that grow with a group's size, with each group's mean against that of all.

    A level of one, such as its neutral level, is a mean: each group has its usual share of it.
    """
    national: National = field(default_factory=National)
    noticed: tuple[Feed, ...] = ()
    """The links in `settings.feeds` that the data suggested, and the user has not confirmed."""
    followers: frozenset[str] = frozenset()
    """In the records of a funnel's target, which have no links: the drivers that are fed."""
    _whole: "Records | None" = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def whole(self) -> "Records":
        """All the records, of which these may be a `subset`."""
        return self._whole or self

    @cached_property
    def target(self) -> Floats:
        return self.table[self.settings.target].to_numpy(float)

    @cached_property
    def periods(self) -> Ints | None:
        """Each record's period, counted from the first date; a missing date leaves a gap."""
        return self.calendar.periods(self.table[self.settings.date]) if self.calendar else None

    @cached_property
    def group_codes(self) -> Ints:
        return self.group_codes_in(self.table)

    @cached_property
    def groups(self) -> dict[str, Ints]:
        """The positions of each group's records, by its name. Empty without a group column."""
        if self.settings.group is None:
            return {}
        found = self.table.groupby(self.settings.group, observed=True).indices
        return {str(name): np.asarray(positions) for name, positions in found.items()}

    @cached_property
    def ranked(self) -> list[str]:
        """Drivers, confounders and non-confounders, in the order of `by_content`."""
        return by_content(self.table, self.settings.target, self.settings.explanatory)

    @cached_property
    def most_values_in_a_group(self) -> dict[str, int]:
        """For each numeric variable of a panel, the most distinct values that one group has."""
        if self.settings.group is None:
            return {}
        groups = self.table.groupby(self.settings.group, observed=True)
        numeric = (name for name in self.settings.explanatory if self.kinds[name] == "numeric")
        return {name: int(groups[name].nunique().max()) for name in numeric}

    @cached_property
    def times(self) -> "pd.Series[Any]":
        """Each record's place on a time axis: its date, its period's number, or else its row."""
        if self.settings.date is None:
            return self.table.index.to_series() + 1
        return self.as_written(self.table[self.settings.date])

    @property
    def each(self) -> str:
        """What one record is, as in "per week"."""
        if self.calendar is None:
            return "per record"
        return f"per {listing(filter(None, (self.settings.group, self.calendar.unit)))}"

    @cached_property
    def adds_up(self) -> bool:
        """Whether the target has a total, as sales and yeses do, and a rate or a price does not."""
        target = self.settings.target
        return self.kinds[target] == "yes_no" or adds_up(self.table[target])

    @property
    def channel_groups(self) -> ChannelGroups:
        return ChannelGroups(self.settings.channel_groups, self.settings.drivers)

    def group_codes_in(self, table: pd.DataFrame) -> Ints:
        """Of rows that are typed like these records. Without a group column, all are 0."""
        return _group_codes(table, self.settings.group)

    def as_written(self, dates: "pd.Series[pd.Timestamp]") -> "pd.Series[Any]":
        """Dates as the user knows them, which is as numbers if the periods are numbered."""
        return self.numbering.numbers(dates) if self.numbering else dates

    def usual_shares(self, name: str) -> Floats:
        """For each record, its group's mean of an amount against the mean of all records."""
        column, group = self.table[name], self.settings.group
        if group is None or self.kinds[name] != "numeric" or (column < 0).mean() > 0.05:
            return np.ones(len(self))
        means = column.groupby(self.table[group], observed=True).transform("mean").clip(lower=0)
        return (means / (means.mean() or 1)).to_numpy(float)

    def group_ranges(self, name: str) -> tuple[Floats, Floats]:
        """For each record, a number's least and greatest value in its group, or in all records."""
        group = self.table[self.settings.group] if self.settings.group else np.zeros(len(self), int)
        values = self.table[name].groupby(group, observed=True)
        return values.transform("min").to_numpy(float), values.transform("max").to_numpy(float)

    def neutral_shares(self, name: str) -> Floats:
        """For each record, the factor that turns a driver's neutral level into its group's own."""
        if name not in self.sized:
            return np.ones(len(self))
        shares = self.sized[name][self.group_codes]
        return shares / float(shares.mean() or 1)

    def unit_cost(self, name: str, source: pd.DataFrame) -> float:
        """The price of one unit of a driver in these records. `unit_costs` has it in all."""
        return unit_cost(self.table[name], self.costs[name], source, self.national)

    def subset(self, positions: Ints) -> "Records":
        """The records at these ascending positions, as for fitting with some held out."""
        neutral = {
            name: float(level) * float(self.neutral_shares(name)[positions].mean())
            for name, level in self.neutral.items()
            if level and name in self.sized
        }
        table = self.table.iloc[positions]
        return replace(self, table=table, neutral={**self.neutral, **neutral}, _whole=self.whole)


def prepare(table: pd.DataFrame, settings: DriverSettings) -> Records:
    """Check and type the columns that have a role, and settle kinds and neutral levels."""
    asked = settings = settings.respelled(partial(find_column, table))
    if BASE in settings.drivers:
        raise InputError(f"Results use the name “{BASE}” for the base. Rename that column.")
    linked, checks = with_links_settled(settings)
    settings = linked
    undated = (name for name in settings.columns if name != settings.date)
    typed = pd.DataFrame({name: typed_column(table[name], settings) for name in undated})
    numbering, guesses = None, []
    if settings.date:
        column = table[settings.date].reset_index(drop=True)
        rows = dated_rows(column, typed, settings, settings.period_length)
        typed, numbering = rows.table, rows.numbering
        checks, guesses = [*checks, *rows.checks], [*rows.guesses]
    typed, filled = with_zeros(typed, settings)
    # A non-confounder is never held, so a blank in one is no reason to lose a record.
    gaps = typed.isna()
    patchy = [name for name in settings.non_confounders if gaps[name].any()]
    gaps = gaps.drop(columns=patchy)
    complete = ~gaps.any(axis=1)
    kept = typed[complete]
    _require_rows(typed, gaps, settings)

    idle = [name for name in settings.explanatory if _is_idle(kept[name], name, settings)]
    checks += [*filled, *blank_checks(gaps), *_set_aside(idle, patchy, settings)]
    totals = totals_among(kept[[name for name in settings.drivers if name not in idle]])
    checks += total_checks(totals)
    # A total's money is counted in its parts.
    asked = asked.model_copy(update={"costs": asked.costs | dict.fromkeys(totals, 0.0)})
    guesses += blank_guesses(typed, settings)
    settings = settings.without_variables({*idle, *patchy, *totals})
    if kept[settings.target].nunique() < 2:
        raise InputError(
            f"The target “{settings.target}” never changes: nothing is left to explain."
        )
    # A copy is in one piece. pandas warns of each column that is added to a hundred pieces.
    kept, incomplete = (part[list(settings.columns)].copy() for part in (kept, typed[~complete]))
    kinds = {name: kind_of(kept[name]) for name in settings.columns if name != settings.date}
    checks += link_checks(linked, settings, kinds)
    for name in (name for name in kinds if kinds[name] == "category"):
        kept[name] = kept[name].cat.remove_unused_categories()
        incomplete[name] = incomplete[name].cat.set_categories(kept[name].cat.categories)

    calendar = calendar_of(kept[settings.date]) if settings.date else None
    if calendar:
        checks += check_dates(kept, settings, calendar)
    if settings.country and (numbering or not calendar):
        raise InputError("A country's holidays need a column of real dates.", setting="country")
    _require_rows_within_groups(kept, settings)
    kept = _ordered(kept, settings)
    guessed = guess_kinds(kept, settings, kinds)
    taken = {name: settings.kinds.get(name, kind) for name, (kind, _) in guessed.items()}
    free = {name for name, kind in (asked.kinds | taken).items() if kind == "condition"}
    costs = Costs.of(table, asked, free | {name for name in kinds if kinds[name] != "numeric"})
    codes, sizes = _group_codes(kept, settings.group), group_sizes(kept, table, settings)
    national = National.of(table, pd.concat([kept, incomplete]), sizes, settings)
    prices = {name: unit_cost(kept[name], costs[name], table, national) for name in taken}
    prices = {name: price for name, price in prices.items() if price > 0}
    sized = sized_amounts(kept, (name for name in taken if kinds[name] == "numeric"), codes, sizes)
    # Sized amounts as they would be in an average group, for a small group's least is no neutral.
    even = kept.assign(**{n: kept[n] / np.where(s > 0, s, np.nan)[codes] for n, s in sized.items()})
    guesses += [*kind_guesses(even, settings, guessed, prices), *costs.guesses(paid=True)]
    guesses += national.guesses(map(costs.money_column, prices), settings)
    settings = settings.model_copy(update={"kinds": taken})
    noticed = noticed_links(kept, settings, kinds, calendar)
    settings = settings.model_copy(update={"feeds": (*settings.feeds, *noticed)})
    guesses += link_guesses(noticed)
    neutral = {n: neutral_level(even[n], kinds[n], settings, n in prices) for n in settings.drivers}
    used = {*asked.columns, asked.size, *(costs[name] for name in asked.drivers)}
    return Records(
        table=kept,
        settings=settings,
        kinds=kinds,
        neutral=neutral,
        calendar=calendar,
        incomplete=incomplete,
        checks=tuple(checks),
        numbering=numbering,
        guesses=tuple(guesses),
        unused=tuple(str(name) for name in table.columns if name not in used),
        costs=costs,
        unit_costs=prices,
        roi_ranges=roi_ranges(settings, prices),
        sizes=sizes,
        sized=sized,
        national=national,
        noticed=tuple(noticed),
    )


def by_content(table: pd.DataFrame, target: str, names: Iterable[str]) -> list[str]:
    """The most related to the target first: an order that names, units and places cannot change."""
    outcome = table[target] - table[target].mean()

    def explained(name: str) -> float:
        column = table[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = outcome.groupby(column, observed=True).transform("mean")
        centred = column - column.mean()
        sizes = float(centred @ centred) * float(outcome @ outcome)
        return round(float(centred @ outcome) ** 2 / sizes, 12) if sizes else 0.0

    return sorted(names, key=explained, reverse=True)


def _group_codes(kept: pd.DataFrame, group: str | None) -> Ints:
    return np.asarray(kept[group].cat.codes if group else np.zeros(len(kept)), np.int64)


def _ordered(kept: pd.DataFrame, settings: DriverSettings) -> pd.DataFrame:
    keys = [name for name in (settings.group, settings.date or settings.target) if name]
    if not settings.date and not kept[settings.target].is_unique:
        keys += by_content(kept, settings.target, (*settings.drivers, *settings.confounders))
    return kept.sort_values(keys)


def _require_rows(typed: pd.DataFrame, gaps: pd.DataFrame, settings: DriverSettings) -> None:
    needed = 10 + 4 * len(settings.drivers) + len(settings.confounders)
    complete = int((~gaps.any(axis=1)).sum())
    if complete >= needed:
        return
    blanks = f" without a blank, of {len(typed):,}" if complete < len(typed) else ""
    lack = (
        f"Too little data: at least {needed} rows are needed for "
        f"{count(len(settings.drivers), 'driver')} and "
        f"{count(len(settings.confounders), 'confounder')}, and there are {complete}{blanks}."
    )
    if len(typed) < needed:
        raise InputError(f"{lack} Add rows, or use fewer columns.")
    raise InputError(f"{lack} {why_so_few(typed, gaps, settings)}", setting="blanks")


def _require_rows_within_groups(kept: pd.DataFrame, settings: DriverSettings) -> None:
    """Each group has a level of its own, so its first record says nothing of the drivers."""
    if settings.group and (groups := kept[settings.group].nunique()) > len(kept) / 2:
        raise InputError(
            f"“{settings.group}” has {groups:,} groups in {len(kept):,} rows. Effects are learned "
            "within groups, so they need at least two rows each. Leave the group column out."
        )


def _is_idle(column: "pd.Series[Any]", name: str, settings: DriverSettings) -> bool:
    """One odd record says nothing of a driver, but as a confounder it marks a one-off event."""
    first, second, third = column.iloc[:3]
    usual = first if first in (second, third) else second
    return int((column != usual).sum()) <= (name in settings.drivers)


def _set_aside(idle: list[str], patchy: list[str], settings: DriverSettings) -> Iterator[Check]:
    if set(settings.drivers) <= set(idle):
        raise InputError(f"No driver varies enough to learn from: {listing(settings.drivers)}.")
    if stray := [name for name in settings.neutral if name not in settings.drivers]:
        seen = f"Only a driver has a neutral level, so that of {listing(stray)} is not used."
        yield Check("Set aside", "review", seen, "Make it a driver to credit it.")
    if idle:
        seen = f"Constant, or constant but for one record: {listing(idle, most=20)}."
        yield Check("Set aside", "review", seen, "Their effect is unknown, and stays in the base.")
    if patchy:
        seen = f"These non-confounders have blanks, and are left out: {listing(patchy, most=20)}."
        yield Check("Set aside", "review", seen, "Fill the blanks to see them in the monitors.")
