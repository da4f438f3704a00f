"""What a comparison of sequence networks hands back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.hazard.moments import Moments
from apportion.journeys.incremental.credit import adding_up_to
from apportion.journeys.measures import METHOD_TITLES, SCORES, base_of, with_value_and_roi
from apportion.journeys.neural.comparison import RANDOM, Lead, Rival
from apportion.journeys.neural.credit import (
    NetworkCredit,
    inner_by_touch,
    removal_by_exposure,
    removal_by_touch,
)
from apportion.journeys.neural.rows import moments_of
from apportion.journeys.neural.settings import (
    NETWORK_TITLES,
    NETWORKS,
    WITH_ATTENTION,
    Kind,
    SequenceSettings,
)
from apportion.journeys.neural.trained import Trained
from apportion.journeys.result import JourneyResult, as_shares
from apportion.journeys.scores import Ranking, RemovalCurve
from apportion.results import Check, Measure, Result
from apportion.wording import listing

INNER = {kind: "attention" if kind in WITH_ATTENTION else "gradients" for kind in NETWORKS}
"""Each network's other credit."""
TITLES = {
    **METHOD_TITLES,
    **NETWORK_TITLES,
    **{f"{kind}_{way}": f"{NETWORK_TITLES[kind]}, by {way}" for kind, way in INNER.items()},
    RANDOM: "Random order",
}
AUC_OVER_INCREMENTAL = Measure("auc_over_incremental", "AUC less Incremental's")


def network_measures() -> Iterator[Measure]:
    for kind, way in INNER.items():
        meaning = "The conversions that the network expects to lose without the channel's touches."
        yield from with_value_and_roi(Measure(kind, TITLES[kind], "count", meaning))
        yield Measure(f"{kind}_{way}", TITLES[f"{kind}_{way}"], "count")
        yield base_of(kind, TITLES[kind])


class Entrant(NamedTuple):
    trained: Trained
    chance: Floats
    """Of each held-out journey, or moment."""
    credit: NetworkCredit
    doubt: Check | None
    """Why its credit cannot be believed."""
    tests: list[Check]
    """What holdout tests did to its credit."""
    over_plain: Lead
    """Its AUC less the Incremental model's."""
    weight_name: str


@dataclass(frozen=True, kw_only=True, eq=False)
class SequenceResult(Result):
    """For each network N, the table has each channel's N (removal credit), N_attention or
    N_gradients, N_value and N_roi, as the data allow; and each method's auc, pr_auc and aure."""

    settings: SequenceSettings
    source: JourneyResult
    held_out: Journeys
    entrants: Mapping[Kind, Entrant]
    rival: Rival
    best: Kind
    """By validation loss, of those that can be believed. It judges the removal curves."""
    over_traits: Lead
    """The best network's AUC, less its AUC without any touch."""
    rankings: Mapping[str, Ranking]
    """Of the held-out journeys, by each network and by the Incremental model."""
    credits: Mapping[str, Floats]
    curves: Mapping[str, RemovalCurve]

    MEASURES = (*network_measures(), *SCORES, AUC_OVER_INCREMENTAL)

    @property
    def has_signal(self) -> bool:
        return self.over_traits.is_clear

    @property
    def has_usable_credit(self) -> bool:
        return self.has_signal and not self.entrants[self.best].doubt

    @property
    def is_of_hazard(self) -> bool:
        return self.source.prepared.timelines is not None

    @property
    def weights(self) -> dict[str, pd.DataFrame]:
        """What `analyse_sequences` takes in place of training again."""
        return {each.weight_name: each.trained.as_table() for each in self.entrants.values()}

    def shares(self) -> pd.DataFrame:
        return as_shares(pd.DataFrame(dict(self.credits), index=list(self.held_out.channels)))

    def by_journey(self) -> pd.DataFrame:
        """The source's credit for each journey and channel, with each network's removal credit."""
        journeys, moments = self.source.journeys, moments_of(self.source.prepared)
        credit = {
            str(kind): removal_by_exposure(each.trained.final, journeys, moments)
            for kind, each in self.entrants.items()
        }
        if self.source.settings.holdouts:
            channel, scale = journeys.exposures.channel, self.source.prepared.scale
            credit = {
                k: adding_up_to(self.credits[k] / scale, c, channel) for k, c in credit.items()
            }
        return self.source.by_journey(credit)

    def by_touch(self, kind: Kind, rows: Ints | Sequence[int] | None = None) -> pd.DataFrame:
        """Each touch's credit in these of the source's journeys: by default, those that converted.

        `removal` and `gradients` are chances of converting; `attention` adds up to 1 a journey.
        Journeys are named as in `by_journey`. Under a hazard only converters have credit: it is
        that of the moment of conversion, and chances are for a day, or for a touch where users
        convert only at touches.
        """
        if kind not in self.entrants:
            raise InputError(f"“{kind}” was not trained. These were: {listing(self.entrants)}.")
        network, everyone = self.entrants[kind].trained.final, self.source.journeys
        chosen = np.flatnonzero(everyone.conversions) if rows is None else np.array(rows, np.int64)
        whole = everyone.take(chosen)
        prepared = self.source.prepared
        if prepared.timelines and (moments := moments_of(prepared)):
            whole = _at_conversion(moments, chosen)
            unit = prepared.timelines.at_risk / moments.rows.nulls.sum()
            network = replace(network, shift=network.shift - np.log(unit))
        read, is_read = network.reader.readable(whole), network.reader.is_read(whole)
        table = prepared.labels(chosen[whole.owner]).sort_index(axis=1)
        table["touch"] = whole.position + 1
        table["channel"] = pd.Categorical.from_codes(whole.codes, pd.Index(whole.channels))
        if whole.ages is not None:
            table["age_days"] = whole.ages
        table["chance"] = network.predict(read)[whole.owner]
        table["base_chance"] = network.base_chance(read)[whole.owner]
        for name, credit in (("removal", removal_by_touch), (INNER[kind], inner_by_touch)):
            table[name] = 0.0
            table.loc[is_read, name] = credit(network, read)
        return table


def _at_conversion(moments: Moments, journeys: Ints) -> Journeys:
    if moments.is_censored[journeys].any():
        raise InputError("Under a hazard model, only journeys that converted have credit by touch.")
    won = np.flatnonzero(moments.rows.conversions)
    return moments.rows.take(won[np.searchsorted(moments.journey[won], journeys)])
