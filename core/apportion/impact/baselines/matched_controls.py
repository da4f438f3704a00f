"""Matched controls: never treated units at the same point of their lives as the treated.

New customers ramp up and then level off, and only those who have not lapsed get treated. A unit's
own trend foresees neither. Given the same date, its matches show the forecast's bias.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.impact.estimates import FEWEST_PEERS, mean_of, sums_by
from apportion.impact.panel.data import Panel

_NOTABLE = 0.02
"""The share of units that join late or lapse."""
_LASTING = 0.9
"""The share of zeros that are followed by another, where a zero means a lapse and not a pause."""
_MANY_MORE = 0.1
"""Of the units. Smaller customers alone fall silent a little more often than larger ones."""
_FEWEST_IN_A_GENERATION = 5
"""Never treated units. A generation is the units that joined at about the same time."""
_CELLS = 500_000
"""Up to this size every match is used. Past it, there are about two for each treated unit."""


def lives_differ(panel: Panel) -> bool:
    """Whether enough units join late, or lapse, for it to matter."""
    lapsed = _lapsed(panel)
    first = _joined(panel, lapsed)
    return bool(np.mean((first > first.min()) | (lapsed & panel.before).any(axis=1)) > _NOTABLE)


def matches_are_close(panel: Panel) -> bool:
    """Whether nearly all treated units have untreated ones that joined at about the same time."""
    lapsed = _lapsed(panel)
    first, generation = pd.Series(_joined(panel, lapsed)), _generations(panel, lapsed)
    apart = (first - first.mask(panel.treated).groupby(generation).transform("median")).abs()
    return bool((apart <= 1 + (panel.start - first) / 4)[panel.treated].mean() > 0.9)


def lapses_are_hidden(panel: Panel) -> bool:
    """Whether only the active were treated, among buyers too occasional to be matched.

    It shows afterwards: more of the never treated had already made their last purchase.
    """
    if (~panel.treated).sum() < FEWEST_PEERS or _lapsed(panel).any():
        return False
    date = int(np.quantile(panel.start[panel.treated], 0.25))
    bought, zero = panel.values > 0, panel.values == 0
    known = bought[:, :date].any(axis=1) & (panel.start >= date)
    gone = 1.0 * (zero[:, date - 1] & ~bought[:, date:].any(axis=1))
    more = mean_of(gone[known & ~panel.treated]).minus(mean_of(gone[known & panel.treated]))
    return more.value > _MANY_MORE and more.p_value < 0.001


def picking_delay(panel: Panel) -> int:
    """When units are picked: the period before their start or, if all are active in it, that."""
    return -int((_lapsed(panel) & (panel.since_start == 0)).any())


def less_generation(values: Floats, history: Flags, panel: Panel) -> Floats:
    """The history less the mean, in each period, of the units that joined at the same time."""
    frame = pd.DataFrame(np.where(history, values, np.nan))
    usual = frame.groupby(_generations(panel, _lapsed(panel))).transform("mean")
    return np.asarray((frame - usual).fillna(0))


@dataclass(frozen=True, eq=False)
class MatchedControls:
    """One row for each never treated unit and kind of treated unit that it stands in for."""

    unit: Ints
    start: Ints
    history: Flags
    weight: Floats
    cells: tuple[Ints, Ints]
    """The rows and periods that some wanted cell is set against."""
    key: Ints
    """Of each of those cells: its kind and period."""
    wanted_key: Ints

    @classmethod
    def of(cls, panel: Panel, wanted: Flags, delay: int, shortest: int) -> "MatchedControls":
        """A kind is a date, a generation, and whether the unit had lapsed when it was picked."""
        lapsed, periods = _lapsed(panel), len(panel.timeline)
        generation = _generations(panel, lapsed)
        treated = np.flatnonzero(wanted.any(axis=1))
        picked = np.where(panel.treated, panel.start + delay, periods)
        traits = pd.DataFrame(
            {
                "start": np.minimum(panel.start[treated], wanted[treated].argmax(axis=1)),
                "generation": generation[treated],
                "picked": picked[treated],
                "lapsed": lapsed[treated, picked[treated]],
            }
        ).groupby(["start", "generation", "picked", "lapsed"])
        kind_of = np.zeros(len(generation), dtype=np.int64)
        kind_of[treated] = traits.ngroup()

        untreated = np.flatnonzero(~panel.treated)
        pools = pd.Series(untreated).groupby(generation[untreated]).indices
        known = panel.seen.cumsum(axis=1, dtype=np.int16)
        each, rng = max(2, _CELLS // (periods * len(treated))), np.random.default_rng(0)
        found, kinds = [], traits.size()
        for (start, born, day, had_lapsed), size in zip(kinds.index, kinds, strict=True):
            pool = untreated[pools[born]]
            pool = pool[(lapsed[pool, day] == had_lapsed) & (known[pool, start - 1] >= shortest)]
            found.append(rng.permutation(pool)[: each * size + 1])
        unit, kind = np.concatenate(found), np.repeat(np.arange(len(found)), list(map(len, found)))
        starts = kinds.index.get_level_values("start").to_numpy()[kind]

        owner, period = np.nonzero(wanted)
        wanted_key, keys = pd.factorize(kind_of[owner] * periods + period)
        before = np.arange(periods) < starts[:, None]
        row, period = np.nonzero(panel.seen[unit] & ~before)
        key = pd.Index(keys).get_indexer(pd.Index(kind[row] * periods + period))
        # One match alone cannot show its own error.
        used = (key >= 0) & (np.bincount(key + 1)[key + 1] > 1)
        cells = row[used], period[used]
        weight = 1 / _chance_of_no_treatment(lapsed, picked)[unit]
        return cls(unit, starts, panel.seen[unit] & before, weight, cells, key[used], wanted_key)


class MatchedBias:
    """What a forecast misses in the matched controls, scaled to each wanted cell."""

    def __init__(
        self, matches: MatchedControls, gaps: Floats, scale: Floats, wanted_scale: Floats
    ) -> None:
        self._matches, self._wanted_scale = matches, wanted_scale
        key, keys = matches.key, matches.wanted_key.max() + 1
        gaps, scale = (each * matches.weight[matches.cells[0]] for each in (gaps, scale))
        total = sums_by(key, scale, keys).clip(1e-300)
        rate = sums_by(key, gaps, keys) / total
        self.expected: Floats = rate[matches.wanted_key] * wanted_scale
        own_part = (scale / total[key]).clip(max=0.9)
        self._scatter = (gaps - rate[key] * scale) / total[key] / np.sqrt(1 - own_part)

    def influence(self, weights: Floats, units: int) -> Floats:
        """Each unit's part in the error of `weights @ expected`."""
        matches = self._matches
        reach = sums_by(matches.wanted_key, weights * self._wanted_scale)
        return sums_by(matches.unit[matches.cells[0]], reach[matches.key] * self._scatter, units)


