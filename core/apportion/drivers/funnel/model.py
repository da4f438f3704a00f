"""The funnel behind the counterfactual interface, so that every answer is a total effect.

A fed driver is an input of the target's model, and follows its feeders there. A fed confounder is
not: the model holds only the part of it that its feeders do not explain. What a feeder does by way
of it then stays in the feeder's own curve, and its slope, which may be that of the demand that it
stands for, is never taken for a cause.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.funnel.equation import Equation
from apportion.drivers.funnel.following import FollowingRows
from apportion.drivers.model import (
    Averaging,
    Basis,
    Change,
    DriverModel,
    Estimates,
    PerRecord,
    Responder,
    Scaled,
    Scenario,
    TimePart,
)
from apportion.drivers.records import Records
from apportion.results import Check

_WIDEST_NUDGE = 0.25  # Of an amount: wide enough to cross a network's states.


class _Followed(NamedTuple):
    """One scenario, once each fed variable has followed."""

    inputs: dict[str, Change]
    """Of the target's model."""
    upstream: dict[str, dict[str, Change]]
    """For each variable whose mean is left to its equation, the changes in its feeders."""
    values: dict[str, Floats]
    """Of the fed variables that moved, in every record of the fit."""
    shifts: dict[str, float]
    """Mean changes in inputs, to be answered by their slopes as they reach past a model's steps."""


