"""Journeys as a network reads them: several to a row, so that little is padding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys, offsets_of
from apportion.journeys.hazard.moments import CLOCKS
from apportion.journeys.incremental.touches import TouchDesign
from apportion.journeys.incremental.traits import TraitDesign

SLOTS = 2048
"""In a batch. Every batch has one shape, so each function is compiled once."""
WIDTHS = (32, 64, 128, 256)
AGE_QUANTILES = (0.1, 0.3, 0.55, 0.8, 0.97)
GAP_QUANTILES = (0.04, 0.12, 0.24, 0.38, 0.52, 0.66, 0.8, 0.93)
_MOMENT_SPANS = np.geomspace(1 / 8, 4, len(AGE_QUANTILES) + 1)
"""Over which a touch's effect on the hazard may fade, in typical ages."""
NEVER = 1e9
"""The gap before a journey's first touch."""


class Batch(NamedTuple):
    """Each is steps × rows. A slot holds a touch, a journey without touches, or padding."""

    channel: Any
    presence: Any
    """1 for a touch and 0 for an empty one."""
    age: Any
    gap: Any
    """Since the touch before. Like `age`, in typical ages."""
    position: Any
    repeats: Any
    """How many touches of its channel come before it."""
    end: Any
    """The flat index of the slot at which this slot's journey ends."""
    traits: Any
    """The journey's row of the traits' design, along a third axis."""
    clocks: Any
    """The same, of a moment's clocks."""


class Placed(NamedTuple):
    """A batch, and where its journeys and touches lie in it."""

    batch: Batch
    journeys: Ints
    ends: Ints
    """For each of `journeys`, the flat index of its last slot."""
    touches: Ints
    """For each slot, its touch, or -1."""

    def at_ends(self, values: Floats) -> NDArray[np.float32]:
        """One value for each of all the journeys, laid out like the batch."""
        laid = np.zeros(self.touches.shape, np.float32)
        laid.flat[self.ends] = values[self.journeys]
        return laid


