"""Fed variables in the rows of a plan or a what-if, many cases at a time."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.funnel.equation import Equation
from apportion.drivers.records import Records


class FollowingRows:
    """Some fed variables in other records, as their feeders change. Arrays are cases × records."""

    def __init__(
        self,
        records: Records,
        equations: Sequence[Equation],
        table: pd.DataFrame,
        draws_every: int = 0,
        lasting: bool = False,
    ) -> None:
        rows = np.arange(len(table))
        self._groups, self._drivers = records.group_codes_in(table), records.neutral
        self._facts = {e.name: table[e.name].to_numpy(float)[None] for e in equations}
        self._responders = {
            e: e.model.responder(table, rows, draws_every=draws_every, lasting=lasting)
            for e in equations
        }
        self._before = {e: respond({}) for e, respond in self._responders.items()}

    def __call__(self, values: Mapping[str, Floats]) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """All that has moved; and the change that was expected in each follower, with its draws."""
        moved, changes = dict(values), {}
        for equation, respond in self._responders.items():
            name, before = equation.name, self._before[equation]
            if upstream := {
                feeder: moved[feeder] for feeder in equation.feeders if feeder in moved
            }:
                changes[name] = change = respond(upstream) - before
                own = values.get(name, self._facts[name])
                moved[name] = (
                    equation.followed(own, before[0], change[0], self._groups)
                    if name in self._drivers
                    else own + change[0]
                )
        return moved, changes
