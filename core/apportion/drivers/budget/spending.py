"""Some spend in the records of a reference: a plan, or a scenario of the user's own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.caching import cached_property
from apportion.drivers.budget.channels import FINE_STRIDE, WIDE_STRIDE
from apportion.drivers.budget.horizon import timeline_of
from apportion.drivers.budget.observed_range import STRAYS, supported_factors
from apportion.drivers.budget.outcome import Columns, Outcome
from apportion.drivers.budget.reference import Reference
from apportion.drivers.measures.by_group import item_name
from apportion.drivers.measures.interval_widening import with_unknown_splits
from apportion.drivers.model import Estimates
from apportion.errors import DoesNotApplyError
from apportion.results import Check
from apportion.wording import count, listing, money, number

OBSERVED_RANGE = "Observed range"


@dataclass(frozen=True, eq=False)
class Spending:
    outcome: Outcome
    spend: Floats
    """Like `Reference.spend`."""
    conditions: Columns = field(default_factory=dict)
    """The free drivers that change."""
    optimism: Floats = field(default_factory=lambda: np.zeros(1))
    """What is taken off its gain and each draw, since a search favours lucky estimates."""

    @property
    def reference(self) -> Reference:
        return self.outcome.reference

    @cached_property
    def amounts(self) -> dict[str, float]:
        """By channel, in the user's order."""
        found = self.reference.by_channel(self.spend)
        return {name: found[name] for name in self.reference.returns.channels if name in found}

    @property
    def means(self) -> dict[str, float]:
        """Of the free drivers that change."""
        planned = self.reference.planned
        return {name: float(row[0, planned].mean()) for name, row in self.conditions.items()}

    @property
    def total(self) -> float:
        return sum(self.amounts.values())

    @property
    def extra(self) -> float:
        """The spend above the reference's, less rounding."""
        extra = self.total - self.reference.total
        return extra if abs(extra) > 1e-6 * self.reference.total else 0.0

    @cached_property
    def columns(self) -> Columns:
        return {**self.outcome.columns(self.spend), **self.conditions}

    @property
    def gain(self) -> Floats:
        """The estimate and its draws."""
        return self.modelled_gain - self.optimism

    @cached_property
    def modelled_gain(self) -> Floats:
        return self.outcome.gain(self.columns)

    @property
    def expected(self) -> Floats:
        return self.outcome.expected + self.gain

    @property
    def gain_afterwards(self) -> float:
        return float(self._gains[~self.outcome.is_planned].sum())

    @property
    def expected_by_record(self) -> Floats:
        """In each planned record."""
        inside = self.outcome.is_planned
        expected: Floats = (self.outcome.exact.unchanged[0, 0] + self._gains)[inside]
        return expected

    @property
    def profit_gain(self) -> Floats:
        """Where groups differ in value, the gain is valued in the groups where it falls."""
        revalued = self._gains @ (self.outcome.worth[self.outcome.exact.rows] - 1)
        profit: Floats = (self.reference.returns.value or nan) * (self.gain + revalued) - self.extra
        return profit

    def marginal_rois(self, *, draws: bool) -> dict[str, Floats]:
        """Of each channel that can be moved and, by group, of its part in each group."""
        reference, outcome = self.reference, self.outcome
        responses = outcome.valued(outcome.drawn if draws else outcome.sketch(draws=False))
        value, drivers = reference.returns.value or 1.0, reference.returns.drivers
        group = reference.records.settings.group if drivers.asked.by_group else None
        earned, spent, found = {}, {}, {}
        for name in reference.steered:
            place = reference.names.index(name)
            now = self.spend[place]
            if not (base := now if now.any() else reference.spend[place]).any():
                continue
            back, on = FINE_STRIDE if outcome.model.steps(name) is None else WIDE_STRIDE
            ends = np.stack([now * (1 - back), now + on * base])
            cases = responses.by_record({**self.columns, name: reference.units(name, ends)})
            rise, step = (
                value * (cases[:, 1] - cases[:, 0]),
                reference.scale() * (ends[1] - ends[0]),
            )
            spent[name] = float(base.sum())
            earned[name] = rise.sum(axis=1) / step.sum() * spent[name]
            for place_name, among in reference.groups.items() if group else ():
                rows = (reference.table[group].astype(str) == place_name).to_numpy()[responses.rows]
                found[item_name(name, place_name)] = rise[:, rows].sum(axis=1) / (
                    step[among].sum() or nan
                )
        if earned:
            # Drivers that copy each other share out what a rise of them all in proportion earns.
            names = drivers.settings.drivers
            together = np.column_stack(np.broadcast_arrays(*(earned.get(n, 0.0) for n in names)))
            shared = with_unknown_splits(together, reference.records)
            found |= {name: shared[:, names.index(name)] / spent[name] for name in earned}
        return found

    def gains_at(self, amounts: Mapping[str, Floats], *, draws: bool = False) -> Floats:
        """Draws × cases: the gain with some channels at these amounts, and the others as here."""
        reference, columns = self.reference, dict(self.columns)
        for name, cases in amounts.items():
            own = self.spend[place := reference.names.index(name)]
            pattern = own / own.sum() if own.any() else reference.pattern(place)
            columns[name] = reference.units(name, np.outer(cases / reference.scale(), pattern))
        return self.outcome.sketch(draws=draws).gains(columns)

    def range_check(self) -> Check:
        if not (beyond := list(self._outside_the_records())):
            return Check(OBSERVED_RANGE, "pass", "Every driver stays where the data can speak.")
        seen = f"Outside the observed range: {listing(beyond, most=10)}."
        advice = "The curve is a guess there. Move in steps, and measure."
        return Check(OBSERVED_RANGE, "review", seen, advice)

    @cached_property
    def schedule(self) -> pd.DataFrame:
        """Money, with the date, any group, and a column a channel. It adds up to the total."""
        return self._by_record({n: self.spend[self.reference.names.index(n)] for n in self.amounts})

    @cached_property
    def units(self) -> pd.DataFrame:
        """As `schedule`, in each driver's own unit, such as views. A forecast can read it."""
        reference = self.reference
        table = reference.table.assign(**{name: row[0] for name, row in self.columns.items()})
        roles = reference.records.settings
        planned = table.iloc[reference.planned]
        return self._by_record({n: planned[n].array for n in (*roles.drivers, *roles.confounders)})

    @cached_property
    def outlook(self) -> pd.DataFrame:
        """By date: `spend` and `expected`, `_now` and `_changed`; bounds on what is observed."""
        reference, outcome = self._coming, self.outcome
        dates, places = np.unique(reference.dates, return_inverse=True)

        def by_date(rows: Floats) -> Floats:
            return np.array([np.bincount(places, row) for row in np.atleast_2d(rows)])

        seen = by_date(outcome.simulated())
        (gains,) = by_date(self._gains[outcome.is_planned])
        lower, upper = Estimates(seen + gains).interval(reference.returns.level)
        return pd.DataFrame(
            {
                "date": reference.records.as_written(pd.Series(dates)),
                "spend_now": by_date(reference.spend.sum(axis=0))[0],
                "spend_changed": by_date(self.spend.sum(axis=0))[0],
                "expected_now": seen[0],
                "expected_changed": seen[0] + gains,
                "lower": lower,
                "upper": upper,
            }
        )

    @cached_property
    def _gains(self) -> Floats:
        """In each row that the model answers for. They add up to the gain."""
        gains = self.outcome.exact.by_record(self.columns)[0, 0]
        sizes = np.abs(gains) if gains.any() else 1.0 * self.outcome.is_planned
        shared: Floats = gains - self.optimism[0] * sizes / sizes.sum()
        return shared

    @property
    def _coming(self) -> Reference:
        if not self.reference.is_coming:
            raise DoesNotApplyError("A calendar needs a coming period.", setting="horizon")
        return self.reference

    def _by_record(self, columns: dict[str, object]) -> pd.DataFrame:
        reference = self._coming
        date, group = timeline_of(reference.records)[1], reference.records.settings.group
        keys: dict[str, object] = {date: reference.records.as_written(reference.dates)}
        keys |= (
            {group: reference.table[group].iloc[reference.planned].astype(str).array}
            if group
            else {}
        )
        return pd.DataFrame(keys | columns).sort_values(date, kind="stable", ignore_index=True)

    def _outside_the_records(self) -> Iterator[str]:
        reference = self.reference
        for name in self.columns:
            if name in self.conditions:
                channel = reference.returns.channels[name]
                level = self.means[name]
                low, high = (factor * channel.level for factor in channel.supported)
                if not low <= level <= high:
                    covers = f"the data cover {number(low)} to {number(high)}"
                    yield f"{name} at {number(level)} ({covers})"
                continue
            place = reference.names.index(name)
            spend, before, (least, most) = (
                self.spend[place],
                reference.spend[place],
                reference.observed[:, place],
            )
            is_outside = (spend < (1 - 1e-6) * np.minimum(least, before)) | (
                spend > (1 + 1e-6) * np.maximum(most, before)
            )
            active = int(((spend > 0) | (before > 0)).sum())
            if is_outside.sum() <= STRAYS * active:
                continue
            amount, pattern = self.amounts[name], spend if spend.any() else before
            covered = np.multiply(
                supported_factors(pattern, least, most), reference.scale() * pattern.sum()
            )
            where = f"in {count(int(is_outside.sum()), 'record')} of {active:,}"
            if covered[0] < covered[1] and not covered[0] <= amount <= covered[1]:
                where = f"the data cover {money(covered[0])} to {money(covered[1])}"
            yield f"{name} at {money(amount)} ({where})"
