"""How finely a chart or table shows the drivers, and whether as totals or as means."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers import DriverResult
from apportion.drivers.channel_groups import ChannelGroups, OutlineRow
from apportion.drivers.measures.increments import OVERLAP, ROUNDING
from apportion.drivers.measures.subtotals import ALL_PAID
from apportion.drivers.window import span_of
from apportion.report.blocks import INDENT
from apportion.wording import count

MOST_DRAWN = 12
"""As many drivers as can be told apart in one chart."""
_MOST_CONFOUNDERS = 5

_LABELS = {ALL_PAID: "All paid drivers", OVERLAP: "Overlap"}
ABOUT_OVERLAP = (
    "What two drivers bring only together is lost without either, so it is in the contribution "
    "of both. The overlap counts it once, so that the parts add up."
)

JointAmounts: TypeAlias = Callable[[Sequence[OutlineRow]], Floats]
"""A column for each row: the amount of all its drivers together, which need not be their sum."""


class Portion(NamedTuple):
    row: OutlineRow
    amounts: Floats


@dataclass(frozen=True)
class Breakdown:
    """By default, charts show the outermost channel groups, and amounts are totals."""

    opened: str = ""
    """A channel group whose members are drawn in its place."""
    every_driver: bool = False
    per_record: bool | None = None
    base_opened: bool = False
    most_drawn: int = MOST_DRAWN

    def rows(self, groups: ChannelGroups, sizes: Floats | None = None) -> list[OutlineRow]:
        """Rows that hold each driver once, in the order of the outline."""
        outline = groups.outline(sizes)
        wanted = next((set(row.drivers) for row in outline if row.name == self.opened), None)
        depth = next((row.depth for row in outline if row.name == self.opened), 0)

        def is_open(row: OutlineRow) -> bool:
            leads_there = bool(wanted and wanted <= set(row.drivers) and row.depth <= depth)
            holds_all = len(row.drivers) == len(groups.drivers)
            return row.is_group and (self.every_driver or leads_there or holds_all)

        rows: list[OutlineRow] = []
        for row in outline:
            if not is_open(row) and not (rows and set(row.drivers) <= set(rows[-1].drivers)):
                rows.append(row)
        return rows

    def among(self, groups: ChannelGroups, amounts: Mapping[str, float]) -> list[OutlineRow]:
        """Rows that hold just the drivers with these amounts, the largest first."""
        rows = self.rows(ChannelGroups(groups.nesting, list(amounts)))
        return sorted(rows, key=lambda row: -sum(amounts[name] for name in row.drivers))

    def drawn(self, groups: ChannelGroups, sizes: Floats) -> list[OutlineRow]:
        """The largest first. Where there are too many, the smallest share the last row."""
        rows = self.rows(groups)
        summed = groups.summed(sizes, rows)
        kept = _largest(summed, len(rows) if self.every_driver else self.most_drawn)
        shown = [rows[j] for j in sorted(kept, key=lambda j: -summed[j])]
        rest = tuple(name for row in rows if row not in shown for name in row.drivers)
        return [*shown, OutlineRow(count(len(rest), "other driver"), 0, rest)] if rest else shown

    def portions(
        self, groups: ChannelGroups, sizes: Floats, amounts_of: JointAmounts
    ) -> list[Portion]:
        """The rows that are drawn, and any overlap. They add up to all the drivers together."""
        return gathered(self.rows(groups), self.drawn(groups, sizes), amounts_of)

    def in_totals(self, result: DriverResult) -> bool:
        records = result.records
        if self.per_record is None:
            return records.calendar is not None and records.adds_up
        return not self.per_record

    def factor(self, result: DriverResult) -> int:
        """What turns a mean per record into the amount that is shown."""
        return len(result.records) if self.in_totals(result) else 1

    def scope(self, result: DriverResult) -> str:
        """Such as "in total from 2025-01-06 to 2025-06-30", or "per week"."""
        if not self.in_totals(result):
            return result.records.each + result.in_window
        span = span_of(result.records) if result.records.calendar else ""
        where = result.window if span in result.window else f"{result.window} {span}".strip()
        return f"in total {where}".rstrip()


USUAL = Breakdown()


def label_of(row: OutlineRow) -> str:
    return _LABELS.get(row.name, row.name)


def gathered(
    rows: Sequence[OutlineRow], drawn: Sequence[OutlineRow], amounts_of: JointAmounts
) -> list[Portion]:
    """Each drawn row is the sum of the `rows` in it, so that the overlap is that of a table."""
    amounts, everybody = amounts_of(rows), _everybody(rows)
    portions = [
        Portion(shown, amounts[:, [{*row.drivers} <= {*shown.drivers} for row in rows]].sum(axis=1))
        for shown in drawn
    ]
    return [*portions, *_overlap(everybody, amounts_of([everybody])[:, 0], amounts)]


def itemised(outline: Sequence[OutlineRow], amounts_of: JointAmounts) -> list[Portion]:
    """The rows of a table. Any overlap follows the members of a group, and then all the rows."""
    amounts = amounts_of(outline)

    def beneath(group: OutlineRow, whole: Floats) -> Iterator[Portion]:
        depth, held = group.depth + 1, set(group.drivers)
        places = [
            j for j, row in enumerate(outline) if row.depth == depth and row.drivers[0] in held
        ]
        for j in places:
            yield Portion(outline[j], amounts[:, j])
            yield from beneath(outline[j], amounts[:, j]) if outline[j].is_group else ()
        yield from _overlap(group, whole, amounts[:, places])

    everybody = _everybody(outline)
    return list(beneath(everybody, amounts_of([everybody])[:, 0]))


def about_overlap(portions: Sequence[Portion]) -> str:
    """For the end of a caption."""
    return f" {ABOUT_OVERLAP}" * any(portion.row.drivers == (OVERLAP,) for portion in portions)


def _everybody(rows: Sequence[OutlineRow]) -> OutlineRow:
    return OutlineRow("", -1, tuple(dict.fromkeys(name for row in rows for name in row.drivers)))


def _overlap(group: OutlineRow, whole: Floats, parts: Floats) -> list[Portion]:
    rest = whole - parts.sum(axis=1)
    is_real = np.abs(rest).max() > ROUNDING * np.abs(parts).max()
    name = f"Overlap in {group.name}" if group.name else OVERLAP
    return [Portion(OutlineRow(name, group.depth + 1, (OVERLAP,)), rest)] * bool(is_real)


def indented(row: OutlineRow) -> str:
    """A row's label in a table that has both groups and their members."""
    is_subtotal = row.is_group and row.name != ALL_PAID and row.drivers != (OVERLAP,)
    return INDENT * row.depth + label_of(row) + " (subtotal)" * is_subtotal


