"""What a journey analysis hands back."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.journeys.coalitions import ShapleyCredit
from apportion.journeys.incremental import IncrementalModel
from apportion.journeys.incremental.credit import IncrementalCredit
from apportion.journeys.journeys import Journeys, sums
from apportion.journeys.prepared import Prepared, in_window
from apportion.journeys.rules import RULES
from apportion.journeys.settings import JourneySettings
from apportion.results import Result

NO_TOUCH = "(no touch)"
"""The item that holds the conversions that no touch came before."""
BASE = "(base)"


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
    prepared: Prepared
    methods: tuple[str, ...]
    """Those that applied, the headline first."""
    order: int | None
    """Of the Markov chain."""
    incremental_fit: IncrementalCredit | None
    shapley_fit: ShapleyCredit | None

    @property
    def journeys(self) -> Journeys:
        """What models are fitted to."""
        return self.prepared.journeys

    @property
    def incremental(self) -> IncrementalModel | None:
        return self.incremental_fit.model if self.incremental_fit else None

    def credit(self, measure: str) -> Floats:
        """One estimate for each of `journeys.channels`."""
        return self.measure(measure)["estimate"].reindex(self.journeys.channels).to_numpy(float)

    def shares(self, suffix: str = "") -> pd.DataFrame:
        credit = {method: self.credit(method + suffix) for method in self.methods}
        return as_shares(pd.DataFrame(credit, index=list(self.journeys.channels)))

    def by_journey(self, *, everyone: bool = False) -> pd.DataFrame:
        """A row for each journey and channel that earned credit; each column adds up to the total.

        Markov credits channels and not journeys, so it has no column. Incremental credits every
        journey with the chance that the channel gave it, whether it converted or not. Without
        it, only converters are listed, unless `everyone` is asked for.
        """
        journeys, details = self.journeys, self.prepared.details
        of, channel = journeys.exposures[:2]
        if details is None:
            labels = pd.DataFrame({"path": journeys.written()})
        else:
            labels = details[["user", "number"]].rename(columns={"number": "journey"})
        table = labels.iloc[of].reset_index(drop=True)
        table["channel"] = pd.Categorical.from_codes(channel, pd.Index(journeys.channels))
        table["conversions"] = journeys.conversions[of]
        for method in self.methods:
            counts, value = journeys.conversions, journeys.value
            if method in RULES:
                shares = self._rule_shares(method)
            elif method == "shapley" and (fit := self.shapley_fit):
                shares = fit.shares[fit.table.members_of(journeys)]
            elif method == "incremental" and (model := self.incremental_fit):
                shares, counts = model.lost, journeys.weights
                value = None if model.worth is None else counts * model.worth
            else:
                continue
            table[method] = shares * counts[of]
            if value is not None:
                table[f"{method}_value"] = shares * value[of]
        return table if everyone or self.incremental else table[table["conversions"] > 0]

    def _rule_shares(self, rule: str) -> Floats:
        journeys = self.journeys
        kept = in_window(journeys, self.prepared.details, self.settings.look_back_days)
        shares = np.zeros(len(kept))
        shares[kept] = RULES[rule](journeys.keep_touches(kept), self.settings)
        return sums(journeys.exposures.of_touch, shares)
