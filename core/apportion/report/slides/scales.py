"""Axes with round ends, and Excel's number formats for them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from apportion.report.slides.traces import PlotlyAxis, lines_of
from apportion.report.spreadsheets import quoted_in_format

_LARGE = ((1e9, ',,,"B"'), (1e6, ',,"M"'), (2e4, ',"k"'))


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float
    axis: PlotlyAxis

    @classmethod
    def around(cls, values: Iterable[ArrayLike], axis: PlotlyAxis, ticks: float = 6) -> "Scale":
        zero = [0.0] * (axis.given.get("rangemode") == "tozero")
        every = np.concatenate([zero, *(np.ravel(each) for each in values)])
        every = every[np.isfinite(every)]
        low, high = (every.min(), every.max()) if len(every) else (0, 1)
        if math.isclose(low, high):
            low, high = min(0, 2 * low), max(0, 2 * high) or float(low == 0)
        rough = (high - low) / ticks
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= 0.8 * rough)
        # A hair's breadth past a tick is rounding error, and needs no further tick.
        low, high = math.floor(low / step + 1e-3), math.ceil(high / step - 1e-3)
        return cls(low * step, high * step, step, axis)

    def fraction(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    @property
    def tick_format(self) -> str:
        return self.number_format(self.step)

    def number_format(self, precision: float) -> str:
        """For values that are told apart to this much."""
        given, size = self.axis.given, max(abs(self.low), abs(self.high))
        ending = next((ending for least, ending in _LARGE if size >= least), "")
        unit = 1000.0 ** ending.count(",")
        if "%" in given.get("tickformat", ""):
            unit, ending = 0.01, "%"
        decimals = max(0, math.ceil(-math.log10(precision / unit) - 1e-9))
        before, after = (
            quoted_in_format(lines_of(f"|{given.get(side, '')}|")[1:-1])
            for side in ("tickprefix", "ticksuffix")
        )
        is_cents = decimals == 1 and unit == 1 and (before or after)
        digits = f"#,##0.{'0' * (2 if is_cents else decimals)}".rstrip(".")
        written = f"{before}{digits}{ending}{after}"
        return f"{written};{quoted_in_format('−')}{written};{before}0{'%' * (ending == '%')}{after}"

    @property
    def longest_tick(self) -> int:
        """Roughly, in letters."""
        size = max(abs(self.low), abs(self.high))
        digits = (
            5
            if size >= _LARGE[-1][0]
            else max(len(f"{size:,.0f}"), len(f"{self.step:f}".rstrip("0")))
        )
        given = self.axis.given
        return digits + 1 + len(given.get("tickprefix", "") + given.get("ticksuffix", ""))