def with_subtotals(frame: pd.DataFrame, groups: ChannelGroups, adding: list[str]) -> pd.DataFrame:
    """A table with a row a "Driver", nested under the sums of the columns that add up.

    The rows keep their order within each group. Rows that name no driver come last.
    """
    if not groups.subtotals:
        return frame
    named = frame.set_index("Driver", drop=False)
    places = {name: place for place, name in enumerate(named.index)}
    rows = []
    for row in groups.ordered(lambda row: min(places.get(name, inf) for name in row.drivers)):
        if held := [name for name in row.drivers if name in places]:
            cells = named.loc[held, adding].sum() if row.is_group else named.loc[row.name]
            rows.append(cells.to_dict() | {"Driver": indented(row)})
    rest = frame[~frame["Driver"].isin(groups.drivers)].to_dict("records")
    texts = frame.select_dtypes(exclude="number").columns
    return pd.DataFrame([*rows, *rest], columns=frame.columns).fillna(dict.fromkeys(texts, ""))


def with_few_confounders(
    names: Sequence[str], parts: Floats, sizes: Floats
) -> list[tuple[str, Floats]]:
    """Each name with its column, the largest first. The smallest share the last one."""
    kept = _largest(sizes, _MOST_CONFOUNDERS)
    named = [(names[j], parts[:, j]) for j in sorted(kept, key=lambda j: -sizes[j])]
    if rest := [j for j in range(len(names)) if j not in kept]:
        named.append((count(len(rest), "other confounder"), parts[:, rest].sum(axis=1)))
    return named


def _largest(sizes: Floats, most: int) -> list[int]:
    """The places of all, or of as many as leave room for the rest."""
    order = np.argsort(-np.abs(sizes), kind="stable")
    return sorted(order[: most - (len(sizes) > most)].tolist())
