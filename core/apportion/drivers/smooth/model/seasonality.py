"""What time alone does to the target: trend, a random walk, and seasons."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.model.basis import indicators, waves
from apportion.drivers.smooth.model.events import Event, years_of
from apportion.drivers.smooth.model.period_days import PeriodDays
from apportion.tables.periods.calendar import DAYS_A_YEAR

Pattern = Literal[
    "trend",
    "curved_trend",
    "random_walk",
    "opening",
    "shocks",
    "year",
    "year_shape",
    "year_detail",
    "month",
    "week",
    "day",
]


CYCLES: dict[Pattern, tuple[float, int, int]] = {
    "year": (DAYS_A_YEAR, 1, 1),
    "year_shape": (DAYS_A_YEAR, 2, 3),
    "year_detail": (DAYS_A_YEAR, 4, 20),
    "month": (DAYS_A_YEAR / 12, 1, 3),
    "week": (7.0, 1, 3),
    "day": (1.0, 1, 6),
}
"""Each cycle's length in days, and its first and last harmonic."""
_MOST_WALK_WAVES = 80
_CURVED_TRENDS = 6
_OPENING_LIVES = np.array([1.0, 3.0, 8.0])
_MOST_SHOCKS = 400
_DRIFT_WAVES = 8


@dataclass(frozen=True)
class Seasonality:
    first: float
    last: float
    """The fitted periods."""
    step_days: float
    shared: bool
    """Whether enough groups share the periods to tell each period's own shock from noise."""
    days: PeriodDays | None

    @property
    def sees_years(self) -> bool:
        return "year" in self.patterns

    @property
    def years(self) -> range:
        assert self.days
        return years_of(float(self.days.starts(self.first)), float(self.days.starts(self.last)))

    def shares(self, event: Event, periods: Floats) -> Floats:
        assert self.days
        return event.shares(
            self.days.starts(periods), self.days.starts(periods + 1), self.step_days
        )

    def drifts(self, periods: Floats) -> Floats:
        """Slow waves, by which an effect may change. After the last period it stays as it was."""
        orders = np.arange(1, _DRIFT_WAVES + 1)[:, None]
        drifts: Floats = waves(self._elapsed(periods).clip(0, 1), _DRIFT_WAVES) / orders**1.5
        return drifts

    @property
    def patterns(self) -> list[Pattern]:
        days = (self.last - self.first + 1) * self.step_days
        repeating = [
            name
            for name, (length, _, _) in CYCLES.items()
            if days >= 1.25 * length and len(self._harmonics(name))
        ]
        if self.shared and self.last - self.first < _MOST_SHOCKS:
            repeating.append("shocks")
        return ["trend", "curved_trend", "random_walk", *repeating]

    def features(self, pattern: Pattern, periods: Floats) -> Floats:
        """After the last period the trend and the seasons go on, and the level stays."""
        elapsed = self._elapsed(periods)
        if pattern == "trend":
            return (2 * elapsed - 1)[None]
        if pattern == "opening":
            # Whatever carried over from before the first date and was not foreseen.
            lives = _OPENING_LIVES * np.sqrt(7 / self.step_days)
            fading: Floats = np.exp((self.first - periods).clip(max=0) / lives[:, None])
            return fading
        if pattern == "shocks":
            return indicators(periods - self.first, int(self.last - self.first) + 1)
        if pattern in ("curved_trend", "random_walk"):
            # Cosines whose sizes fall as 1/k add up to a random walk; as 1/k², to a smooth drift.
            count, decay = (
                (_CURVED_TRENDS, 2) if pattern == "curved_trend" else (self._walk_waves, 1)
            )
            return waves(elapsed.clip(0, 1), count) / np.arange(1, count + 1)[:, None] ** decay
        harmonics = self._harmonics(pattern)[:, None]
        angles = 2 * np.pi * harmonics * periods * self.step_days / CYCLES[pattern][0]
        sizes = harmonics[0] / harmonics
        sizes /= np.linalg.norm(sizes)
        return np.vstack([sizes * np.sin(angles), sizes * np.cos(angles)])

    def walk_step_variance(self) -> float:
        """The variance that the level gains in a period, where its coefficients' variance is 1."""
        return float(np.pi**2 / 2 / max(self.last - self.first, 1))

    @property
    def _walk_waves(self) -> int:
        return int(np.clip((self.last - self.first) // 4, 2, _MOST_WALK_WAVES))

    def _elapsed(self, periods: Floats) -> Floats:
        return (periods - self.first) / max(self.last - self.first, 1)

    def _harmonics(self, pattern: Pattern) -> Floats:
        length, first, last = CYCLES[pattern]
        visible = int(length / self.step_days / 2 + 1e-6)
        return np.arange(first, min(last, visible) + 1, dtype=float)
