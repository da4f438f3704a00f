"""The amounts that a search chooses. Each is spread over some records, in set shares."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.budget.outcome import Responses
from apportion.drivers.budget.reference import Reference

_WEEKS_APART = 13  # Weeks this far apart share so little carry-over that they are traced at once.
_MOST_VALUES = 4e6  # In one answer of the model.


@dataclass(frozen=True, eq=False)
class SpendSlots:
    """Arrays have a row a channel and a column a planned record, as a plan does."""

    reference: Reference
    owners: Ints
    """The slot that each cell of a plan belongs to."""
    shares: Floats
    turns: Ints
    """For each slot. Slots with the same turn reach different records, and are traced at once."""
    pools: Ints
    """For each channel, the first of those that move with it."""

    @classmethod
    def of(
        cls,
        reference: Reference,
        spend: Floats,
        *,
        pools: Ints,
        by_group: Flags,
        by_week: Flags,
        apart: Iterable[Flags],
    ) -> "SpendSlots":
        """One slot a pool, cut by group and by week for the channels so flagged, and so as to set
        each of some cells `apart`. Each slot keeps the pattern that it has in `spend`."""
        weeks = by_week[:, None] * (reference.weeks if by_week.any() else 0 * reference.planned)
        lanes, parts = by_group[:, None] * reference.group_codes, np.zeros(spend.size, np.int64)
        for some in apart:
            parts = pd.factorize(2 * parts + some.ravel())[0]
        keys = {"pool": pools.repeat(spend.shape[1]), "lane": lanes.ravel(), "week": weeks.ravel()}
        cells = pd.DataFrame(keys | {"part": parts})
        owners: Ints = np.asarray(cells.groupby(list(cells)).ngroup()).reshape(spend.shape)
        slots = cells.iloc[np.unique(owners, return_index=True)[1]]
        ranks = slots.groupby(list(keys)).cumcount().to_numpy(np.int64)
        turns = ranks * _WEEKS_APART + slots["week"].to_numpy(np.int64) % _WEEKS_APART

        def filled(pattern: Floats, otherwise: Floats) -> Floats:
            return np.where(
                np.bincount(owners.ravel(), pattern.ravel())[owners] > 0, pattern, otherwise
            )

        steady = [np.bincount(reference.group_codes, row)[reference.group_codes] for row in spend]
        pattern = filled(spend, filled(np.array(steady), reference.usual))
        shares = pattern / np.bincount(owners.ravel(), pattern.ravel())[owners]
        return cls(reference, owners, shares, turns, pools)

    def __len__(self) -> int:
        return len(self.turns)

    def of_plan(self, spend: Floats) -> Floats:
        return np.bincount(self.owners.ravel(), self.reference.scale() * spend.ravel()).astype(
            float
        )

    def plan(self, amounts: Floats) -> Floats:
        plan: Floats = amounts[..., self.owners] * self.shares / self.reference.scale()
        return plan

    def sums(self, cells: Sequence[Ints], scales: Sequence[float]) -> sparse.csr_array:
        """Rows that turn the slots' amounts into scaled sums over some cells of the plan."""
        sizes, every = list(map(len, cells)), np.concatenate(cells)
        shares = self.shares.ravel()[every] * np.repeat(scales, sizes) / self.reference.scale()
        places = np.arange(len(cells)).repeat(sizes), self.owners.ravel()[every]
        return sparse.csr_array((shares, places), (len(cells), len(self)))


@dataclass(frozen=True, eq=False)
class SlotObjective:
    """The gain on the reference, less `caution` times its standard deviation."""

    slots: SpendSlots
    responses: Responses
    caution: float = 0.0

    def values(self, plans: Floats) -> Floats:
        parts = self._batches(len(plans))
        gains = [self._gains(self._columns(plans[part]), len(plans[part])) for part in parts]
        return self._score(np.hstack(gains))

    def curves(self, spends: Floats, nodes: Floats) -> Floats:
        slots, held = self.slots, self._columns(spends[None])
        now, moving = self.responses.by_record(held), (nodes != spends[:, None]).any(axis=1)
        changes = np.zeros((len(now), *nodes.shape))
        for pool, turns in self._turns.items():
            busy = [(own, reach) for own, reach in turns if moving[own].any()]
            for part in self._batches(len(busy), nodes.shape[1]):
                trials = np.tile(spends, (len(busy[part]), nodes.shape[1], 1))
                for cases, (own, _) in zip(trials, busy[part], strict=True):
                    cases[:, own] = nodes[own].T
                moved = self._columns(trials.reshape(-1, len(slots)), pool)
                found = self.responses.by_record(held | moved) - now
                by_turn = np.split(found, len(busy[part]), axis=1)
                for (own, reach), cases in zip(busy[part], by_turn, strict=True):
                    by_slot = reach @ cases.reshape(-1, cases.shape[2]).T
                    changes[:, own] = by_slot.reshape(len(own), len(now), -1).swapaxes(0, 1)
        gains = now.sum(axis=2)[..., None]
        return self._score(gains + changes) - self._score(gains)

    def _gains(self, columns: dict[str, Floats], cases: int) -> Floats:
        gains = self.responses.gains(columns)
        return np.broadcast_to(gains, (len(gains), cases))

    def _score(self, gains: Floats) -> Floats:
        score: Floats = (
            gains[0] - self.caution * gains[1:].std(axis=0) if len(gains) > 1 else gains[0]
        )
        return score

    def _batches(self, count: int, cases_each: int = 1) -> Iterator[slice]:
        each = max(self.responses.unchanged.size, len(self.slots.reference.table)) * cases_each
        size = max(int(_MOST_VALUES / each), 1)
        return (slice(start, start + size) for start in range(0, count, size))

    def _columns(self, plans: Floats, pool: int | None = None) -> dict[str, Floats]:
        slots, reference = self.slots, self.slots.reference
        return {
            name: reference.units(
                name, plans[:, slots.owners[j]] * slots.shares[j] / reference.scale()
            )
            for j, name in enumerate(reference.names)
            if name in reference.steered and pool in (None, slots.pools[j])
        }

    @cached_property
    def _turns(self) -> dict[int, list[tuple[Ints, sparse.csr_array]]]:
        """For each pool and turn: its slots, and the answered rows that are put down to each."""
        slots, reference, rows = self.slots, self.slots.reference, self.responses.rows
        found: dict[int, list[tuple[Ints, sparse.csr_array]]] = {}
        for pool in {int(slots.pools[reference.names.index(name)]) for name in reference.steered}:
            for turn in np.unique(slots.turns[slots.owners[pool]]):
                moved = np.flatnonzero(slots.turns[slots.owners[pool]] == turn)
                # Rows are by group and date, so a row's change comes from the last move before it.
                latest = np.searchsorted(reference.planned[moved], rows, side="right") - 1
                own, places = np.unique(slots.owners[pool, moved], return_inverse=True)
                entries = np.ones(len(rows)), (places[latest.clip(0)], np.arange(len(rows)))
                reach = sparse.csr_array(entries, (len(own), len(rows)))
                found.setdefault(pool, []).append((own, reach))
        return found
