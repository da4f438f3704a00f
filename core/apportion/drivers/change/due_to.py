"""The parts of a change, which add up to it in every draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.caching import cached_property
from apportion.drivers.analysis import DriverResult
from apportion.drivers.change.period_answers import PeriodAnswers
from apportion.drivers.change.spans import Span
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.base_parts import BaseParts
from apportion.drivers.measures.by_group import GroupContributions
from apportion.drivers.measures.increments import ROUNDING


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two periods."""

    span: Span
    answers: PeriodAnswers
    weight: float
    """What turns a mean per record into the amount that is compared."""
    actual: float
    """The target as the table has it, with the rows that the fit left out."""

    @classmethod
    def of(cls, fit: DriverResult, span: Span, *, per_record: bool) -> "Side":
        answers = PeriodAnswers.of(fit, span.positions)
        seen = np.append(answers.records.target, span.left_out[fit.settings.target].to_numpy(float))
        if per_record:
            return cls(span, answers, 1.0, float(seen.mean()))
        return cls(span, answers, len(span.positions), float(seen.sum()))

    @property
    def contributions(self) -> Floats:
        return self.weight * self.answers.increments.each

    @property
    def spends(self) -> Floats:
        return self.weight * self.answers.spends

    @property
    def left_out(self) -> float:
        return self.actual - self.weight * float(self.answers.records.target.mean())

    @property
    def efforts(self) -> Floats:
        """Per record: a paid driver's spend, and any other amount's mean."""
        records = self.answers.records
        numbers = records.table[list(records.settings.drivers)].select_dtypes("number")
        means = numbers.mean().reindex(records.settings.drivers).to_numpy(float)
        prices = [
            records.unit_cost(name, self.answers.fit.source) if name in records.unit_costs else 1.0
            for name in records.settings.drivers
        ]
        efforts: Floats = np.nan_to_num(means * prices)
        return efforts

    def by_group(self) -> dict[str, Floats]:
        """Each group's part of `contributions`."""
        records = self.answers.records
        found = GroupContributions.of(self.answers.model, records, shares_apply=False)
        return {
            group: np.nan_to_num(found.parts[group].type1) * self.weight * len(at) / len(records)
            for group, at in records.groups.items()
        }

    @property
    def records_by_group(self) -> "pd.Series[int]":
        return pd.Series(self.answers.records.group_codes).value_counts().sort_index()


@dataclass(frozen=True, eq=False)
class DueTo:
    """Rows are as in `Estimates`."""

    versus: Side
    period: Side
    base: BaseParts

    @property
    def total(self) -> float:
        return self.period.actual - self.versus.actual

    @cached_property
    def drivers(self) -> Floats:
        return self.period.contributions - self.versus.contributions

    def of(self, rows: Sequence[OutlineRow]) -> Floats:
        """As `drivers`, for all the drivers of each row together."""
        before, after = (
            s.weight * s.answers.increments.of(rows) for s in (self.versus, self.period)
        )
        return after - before

    def overlap_within(self, names: Sequence[str]) -> Floats:
        before, after = (
            side.weight * side.answers.increments.overlap_within(names)
            for side in (self.versus, self.period)
        )
        return after - before

    @property
    def overlap(self) -> Floats:
        return self.overlap_within(self.period.answers.records.settings.drivers)[:, None]

    def by_group(self) -> dict[str, Floats]:
        """`drivers` in each group that has records in either period."""
        before, after = self.versus.by_group(), self.period.by_group()
        none = np.zeros_like(self.drivers)
        return {name: after.get(name, none) - before.get(name, none) for name in after | before}

    @cached_property
    def base_parts(self) -> Floats:
        """An event counts as often as it happened. What is always there counts by its mean."""
        (before, after), weights = self._base_means, (self.versus.weight, self.period.weight)
        totals = weights[1] * after - weights[0] * before
        steady = np.mean(weights) * (after - before)
        parts = np.where(self.base.are_events, totals[:, :-1], steady[:, :-1])
        return np.where(np.abs(parts) > ROUNDING * abs(self.period.actual), parts, 0.0)

    @property
    def is_like_for_like(self) -> bool:
        """Whether each group has as many records in both periods, and none was left out."""
        sides = (self.versus, self.period)
        counts = [side.records_by_group * side.weight / len(side.span.positions) for side in sides]
        is_even = counts[0].round(9).equals(counts[1].round(9))
        return is_even and not any(len(side.span.left_out) for side in sides)

    @cached_property
    def records(self) -> Floats:
        """The usual base of the records that one period has more of, and the rows left out."""
        versus, period = self.versus, self.period
        if self.is_like_for_like:
            return np.zeros((len(self.drivers), 1))
        always = np.append(~self.base.are_events, True)
        usual = np.mean(self._base_means, axis=0)[:, always].sum(axis=1, keepdims=True)
        extra: Floats = (period.weight - versus.weight) * usual
        return extra + self._mix_of_groups + period.left_out - versus.left_out

    @property
    def unexplained(self) -> Floats:
        explained = np.hstack([self.drivers, self.overlap, self.base_parts, self.records])
        rest: Floats = self.total - explained.sum(axis=1, keepdims=True)
        return rest

    @cached_property
    def are_split(self) -> Flags:
        """The drivers that there can be more or less of, as of spend or impressions."""
        fit = self.period.answers.fit
        records = fit.records
        return np.array(
            [
                records.settings.kinds.get(name) == "activity"
                and records.kinds[name] == "numeric"
                and name not in fit.model.left_out
                and (name in records.unit_costs or records.table[name].min() >= 0)
                for name in records.settings.drivers
            ]
        )

    @cached_property
    def effectiveness(self) -> Floats:
        """What is left of a driver's part when the period with more of it is cut to the other's.

        Cutting keeps to spends that the data have seen, and follows the response curve.
        """
        names = np.array(self.period.answers.records.settings.drivers, object)
        found = np.zeros_like(self.drivers)
        for sign, less, more in ((1, self.period, self.versus), (-1, self.versus, self.period)):
            lower, higher = less.efforts, more.efforts
            is_less = lower <= higher if sign > 0 else lower < higher
            cut = self.are_split & is_less & (lower > 0)
            factors = dict(zip(names[cut], lower[cut] / higher[cut], strict=True))
            gap = less.answers.increments.each - more.answers.contributions_at(factors)
            found[:, cut] = sign * less.weight * gap[:, cut]
        return found

    @property
    def spending(self) -> Floats:
        return np.where(self.are_split, self.drivers - self.effectiveness, 0.0)

    @cached_property
    def _base_means(self) -> tuple[Floats, Floats]:
        before, after = (self.base.means(side.answers.model) for side in (self.versus, self.period))
        return before, after

    @property
    def _mix_of_groups(self) -> float:
        """Groups differ in level, so it matters whose records are the missing ones."""
        sides = (self.versus, self.period)
        levels = np.concatenate([self.base.level_by_record(side.answers.model) for side in sides])
        codes = np.concatenate([side.answers.records.group_codes for side in sides])
        usual = pd.Series(levels).groupby(codes).transform("mean").to_numpy()
        before, after = np.split(usual, [len(self.versus.span.positions)])
        return float((self.versus.weight + self.period.weight) / 2 * (after.mean() - before.mean()))
