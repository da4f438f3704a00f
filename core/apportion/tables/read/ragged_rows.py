"""Rows of any length to columns of the header's width."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import pyarrow as pa

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.columns import quoted
from apportion.tables.kinds.vocabulary import SURE_TOTAL
from apportion.tables.parse.conversion import is_value
from apportion.tables.read.cells import Cells


def columns_of(rows: Iterable[tuple[int, Sequence[str]]], width: int) -> list[Cells]:
    """Numbered rows as columns. Short rows end in empty cells; long ones are refused."""
    rows, batches, height = iter(rows), [], 0
    while batch := [_fitted(*row, width) for row in islice(rows, 1 + 200_000 // width)]:
        height += len(batch)
        limits.check_shape(height, width)
        batches.append([pa.array(column, pa.string()) for column in zip(*batch, strict=True)])
    return [pa.chunked_array([b[place] for b in batches], pa.string()) for place in range(width)]


def _fitted(line: int, row: Sequence[str], width: int) -> Sequence[str]:
    if len(row) == width:
        return row
    if not any(cell.strip() for cell in row[width:]):
        return [*row[:width], *[""] * (width - len(row))]
    if row[0].startswith("#") and not any(cell[:1].isdigit() for cell in row[1:]):
        return [",".join(row), *[""] * (width - 1)]
    # Google Analytics names its total past the last column, in the user's language.
    label, cells = " ".join("".join(row[width:]).split()), [cell.strip() for cell in row[:width]]
    if not cells[0] and any(cells) and all(map(is_value, filter(None, cells))):
        label = label if is_value(label) or re.match(SURE_TOTAL, label) else f"Total: {label}"
    if "" in cells and re.match(SURE_TOTAL, label):
        cells[cells.index("")] = label
        return cells
    raise InputError(
        f"Line {line} has {len(row)} values, but the header has {width} columns: "
        f"{quoted([' | '.join(row)])}. Put quotes round a value that holds the separator."
    )