@dataclass(frozen=True, eq=False)
class Reader:
    """What is learned from the data before training: scales of time, traits and a row's width."""

    places: Ints
    """For each channel, its place among a network's weights."""
    traits: TraitDesign
    clocks: TraitDesign
    """Of the baseline hazard. Whole journeys have none."""
    typical_age: float
    fade_rates: Floats
    """From fast to slow. In a whole journey, the last is no fading at all."""
    gap_spans: Floats
    """Short to long stretches of time, in typical ages, so that no unit of time is special."""
    width: int
    """Of a longer journey, only this many of the latest touches are read."""
    fall_in_pace: Floats | None
    """As `Journeys.fall_in_pace`."""

    @classmethod
    def learn(cls, journeys: Journeys) -> Self:
        """Reads no outcome."""
        some = journeys.take(np.arange(0, len(journeys), 1 + len(journeys) // 20_000))
        ages, weights = some.recency, some.weights[some.owner]
        traits, clocks = _designs(journeys)
        age_spans = _spans(ages, weights, AGE_QUANTILES)
        gap_spans = _spans(-np.diff(ages) * (some.position[1:] > 0), weights[1:], GAP_QUANTILES)
        typical = float(np.median(age_spans))
        fade_rates = np.append(typical / age_spans, 0)
        if clocks.traits:
            # Every moment follows a touch, so an effect that never faded would pass for the base.
            typical = TouchDesign.learn(some, 0).typical_age
            fade_rates = 1 / _MOMENT_SPANS
        touches = journeys.weights @ journeys.lengths
        width = next(
            width
            for width in WIDTHS
            if width == WIDTHS[-1]
            or journeys.weights @ np.minimum(journeys.lengths, width) >= 0.99 * touches
        )
        places = np.arange(len(journeys.channels))
        timing = typical, fade_rates, gap_spans / typical
        return cls(places, traits, clocks, *timing, width, journeys.fall_in_pace)

    def readable(self, journeys: Journeys) -> Journeys:
        """Without the touches that are too far back, and with positions where times are lacking."""
        journeys = journeys.with_ages()
        if journeys.lengths.max(initial=0) <= self.width:
            return journeys
        return journeys.keep_touches(self.is_read(journeys))

    def is_read(self, journeys: Journeys) -> NDArray[np.bool_]:
        read = np.ones(len(journeys.codes), bool)
        for row in np.flatnonzero(journeys.lengths > self.width):
            read[journeys.offsets[row] : journeys.offsets[row + 1] - self.width] = False
        return read

    def batches(self, journeys: Journeys) -> Iterator[Placed]:
        return self.source(journeys).batches(np.arange(len(journeys)))

    def source(self, journeys: Journeys) -> "BatchSource":
        traits, clocks = (
            design.columns(journeys)[0].astype(np.float32) for design in (self.traits, self.clocks)
        )
        # One more touch at the end, for the slots that hold none.
        ages = np.append(journeys.recency / self.typical_age, 0)
        codes = np.append(self.places[journeys.codes], 0).astype(np.int32)
        return BatchSource(self.width, journeys.offsets, codes, ages, traits, clocks)


def _designs(journeys: Journeys) -> tuple[TraitDesign, TraitDesign]:
    """Of users' traits, and of clocks. An encoder that saw the clocks would credit them."""
    if journeys.traits is None:
        return TraitDesign(()), TraitDesign(())
    is_clock = journeys.traits.columns.isin(CLOCKS)
    traits, clocks = (journeys.traits.loc[:, kept] for kept in (~is_clock, is_clock))
    return (
        TraitDesign.learn(replace(journeys, traits=traits)),
        TraitDesign.learn(replace(journeys, traits=clocks)),
    )


def _spans(times: Floats, weights: Floats, quantiles: tuple[float, ...]) -> Floats:
    """Quantiles of the times that are above zero."""
    used = np.flatnonzero(times > 0)
    if not len(used):
        return np.ones(len(quantiles))
    return np.quantile(times[used], quantiles, weights=weights[used], method="inverted_cdf")


def seen_before(keys: Ints) -> Ints:
    """For each key, how many like it come before it."""
    order, counts = np.argsort(keys, kind="stable"), np.empty_like(keys)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


@dataclass(frozen=True, eq=False)
class BatchSource:
    """Journeys from which batches are cut. It holds no outcome."""

    width: int
    offsets: Ints
    codes: NDArray[np.int32]
    ages: Floats
    traits: sparse.csr_array
    clocks: sparse.csr_array

    def batches(self, order: Ints) -> Iterator[Placed]:
        """These journeys in this order. One that does not fit in a row starts the next."""
        lengths = np.minimum(self.offsets[order + 1] - self.offsets[order], self.width)
        filled = offsets_of(np.maximum(lengths, 1))
        next_row = np.searchsorted(filled, filled + self.width, side="right") - 1
        start = 0
        while start < len(order):
            bounds = [start]
            for _ in range(SLOTS // self.width):
                bounds.append(next_row[bounds[-1]])
            chosen = slice(start, bounds[-1])
            row = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            step = filled[chosen] - filled[bounds][row]
            yield self._place(order[chosen], lengths[chosen], row, step)
            start = bounds[-1]

    def _place(self, journeys: Ints, lengths: Ints, row: Ints, step: Ints) -> Placed:
        rows, taken = SLOTS // self.width, np.maximum(lengths, 1)
        owner = np.repeat(np.arange(len(journeys)), taken)
        position = np.arange(len(owner)) - offsets_of(taken)[owner]
        slots = (step[owner] + position) * rows + row[owner]
        ends = (step + taken - 1) * rows + row

        def laid(values: Any, padding: Any, dtype: type) -> Any:
            spread: NDArray[Any] = np.full(SLOTS, padding, dtype)
            spread[slots] = values
            return spread.reshape(self.width, rows)

        first = (self.offsets[journeys + 1] - lengths)[owner]
        touches = laid(np.where(lengths[owner] > 0, first + position, -1), -1, np.int64)
        positions, of_slot = laid(position, 0, np.int32), laid(owner, 0, np.int64)
        ages, alike = self.ages[touches], owner << 32 | self.codes[first + position]
        batch = Batch(
            channel=self.codes[touches],
            presence=(touches >= 0).astype(np.float32),
            age=ages.astype(np.float32),
            gap=np.where(positions > 0, np.roll(ages, 1, axis=0) - ages, NEVER).astype(np.float32),
            position=positions,
            repeats=laid(seen_before(alike), 0, np.float32),
            end=laid(ends[owner], np.arange(SLOTS), np.int32),
            traits=self.traits[journeys].toarray().take(of_slot, axis=0),
            clocks=self.clocks[journeys].toarray().take(of_slot, axis=0),
        )
        return Placed(batch, journeys, ends, touches)
