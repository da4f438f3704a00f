"""Input of any shape, made ready for the methods."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.data.timelines import Timelines
from apportion.journeys.hazard.choice import FOR_PATHS, ModelChoice
from apportion.journeys.settings import VISIT_MINUTES, JourneySettings
from apportion.results import Check, Guess


class ChannelEstimates(NamedTuple):
    """Each holds one number a channel."""

    estimate: Floats
    standard_error: Floats


class Credit(NamedTuple):
    conversions: ChannelEstimates
    value: ChannelEstimates | None


class Remarks(NamedTuple):
    """What a step of preparing has to tell the user."""

    checks: tuple[Check, ...] = ()
    guesses: tuple[Guess, ...] = ()

    def joined(self, other: "Remarks") -> "Remarks":
        return Remarks(self.checks + other.checks, self.guesses + other.guesses)


@dataclass(frozen=True, kw_only=True, eq=False)
class PreparedJourneys:
    journeys: Journeys
    """What models are fitted to: every journey with a touch, or those of a sample of users."""
    paths: Journeys
    """Every journey with a touch, grouped by path."""
    converters: Journeys
    """Every converting journey, with only the touches in the window before its conversion."""
    conversions: float
    """All of them, with a touch or without."""
    value: float | None
    details: pd.DataFrame | None = None
    """From a log, for each of `journeys`: its `user`, its `number` among theirs, the day of its
    `last_touch`, and its `wait`, the days from then to conversion. No model may read it."""
    model: ModelChoice = FOR_PATHS
    timelines: Timelines | None = None
    """Those of `journeys`, in the same order, where the model is of the hazard."""
    untouched: pd.DataFrame
    """The `conversions` and `value` of journeys without a touch, with their labels."""
    time_decay: Credit | None = None
    """From the engine, where the log was too large to bring its times back."""
    checks: tuple[Check, ...] = ()
    guesses: tuple[Guess, ...] = ()

    def labels(self, rows: Ints) -> pd.DataFrame:
        """What names these of `journeys` in every download: a user and a number, or the path."""
        if self.details is None:
            distinct, place = np.unique(rows, return_inverse=True)
            return pd.DataFrame({"path": pd.array(self.journeys.take(distinct).written())[place]})
        labels = self.details[["user", "number"]].iloc[rows]
        return labels.rename(columns={"number": "journey"}).reset_index(drop=True)

    @property
    def is_sample(self) -> bool:
        return self.time_decay is not None

    @property
    def scale(self) -> float:
        """What takes the credit of `journeys` to the whole log, where they are a sample."""
        if not self.is_sample:
            return 1.0
        return float(self.paths.conversions.sum() / max(self.journeys.conversions.sum(), 1))


def repeats_check(settings: JourneySettings) -> Check:
    rules = {
        "visits": f"Touches of one channel at most {VISIT_MINUTES} minutes apart are one visit, "
        "which counts as one touch, at its end.",
        "collapse": "A run of touches of one channel counts as one touch, at the run's end.",
    }
    every = "Every touch counts, even when it repeats the channel before it."
    return Check("Repeated touches", "pass", rules.get(settings.repeats, every))


def in_window(journeys: Journeys, details: pd.DataFrame | None, days: float | None) -> Flags:
    """The touches that the rules may credit: those within the window before the conversion."""
    if days is None or details is None:
        return np.ones(len(journeys.codes), bool)
    before = journeys.recency + details["wait"].fillna(0).to_numpy()[journeys.owner]
    return np.asarray(before <= days + 1e-11)
