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
        """Channels × methods: the share of all that a method credits, harm counted by its size."""
        credit = {method: self.credit(method + suffix) for method in self.methods}
        table = pd.DataFrame(credit, index=list(self.journeys.channels))
        return (table / table.abs().sum()).fillna(0.0)

    def by_journey(self) -> pd.DataFrame:
        """A row for each journey and channel that earned credit; each column adds up to the total.

        Markov credits channels and not journeys, so it has no column. Incremental credits every
        journey with the chance that the channel gave it, whether it converted or not.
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
        return table if self.incremental else table[table["conversions"] > 0]

    def _rule_shares(self, rule: str) -> Floats:
        journeys = self.journeys
        kept = in_window(journeys, self.prepared.details, self.settings.look_back_days)
        shares = np.zeros(len(kept))
        shares[kept] = RULES[rule](journeys.keep_touches(kept), self.settings)
        return sums(journeys.exposures.of_touch, shares)