def _lapsed(panel: Panel) -> Flags:
    """A zero is a lapse only in a table whose zeros last."""
    zero: Flags = panel.values == 0
    ended = zero[:, :-1] & panel.before[:, 1:]
    return zero & bool(ended.any() and zero[:, 1:][ended].mean() > _LASTING)


def _joined(panel: Panel, lapsed: Flags) -> Ints:
    return np.asarray((panel.seen & ~lapsed).argmax(axis=1))


def _chance_of_no_treatment(lapsed: Flags, picked: Ints) -> Floats:
    """Units that lapse early had fewer chances to be picked, so the untreated hold too many."""
    chance = np.ones(len(picked))
    for period in np.unique(picked[picked < lapsed.shape[1]]):
        waiting = picked >= period
        passed_over = pd.Series(picked[waiting] > period).groupby(lapsed[waiting, period])
        chance[waiting] *= passed_over.transform("mean").to_numpy()
    return chance


def _generations(panel: Panel, lapsed: Flags) -> Ints:
    """Units by their first period. Neighbouring periods merge until each has a few controls."""
    first, edges, waiting = _joined(panel, lapsed), [], 0
    for period, joined in enumerate(np.bincount(first[~panel.treated])):
        waiting += joined
        if waiting >= _FEWEST_IN_A_GENERATION:
            edges.append(period)
            waiting = 0
    return np.asarray(np.searchsorted(edges[:-1], first), dtype=np.int64)
