"""What journeys look like: their paths, transitions, lengths, durations and overlap."""

import numpy as np
import pandas as pd
from scipy import sparse

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.prepared import PreparedJourneys
from apportion.stats import markov

OTHER, MORE, END = -1, -2, -3
_DURATIONS = {
    "At once": 0.0,
    "Within an hour": 1 / 24,
    "Within a day": 1.0,
    "1 to 3 days": 3.0,
    "3 to 7 days": 7.0,
    "1 to 2 weeks": 14.0,
    "2 to 4 weeks": 28.0,
    "4 to 13 weeks": 91.0,
    "Longer": np.inf,
}


def touches_by_channel(paths: Journeys) -> Floats:
    return sums(paths.codes, np.repeat(paths.weights, paths.lengths), len(paths.channels))


def busiest(paths: Journeys, most: int) -> Ints:
    """The channels with the most touches, busiest first."""
    return np.argsort(-touches_by_channel(paths), kind="stable")[:most]


def top_paths(paths: Journeys) -> pd.DataFrame:
    """Every path, from the one with the most conversions down."""
    top = paths.take(np.lexsort((-paths.weights, -paths.conversions)))
    table = {"path": top.written(), "journeys": top.weights, "conversions": top.conversions}
    value = {} if top.value is None else {"value": top.value}
    return pd.DataFrame(table | {"rate": top.conversions / top.weights} | value)


def flows(paths: Journeys, shown: Ints, steps: int) -> pd.DataFrame:
    """Links from a node at one step to a node at the next, with their conversions and nulls.

    A node is a place in `shown`, or else `OTHER`; after the last step come `MORE` and `END`.
    """
    node_of = np.full(len(paths.channels), OTHER)
    node_of[shown] = np.arange(len(shown))
    links = []
    for step in range(steps + 1):
        here = np.flatnonzero(paths.lengths > step)
        at, goes_on = paths.offsets[here] + step, paths.lengths[here] > step + 1
        source = node_of[paths.codes[at]] if step < steps else MORE
        following = node_of[paths.codes[at + goes_on]] if step + 1 < steps else MORE
        link = {
            "step": step,
            "source": source,
            "target": np.where(goes_on & (step < steps), following, END),
            "conversions": paths.conversions[here],
            "nulls": paths.nulls[here],
        }
        links.append(pd.DataFrame(link).groupby(["step", "source", "target"]).sum())
    return pd.concat(links).reset_index()


def transitions(paths: Journeys) -> Floats:
    """The chance of each next step, at order 1.

    Rows are the start and then the channels; columns are the channels, conversion and null.
    """
    chain = markov.fit(paths)
    ends = [chain.ended(paths.conversions), chain.ended(paths.nulls)]
    counts = np.column_stack([chain.counts[:, 1:].toarray(), *ends])
    return np.asarray(counts / np.where(chain.visits > 0, chain.visits, 1)[:, None])


def lengths(paths: Journeys, longest: int = 15) -> pd.DataFrame:
    """Journeys and conversions by number of touches. The last row holds all longer ones too."""
    length = np.minimum(paths.lengths, longest)
    counts = {
        "journeys": sums(length, paths.weights),
        "conversions": sums(length, paths.conversions),
    }
    return pd.DataFrame(counts).rename_axis("touches").iloc[1:]


def days_to_convert(prepared: PreparedJourneys) -> Floats | None:
    """For each converting journey, from its first touch. None without times."""
    journeys = prepared.journeys
    if prepared.details is None:
        return None
    days = journeys.recency[journeys.offsets[:-1]] + prepared.details["wait"].to_numpy()
    return np.asarray(days[journeys.conversions > 0])


def durations(days: Floats) -> "pd.Series[float]":
    """The share of conversions in each span of time, up to the longest that is seen."""
    counts = np.bincount(np.searchsorted(list(_DURATIONS.values()), days))
    return pd.Series(counts / len(days), index=list(_DURATIONS)[: len(counts)])


class Audience:
    """Who met which channel. In a log these are users; in grouped paths, journeys."""

    def __init__(self, journeys: Journeys) -> None:
        self.channels = journeys.channels
        of, channel = journeys.exposures[:2]
        person = np.arange(len(journeys)) if journeys.user is None else journeys.user
        self._people, self._converted = journeys.weights, journeys.conversions
        if journeys.user is not None:
            self._converted = np.minimum(sums(person, journeys.conversions), 1)
            self._people = np.ones(len(self._converted))
        shape = len(self._people), len(self.channels)
        self._met = sparse.csr_array((np.ones(len(of)), (person[of], channel)), shape).sign()
        self._reach = self._people @ self._met

    def overlap(self, codes: Ints) -> pd.DataFrame:
        """Of those who met the row's channel, the share who also met the column's."""
        met, names = self._met[:, codes], [self.channels[code] for code in codes]
        both = (met.T @ (sparse.diags_array(self._people) @ met)).toarray()
        return pd.DataFrame(both, index=names, columns=names).div(self._reach[codes], axis=0)

    def visitors(self) -> pd.DataFrame:
        """By channel or page: who met it, how they and the rest convert, and who met another."""
        names = list(self.channels)
        reach, converted = (
            pd.Series(x @ self._met, names) for x in (self._people, self._converted)
        )
        several = self._people * (self._met.sum(axis=1) > 1)
        others = (self._people.sum() - reach).where(lambda rest: rest > 1e-9)
        return pd.DataFrame(
            {
                "visitors": reach,
                "visitor_rate": converted / reach,
                "non_visitor_rate": (self._converted.sum() - converted) / others,
                "overlap_any": several @ self._met / reach,
            }
        )
