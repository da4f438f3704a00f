"""What a journey analysis hands back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.journeys.attribution.rules import RULES
from apportion.journeys.attribution.shapley import ShapleyCredit
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.names import alphabetical
from apportion.journeys.data.prepared import PreparedJourneys, in_window
from apportion.journeys.incremental import IncrementalModel
from apportion.journeys.incremental.credit import IncrementalCredit
from apportion.journeys.measures import (
    HALF_LIFE,
    INCREMENTAL_BASE,
    METHOD_CREDIT,
    OVERLAP,
    REMOVAL_EFFECT,
    SCORES,
    VISITORS,
    with_value_and_roi,
)
from apportion.journeys.settings import JourneySettings
from apportion.results import Result, Row

NO_TOUCH = "(no touch)"
"""The item that holds the conversions that no touch came before."""
BASE = "(base)"


def rows_by_name(channels: Sequence[str], measure: str, *columns: Floats) -> list[Row]:
    """The estimates, and their bounds if given, of the channels that have one."""
    found = zip(channels, *columns, strict=True)
    rows = (Row(item, measure, *numbers) for item, *numbers in found if np.isfinite(numbers[0]))
    return sorted(rows, key=lambda row: alphabetical(row.item))


def as_shares(credit: pd.DataFrame) -> pd.DataFrame:
    """Channels × methods: the share of all that a method credits, harm counted by its size."""
    return (credit / credit.abs().sum()).fillna(0.0)


def apart(shares: pd.DataFrame, method: str) -> "pd.Series[float]":
    """For each other method, the share of the credit that it puts on other channels."""
    return shares.drop(columns=method).sub(shares[method], axis=0).abs().sum() / 2


@dataclass(frozen=True, kw_only=True, eq=False)
class JourneyResult(Result):
    """For each method M, the table has measures M, M_value and M_roi, as the data allow."""

    settings: JourneySettings
    prepared: PreparedJourneys
    methods: tuple[str, ...]
    """Those that applied, the headline first."""
    order: int | None
    """Of the Markov chain."""
    incremental_fit: IncrementalCredit | None
    shapley_fit: ShapleyCredit | None

    MEASURES = (
        *(each for credit in METHOD_CREDIT for each in with_value_and_roi(credit)),
        REMOVAL_EFFECT,
        INCREMENTAL_BASE,
        HALF_LIFE,
        *SCORES,
        OVERLAP,
        *VISITORS,
    )

    @property
    def journeys(self) -> Journeys:
        """What models are fitted to."""
        return self.prepared.journeys

    @property
    def incremental(self) -> IncrementalModel | None:
        return self.incremental_fit.model if self.incremental_fit else None

    @property
    def leads_with_incremental(self) -> bool:
        """It does wherever it applies, unless it cannot be believed."""
        return self.methods[0] == "incremental"

    def credit(self, measure: str) -> Floats:
        """One estimate for each of `journeys.channels`."""
        return self.measure(measure)["estimate"].reindex(self.journeys.channels).to_numpy(float)

    def shares(self, suffix: str = "") -> pd.DataFrame:
        credit = {method: self.credit(method + suffix) for method in self.methods}
        return as_shares(pd.DataFrame(credit, index=list(self.journeys.channels)))

    def by_journey(self, more: Mapping[str, Floats] | None = None) -> pd.DataFrame:
        """A row for each journey and channel that earned credit. Each column adds up to its total.

        So a journey's `conversions` and `value` stand on its first row only, and a conversion that
        no touch came before has a row for "(no touch)". Markov credits channels and not journeys,
        and has no column. Models of whole journeys credit every journey with the chance that the
        channel gave it; without them, only converters are listed.

        `more` holds other models' credit for each of `journeys.exposures`.
        """
        journeys = self.journeys
        of, channel = journeys.exposures[:2]
        is_first = np.diff(of, prepend=-1) != 0
        table = self.prepared.labels(of)
        table["channel"] = pd.Index(journeys.channels).take(channel)
        table["converted"] = journeys.conversions[of] > 0
        outcomes = {"conversions": journeys.conversions, "value": journeys.value}
        for name, outcome in outcomes.items():
            if outcome is not None:
                table[name] = outcome[of] * is_first
        table = table.assign(**dict(self._credit_by_exposure()), **(more or {}))
        if not (more or (self.incremental and self.prepared.timelines is None)):
            table = table[table["converted"]]
        if len(untouched := self._untouched()):
            table = pd.concat([table, untouched.reindex(columns=table.columns, fill_value=0.0)])
        return table.reset_index(drop=True)

    def _credit_by_exposure(self) -> Iterator[tuple[str, Floats]]:
        journeys, of = self.journeys, self.journeys.exposures.journey
        for method in self.methods:
            counts, value = journeys.conversions, journeys.value
            if method in RULES:
                shares = self._rule_shares(method)
            elif method == "shapley" and (fit := self.shapley_fit):
                shares = fit.shares[fit.table.members_of(journeys)]
            else:
                if method == "incremental" and self.incremental_fit:
                    credit = self.incremental_fit.by_exposure
                    yield from ((method + suffix, each) for suffix, each in credit.items())
                continue
            yield method, shares * counts[of]
            if value is not None:
                yield f"{method}_value", shares * value[of]

    def _untouched(self) -> pd.DataFrame:
        """Conversions without a touch and, for the rules, those with none in their window."""
        journeys, table = self.journeys, self.prepared.untouched
        kept = in_window(journeys, self.prepared.details, self.settings.look_back_days)
        rows = np.flatnonzero(np.bincount(journeys.owner[kept], minlength=len(journeys)) == 0)
        stale = self.prepared.labels(rows)
        for suffix, name, outcome in (
            ("", "conversions", journeys.conversions),
            ("_value", "value", journeys.value),
        ):
            if outcome is not None:
                table = table.assign(**{m + suffix: table[name] for m in (*RULES, "shapley")})
                stale = stale.assign(**{rule + suffix: outcome[rows] for rule in RULES})
        return pd.concat([table, stale]).fillna(0.0).assign(channel=NO_TOUCH, converted=True)

    def _rule_shares(self, rule: str) -> Floats:
        journeys = self.journeys
        kept = in_window(journeys, self.prepared.details, self.settings.look_back_days)
        shares = np.zeros(len(kept))
        shares[kept] = RULES[rule](journeys.keep_touches(kept), self.settings)
        return sums(journeys.exposures.of_touch, shares)