@dataclass(frozen=True, eq=False, repr=False)
class FunnelModel:
    """A `DriverModel`. What it does not define, the target's model answers.

    A fed variable that a scenario does not name follows its feeders. A fed driver that it scales
    follows them in its pattern alone, so the factor says what is really spent. For a fed
    confounder, a scenario sets the part that the feeders do not explain.
    """

    target_model: DriverModel
    equations: tuple[Equation, ...]
    """Each comes after those of its feeders."""
    fitted: Records
    window: Ints
    opened: "FunnelModel | None" = None
    """A second fit that also holds the fed non-confounders, to tell what flows through them."""
    proxies: frozenset[str] = frozenset()
    """The fed variables that stand for demand too, so that nothing is said to flow through them."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "target_model":
            raise AttributeError(name)
        return getattr(self.target_model, name)

    @property
    def checks(self) -> tuple[Check, ...]:
        own = self.target_model.checks
        raised = {check.name for check in own if check.verdict != "pass"}
        others = (
            replace(check, name=f"{check.name}, in the fit of {equation.name}")
            for equation in self.equations
            for check in equation.model.checks
            if check.verdict != "pass" and check.name not in raised
        )
        return (*own, *others)

    @property
    def refit_options(self) -> Mapping[str, Any]:
        equations = {equation.name: equation.model.refit_options for equation in self.equations}
        return {**self.target_model.refit_options, "equations": equations}

    def within(self, positions: Ints) -> "FunnelModel":
        return replace(
            self,
            target_model=self.target_model.within(positions),
            window=self.window[positions],
            opened=self.opened and self.opened.within(positions),
        )

    def without_time(self, parts: Collection[TimePart]) -> "FunnelModel":
        return replace(self, target_model=self.target_model.without_time(parts))

    def expect(
        self,
        scenarios: Sequence[Scenario],
        *,
        basis: Basis = "data",
        draws: bool = True,
        held: Collection[str] = (),
    ) -> Estimates:
        """The fed variables in `held` stay as they were."""
        followed = [self._followed(scenario, held) for scenario in scenarios]
        inputs = [each.inputs for each in followed]
        rows = self.target_model.expect(inputs, basis=basis, draws=draws).rows
        for name in {name for each in followed for name in each.shifts}:
            shifts = [each.shifts.get(name, 0.0) for each in followed]
            rows = rows + np.outer(self._slopes[name][: len(rows)], shifts)
        if len(rows) > 1:
            doubts = self._doubts(followed, len(rows))
            rows = rows + sum(self._slopes[name][:, None] * doubts[name] for name in doubts)
        return Estimates(rows)

    def predict(self, scenarios: Sequence[Scenario]) -> Floats:
        return self.target_model.predict([self._followed(each).inputs for each in scenarios])

    def moves(self, scenario: Scenario, rows: int) -> dict[str, Floats]:
        """The change in the mean of each fed variable that moves, in the rows of `Estimates`."""
        followed = self._followed(scenario)
        doubts = self._doubts([followed], rows, of_inputs=False)
        return {
            name: (values - self._facts(name))[self.window].mean()
            + doubts.get(name, np.zeros((rows, 1)))[:, 0]
            for name, values in followed.values.items()
        }

    def forecast(self, table: pd.DataFrame, *, draws: bool = True) -> Estimates:
        return self.target_model.forecast(self._as_held(table), draws=draws)

    def simulate(self, table: pd.DataFrame) -> Estimates:
        return self.target_model.simulate(self._as_held(table))

    def responder(
        self, table: pd.DataFrame, answered: Ints, *, draws_every: int = 0, lasting: bool = False
    ) -> Responder:
        """Paid drivers are as they are given, so a plan is charged for all that is spent."""
        respond = self.target_model.responder(
            self._as_held(table), answered, draws_every=draws_every, lasting=lasting
        )
        free = [e for e in self.equations if e.name not in self.fitted.unit_costs]
        # A confounder changes the estimate only by way of a driver that it feeds.
        if not draws_every and not any(map(self._is_driver, free)):
            return respond
        follow = FollowingRows(self.fitted, free, table, draws_every, lasting)

        def responder(values: Mapping[str, Floats]) -> Floats:
            moved, changes = follow(values)
            rows = respond({n: v for n, v in moved.items() if n in self.neutral or n in values})
            for equation in (e for e in free if draws_every and e.name in changes):
                doubt = equation.doubt(changes[equation.name][..., answered], len(rows))
                rows = rows + self._slopes[equation.name][::draws_every, None, None] * doubt
            return rows

        return responder

    def _is_driver(self, equation: Equation) -> bool:
        return equation.name in self.fitted.neutral

    @cached_property
    def _of_confounders(self) -> list[Equation]:
        return [equation for equation in self.equations if not self._is_driver(equation)]

    def _facts(self, name: str) -> Floats:
        return self.fitted.table[name].to_numpy(float)

    def _as_held(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**{e.name: e.unexplained_in(table) for e in self._of_confounders})

    def _followed(self, scenario: Scenario, held: Collection[str] = ()) -> _Followed:
        found, changes = _Followed(dict(scenario), {}, {}, {}), dict(scenario)
        for equation in self.equations:
            name, own = equation.name, scenario.get(equation.name)
            upstream = {feeder: changes[feeder] for feeder in equation.feeders if feeder in changes}
            if self._is_driver(equation):
                if not upstream or name in held or not isinstance(own, Scaled | None):
                    continue
                values = self._driver_values(equation, upstream, own)
                found.inputs[name] = PerRecord(values)
            elif name in held:
                if upstream and self.target_model.steps(name) is None:
                    change = self._change(equation, upstream)
                    found.inputs[name] = PerRecord(equation.unexplained - change)
                elif upstream:
                    found.shifts[name] = -self._change(equation, upstream)[self.window].mean()
                continue
            elif upstream or own is not None:
                values = self._confounder_values(equation, upstream, own)
            else:
                continue
            found.values[name], changes[name] = values, PerRecord(values)
            if upstream and (own is None or not self._is_driver(equation)):
                found.upstream[name] = upstream
        return found

    def _change(self, equation: Equation, upstream: Scenario) -> Floats:
        return equation.change({name: self._in_all(name, upstream[name]) for name in upstream})

    def _in_all(self, name: str, change: Change) -> Change:
        """A mean over the window's groups, as a mean over all those of the fit."""
        if name in self.fitted.sized and change and isinstance(change, int | float):
            change = Averaging(change)
        if not isinstance(change, Averaging):
            return change
        return Averaging(change.level / (self.fitted.usual_shares(name)[self.window].mean() or 1))

    def _driver_values(self, equation: Equation, upstream: Scenario, own: Scaled | None) -> Floats:
        facts, change = self._facts(equation.name), self._change(equation, upstream)
        values = equation.followed(facts, equation.expected, change, self.fitted.group_codes)
        if own is None:
            return values
        mean = values[self.window].mean()
        return own.factor * (values * facts[self.window].mean() / mean if mean > 0 else facts)

    def _confounder_values(
        self, equation: Equation, upstream: Scenario, own: Change | None
    ) -> Floats:
        name, unexplained = equation.name, equation.unexplained
        wanted: Floats | float = unexplained
        if isinstance(own, Scaled):
            wanted = own.factor * unexplained
        elif isinstance(own, PerRecord):
            wanted = own.values
        elif isinstance(own, Averaging):
            shares = self.fitted.usual_shares(name)
            wanted = own.level * shares / (shares[self.window].mean() or 1)
        elif own is not None:
            wanted = float(own)
        return self._facts(name) + wanted - unexplained + self._change(equation, upstream)

    def _doubts(
        self, followed: Sequence[_Followed], rows: int, *, of_inputs: bool = True
    ) -> dict[str, Floats]:
        """By draw and scenario, how far the mean of each fed variable is from its estimate.

        The input that stands for a confounder is off by the error of its own equation alone.
        """
        whole: dict[str, Floats] = {}
        inputs = {}
        for equation, model in zip(self.equations, self._windowed, strict=True):
            name = equation.name
            moving = [k for k, each in enumerate(followed) if name in each.upstream]
            if not moving:
                continue
            means = model.expect([{}, *(followed[k].upstream[name] for k in moving)]).rows
            own = np.zeros((rows, len(followed)))
            own[:, moving] = equation.doubt(means[:, 1:] - means[:, :1], rows)
            whole[name] = own.copy()
            for feeder in (feeder for feeder in equation.feeders if feeder in whole):
                whole[name][:, moving] += self._link_slopes[feeder, name] * whole[feeder][:, moving]
            inputs[name] = whole[name] if self._is_driver(equation) else own
        return inputs if of_inputs else whole

    @cached_property
    def _windowed(self) -> list[DriverModel]:
        is_whole = len(self.window) == len(self.fitted)
        return [e.model if is_whole else e.model.within(self.window) for e in self.equations]

    @cached_property
    def _slopes(self) -> dict[str, Floats]:
        """The target's slope along each fed variable's input, in the rows of `Estimates`."""
        return {
            e.name: self._slope(self.target_model, e.name, e.unexplained)
            if e in self._of_confounders
            else self._slope(self.target_model, e.name, self._facts(e.name))
            for e in self.equations
        }

    @cached_property
    def _link_slopes(self) -> dict[tuple[str, str], float]:
        fed = {equation.name for equation in self.equations}
        return {
            (feeder, equation.name): float(self._slope(model, feeder, self._facts(feeder))[0])
            for equation, model in zip(self.equations, self._windowed, strict=True)
            for feeder in fed.intersection(equation.feeders)
        }

    def _slope(self, model: DriverModel, name: str, values: Floats) -> Floats:
        """Across one standard deviation, or from no to yes."""
        if np.isin(values, (0, 1)).all():
            low, high = np.zeros_like(values), np.ones_like(values)
        else:
            reach = values.std() / 2
            if values.min() >= 0:
                reach = values * min(reach / values.mean(), _WIDEST_NUDGE)
            low, high = values - reach, values + reach
        means = model.expect([{name: PerRecord(low)}, {name: PerRecord(high)}]).rows
        slopes: Floats = np.diff(means)[:, 0] / ((high - low)[self.window].mean() or np.inf)
        return slopes


def with_induced(
    model: DriverModel, table: pd.DataFrame, baseline: pd.DataFrame, held: Collection[str]
) -> pd.DataFrame:
    """`table`, with each fed paid driver moved as its feeders have moved from `baseline`.

    Those in `held` stay as `table` has them.
    """
    if not isinstance(model, FunnelModel):
        return table
    changed = {
        name: table[name].to_numpy(float)[None]
        for name in model.fitted.neutral
        if model.fitted.kinds[name] != "category" and not table[name].equals(baseline[name])
    }
    following = [equation for equation in model.equations if equation.name not in held]
    moved, _ = FollowingRows(model.fitted, following, baseline)(changed)
    return table.assign(**{n: moved[n][0] for n in moved if n in model.fitted.unit_costs})
