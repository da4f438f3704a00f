"""The search for a plan: first among channels and groups, and then, if it may, among weeks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.budget.given_limits import GivenLimit, given_limits, paid_channel
from apportion.drivers.budget.limits import LOCKED, Limits, closely, limits_of
from apportion.drivers.budget.linear_programme import Constraints, MinimumSums
from apportion.drivers.budget.optimiser import BudgetSearch
from apportion.drivers.budget.outcome import Outcome
from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.budget.slots import SlotObjective, SpendSlots
from apportion.drivers.checks.data import inseparable
from apportion.errors import InputError
from apportion.tables.columns import quoted

_MOST_SLOTS = 30_000  # A chosen limit: past it, one round of the search takes many seconds.
_MOST_BLAMED = 20  # Limits that are tried as the cause of a conflict. Each costs a solve.
_CAUTION = 1.0  # Standard deviations. About five plans in six then do better than they were judged.

_Stage = Callable[[BudgetSearch, SpendSlots, Floats], Floats | None]
"""From a search and its slots' amounts so far, to their new amounts."""


@dataclass(frozen=True, eq=False)
class Planner:
    """Plans within one set of limits. Where they cannot be met, the answer is None."""

    outcome: Outcome = field(repr=False)
    settings: BudgetSettings
    given: Sequence[GivenLimit]
    limits: Limits
    pooled: bool = True
    """Whether drivers that the data cannot tell apart move as one."""

    @classmethod
    def ever_freer(cls, outcome: Outcome, settings: BudgetSettings) -> Iterator["Planner"]:
        """To be tried in turn. The defaults give way, and the user's own limits never do."""
        given = given_limits(outcome.reference, settings)
        for widened in (False, True):
            limits = limits_of(outcome.reference, settings, given, widened=widened)
            yield (planner := cls(outcome, settings, given, limits))
            if planner.pools:
                yield replace(planner, pooled=False)

    @property
    def reference(self) -> Reference:
        return self.outcome.reference

    def split(self, total: float) -> Floats | None:
        return self._best(total)

    def most_net_of(self, price: float) -> Floats | None:
        """The plan with the most outcome, where each 1 of spend takes `price` off it."""
        return self._best(None, price)

    def reach(self, gain: float, judge: Callable[[Floats], float]) -> Floats | None:
        """The least spend for a gain or, if that is out of reach, the plan that comes nearest."""

        def stage(search: BudgetSearch, slots: SpendSlots, start: Floats) -> Floats | None:
            def judged(amounts: Floats) -> float:
                return judge(slots.plan(amounts))

            bold = replace(search, objective=self._objective(slots, cautious=False))
            if (peak := bold.best(None, start)) is None or judged(peak.spends) < gain:
                return peak.spends if peak else None
            return search.cheapest(gain, start, peak, judged)

        return self._staged(stage, None)

    def unsearched(self, total: float | None) -> Floats | None:
        """The nearest plan to the reference that has this total and meets the limits."""
        slots, reference = self._finest, self.reference
        growth = total / reference.total if total is not None and reference.total else 1
        target = growth * slots.of_plan(reference.spend)
        found = self._constraints(slots).with_total(total).nearest(target)
        return None if found is None else self._without_rounding(slots.plan(found))

    @cached_property
    def total_range(self) -> tuple[float, float] | None:
        constraints, minimums = self._constraints(self._finest), self._minimums(self._finest)
        least, most = (constraints.extreme(sign, minimums) for sign in (-1, 1))
        return None if least is None or most is None else (float(least.sum()), float(most.sum()))

    def refusal(self, total: float | None) -> InputError:
        """Why there is no plan."""
        if total is not None and self.total_range:
            least, most = self.total_range
            gaps = " Minimum buys leave gaps in it." * (least < total < most)
            return InputError(
                f"The bounds cannot meet a total of {closely(total)} {self.reference.each}. The "
                f"feasible range is {closely(least)} to {closely(most)}.{gaps} Choose a total in "
                "it, or widen the bounds: default bounds stop where the data do, but your own may "
                "go further.",
                setting="total",
            )
        names = list(dict.fromkeys(each.name for each in self.given))
        culprits = [name for name in names[:_MOST_BLAMED] if self._without(name).total_range]
        rivals = "the other limits, locks and minimum buys, or with what the data cover"
        subject = f"The limits on {quoted(culprits)}" if culprits else "Some limits"
        return InputError(f"{subject} conflict with {rivals}. Loosen one.", setting="limits")

    def broken_by(self, spend: Floats) -> list[str]:
        """The user's limits, locks and minimum buys that some spend does not meet."""
        limits, reference = self.limits, self.reference
        locked = (name for name, why in limits.held.items() if why == LOCKED)
        own = dict.fromkeys((*(each.name for each in self.given), *locked))
        broken = [name for name in own if limits.named[name].breaks_the_users(spend)]
        for name, least in self._minimum_buys.items():
            weekly = np.bincount(reference.weeks, spend[reference.names.index(name)]) / least
            if ((weekly > 1e-6) & (weekly < 1 - 1e-6)).any():
                broken.append(f"the minimum buy of {name}")
        return broken

    def _without(self, name: str) -> "Planner":
        given = [each for each in self.given if each.name != name]
        limits = limits_of(self.reference, self.settings, given, widened=True)
        return replace(self, given=given, limits=limits)

    @cached_property
    def pools(self) -> list[list[str]]:
        """The sets of drivers that move as one."""
        named, buys = self.limits.named, self._minimum_buys
        is_free = {n: named[n].is_open and n not in buys for n in self.reference.steered}
        sets = inseparable(self.reference.records) if self.pooled else []
        return [pool for names in sets if (pool := [n for n in names if is_free.get(n)])[1:]]

    def _best(self, total: float | None, price: float = 0.0) -> Floats | None:
        def stage(search: BudgetSearch, slots: SpendSlots, start: Floats) -> Floats | None:
            search = replace(search, price=price)
            if self.settings.cautious and not search.is_local:
                # Next to the reference, each move alone looks riskier than all do together.
                bold = replace(search, objective=self._objective(slots, cautious=False))
                starts = (start, found.spends if (found := bold.best(total, start)) else start)
                plans = (replace(search, is_local=True).best(total, each) for each in starts)
                found = max(filter(None, plans), key=lambda plan: plan.outcome, default=None)
            else:
                found = search.best(total, start)
            return found.spends if found else None

        return self._staged(stage, total)

    def _staged(self, stage: _Stage, total: float | None) -> Floats | None:
        spend: Floats | None = self.reference.spend
        if any(each.is_dated for each in self.given):
            spend = self.unsearched(total)
        for by_week in (False, True)[: 1 + self._by_week.any()]:
            if spend is None:
                return None
            slots = self._slots(spend, [each.span for each in self.given], by_week=by_week)
            objective = self._objective(slots, cautious=self.settings.cautious)
            search = BudgetSearch(objective, self._constraints(slots), is_local=by_week)
            amounts = stage(search, slots, slots.of_plan(spend))
            if amounts is not None and by_week and (minimums := self._minimums(slots)):
                fixed = self._flighted(search.constraints, minimums, amounts, total)
                amounts = fixed and stage(replace(search, constraints=fixed[0]), slots, fixed[1])
            spend = None if amounts is None else slots.plan(amounts)
        return None if spend is None else self._without_rounding(spend)

    def _without_rounding(self, spend: Floats) -> Floats:
        """The solver meets a bound to about nine digits. This meets each channel's exactly."""
        reference, exact = self.reference, spend.clip(min=np.minimum(self.reference.spend, 0))
        for place, name in enumerate(reference.names):
            limit, amount = self.limits.named[name], reference.scale() * exact[place].sum()
            if (inside := min(max(amount, limit.low), limit.high)) != amount:
                pattern = exact[place] / exact[place].sum() if amount else reference.pattern(place)
                exact[place] = inside / reference.scale() * pattern
        return exact

    def _flighted(
        self, constraints: Constraints, minimums: MinimumSums, amounts: Floats, total: float | None
    ) -> tuple[Constraints, Floats] | None:
        """Settles which weeks are dark. Money is saved from week to week until it makes a buy."""
        wanted, bought = minimums.rows @ amounts, np.zeros(len(minimums.amounts))
        for weeks in np.split(np.arange(len(wanted)), len(self._minimum_buys)):
            saved = 0.0
            for week in weeks:
                saved += wanted[week]
                if wanted[week] > 0 and saved >= minimums.amounts[week] / 2:
                    bought[week] = max(saved, minimums.amounts[week])
                    saved -= bought[week]
        factors = np.divide(bought, wanted, out=np.ones(len(wanted)), where=wanted > 0)
        target = amounts * (1 + (minimums.rows > 0).T @ (factors - 1))
        if (found := constraints.with_total(total).nearest(target, minimums)) is None:
            return None
        is_on = minimums.rows @ found > minimums.amounts / 2
        ends = minimums.amounts * is_on, np.where(is_on, np.inf, 0)
        return constraints.plus(minimums.rows, *ends), found

    def _objective(self, slots: SpendSlots, *, cautious: bool) -> SlotObjective:
        return SlotObjective(
            slots, self.outcome.valued(self.outcome.sketch(draws=cautious)), _CAUTION * cautious
        )

    @cached_property
    def _minimum_buys(self) -> dict[str, float]:
        buys = self.settings.minimum_buys.items()
        found = {paid_channel(self.reference, name, "minimum_buys"): least for name, least in buys}
        if stuck := [name for name in found if name not in self.reference.steered]:
            raise InputError(
                f"A plan cannot move {quoted(stuck)}, so no minimum buy applies.",
                setting="minimum_buys",
            )
        return found

    @cached_property
    def _is_free(self) -> Flags:
        """Whether a channel's money may move between groups and weeks, even if its sum may not."""
        return np.array([name not in self.limits.held for name in self.reference.names])

    @cached_property
    def _by_week(self) -> Flags:
        has_a_minimum = np.isin(self.reference.names, list(self._minimum_buys))
        by_week: Flags = (self._is_free & self.settings.move_weeks) | has_a_minimum
        return by_week

    @cached_property
    def _finest(self) -> SpendSlots:
        """Those among which the limits are met, if they can be."""
        is_dated = any(each.is_dated for each in self.given) or bool(self._minimum_buys)
        records = [each.records for each in self.given]
        return self._slots(self.reference.spend, records, by_week=is_dated)

    def _slots(self, spend: Floats, records: Sequence[Flags], *, by_week: bool) -> SpendSlots:
        reference, names = self.reference, self.reference.names
        pools: Ints = np.arange(len(names))
        for pool in self.pools:
            pools[np.isin(names, pool)] = names.index(pool[0])
        is_local = ~np.array(list(map(reference.is_national, names)))
        is_steered, apart = np.isin(names, reference.steered), []
        for each, among in zip(self.given, records, strict=True):
            # A locked channel gives way to a limit on itself, and to no other.
            yielding = each.channels & (is_steered if each.channels.sum() == 1 else self._is_free)
            apart += [] if among.all() else [np.outer(np.isin(pools, pools[yielding]), among)]
        by_group = self._is_free & is_local & reference.returns.drivers.asked.by_group
        for pool in self.pools:
            by_group[np.isin(names, pool)] = by_group[np.isin(names, pool)].all()
        slots = SpendSlots.of(
            reference,
            spend,
            pools=pools,
            by_group=by_group,
            by_week=self._by_week & by_week,
            apart=apart,
        )
        if len(slots) > _MOST_SLOTS:
            raise InputError(
                f"The plan would choose {len(slots):,} amounts, and the limit is {_MOST_SLOTS:,}. "
                "Plan a shorter period or fewer groups, or keep the weeks as they are.",
                setting="move_weeks",
            )
        return slots

    def _constraints(self, slots: SpendSlots) -> Constraints:
        limits = self.limits.named.values()
        rows = slots.sums([each.cells for each in limits], [each.scale for each in limits])
        named = Constraints(rows, *np.array([(each.low, each.high) for each in limits]).T)
        if not self.reference.is_coming:
            return named
        return named.plus(
            sparse.eye_array(len(slots), format="csr"), *map(slots.of_plan, self.limits.weekly)
        )

    def _minimums(self, slots: SpendSlots) -> MinimumSums | None:
        """By channel, and within it by week."""
        if not (buys := self._minimum_buys):
            return None
        reference = self.reference
        weeks = [np.flatnonzero(reference.weeks == week) for week in np.unique(reference.weeks)]
        firsts = [reference.names.index(name) * len(reference.planned) for name in buys]
        cells = [first + week for first in firsts for week in weeks]
        amounts = np.repeat(list(buys.values()), len(weeks))
        return MinimumSums(slots.sums(cells, [1.0] * len(cells)), amounts)
