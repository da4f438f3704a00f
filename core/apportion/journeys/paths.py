"""Journeys from a table of paths: one column of whole paths, or one column a step."""

import ast
import json
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.journeys.journeys import Journeys, offsets_of
from apportion.journeys.logs.cells import as_text
from apportion.journeys.names import name_channels
from apportion.journeys.prepared import Prepared
from apportion.journeys.settings import JourneySettings
from apportion.results import Check
from apportion.tables import as_numbers, find_column
from apportion.wording import count, listing

_REPEATED = re.compile(r"(.*\S)\s+×\s*([1-9]\d{0,3})")
"""How Google Analytics writes a run of one channel."""


def prepare_paths(table: pd.DataFrame, settings: JourneySettings) -> Prepared:
    def column(name: str | None) -> "pd.Series[Any]":
        return table[find_column(table, str(name))]

    if table.empty:
        raise InputError("The table has no rows.")
    checks: list[Check] = []
    conversions = _amounts(column(settings.conversions), checks)
    if settings.non_conversions:
        nulls = _amounts(column(settings.non_conversions), checks)
    else:
        # Nothing but ones and zeros says whether each row's one journey converted.
        nulls = (1 - conversions) * np.isin(conversions, (0, 1)).all()
    value = _amounts(column(settings.value), checks, signed=True) if settings.value else None
    if value is not None and (stray := int(((value != 0) & (conversions == 0)).sum())):
        seen = f"Left out the value on {count(stray, 'row')} without a conversion."
        checks.append(Check("Values", "review", seen))
        value = value * (conversions > 0)
    if settings.path:
        steps, is_list = _split(column(settings.path), settings.separator)
        labels, lengths = (
            pc.list_flatten(steps),
            pc.list_value_length(steps).fill_null(0).to_numpy(),
        )
    else:
        labels, is_list = _steps([column(name) for name in settings.steps]), False
        lengths = np.full(len(table), len(settings.steps))
    channels, codes, offsets = _coded(labels, offsets_of(lengths), is_list, settings)
    rows = Journeys(
        channels=channels,
        codes=codes,
        offsets=offsets,
        conversions=conversions,
        nulls=nulls,
        value=value,
    )
    if settings.repeats == "collapse":
        rows = rows.keep_touches(
            (np.diff(codes, append=-1) != 0) | (np.diff(rows.owner, append=-1) != 0)
        )
    is_used = (rows.lengths > 0) & (rows.weights > 0)
    paths = (rows if is_used.all() else rows.take(is_used)).grouped()
    return Prepared(
        journeys=paths,
        paths=paths,
        converters=paths.converting(),
        conversions=float(conversions.sum()),
        value=None if value is None else float(value.sum()),
        checks=(_reading_check(rows, paths, settings), *checks),
    )


def _amounts(column: "pd.Series[Any]", checks: list[Check], *, signed: bool = False) -> Floats:
    amounts = as_numbers(column).to_numpy(float)
    if not signed and (amounts < 0).any():
        row = int(np.argmax(amounts < 0))
        raise InputError(
            f"Row {row + 1:,} of “{column.name}” holds {amounts[row]:g}: a count below zero."
        )
    if blanks := int(np.isnan(amounts).sum()):
        seen = f"{count(blanks, 'blank')} in “{column.name}” add nothing to the totals."
        checks.append(Check("Blanks", "review", seen, "Fill them in if they are not zeros."))
    return np.nan_to_num(amounts)


def _split(column: "pd.Series[Any]", separator: str) -> tuple[Any, bool]:
    """Each row's labels, and whether they were written as lists."""
    filled = column.dropna().head(100)
    if len(filled) and all(isinstance(cell, list | tuple | np.ndarray) for cell in filled):
        return pa.array(column, from_pandas=True).cast(pa.list_(pa.string())), True
    text = as_text(column)
    if len(filled) and all(
        re.fullmatch(r"""\s*\[\s*(["'].*["']\s*)?\]\s*""", str(c)) for c in filled
    ):
        cells = enumerate(text.fillna("[]"), start=1)
        return pa.array([_listed(cell, row) for row, cell in cells], pa.list_(pa.string())), True
    texts = pa.array(text)
    if separator == ">" and _has_tags(texts):
        return pc.split_pattern_regex(texts, r"\s+>\s+"), False
    return pc.split_pattern(texts, separator), False


def _has_tags(texts: Any) -> bool:
    """Whether names such as <b>x</b> hold the separator."""
    return bool(pc.any(pc.match_substring_regex(texts, r"<[/a-zA-Z][^<>]*[^<>\s]>|<\w>")).as_py())


def _listed(cell: str, row: int) -> list[str]:
    try:
        return list(
            map(str, json.loads(cell) if "'" not in cell else ast.literal_eval(cell.strip()))
        )
    except (ValueError, SyntaxError, TypeError, RecursionError) as error:
        raise InputError(f"The path in row {row:,} is not a list like those above it.") from error


def _steps(columns: "list[pd.Series[Any]]") -> Any:
    """The cells, row by row."""
    stacked = pa.array(pd.concat([as_text(column) for column in columns]))
    return stacked.take(np.arange(len(stacked)).reshape(len(columns), -1).T.ravel())


def _coded(
    labels: Any, offsets: Ints, is_list: bool, settings: JourneySettings
) -> tuple[tuple[str, ...], Ints, Ints]:
    """Channels, codes and offsets, with blank steps dropped and runs written out."""
    encoded = labels.dictionary_encode(null_encoding="encode")
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    place = encoded.indices.to_numpy()
    names = [(label or "").strip() for label in encoded.dictionary.to_pylist()]
    times, known = np.array([bool(name) for name in names], np.int64), set(names)
    for index, name in enumerate(names):
        # Outside a list, "Banner 300 × 250" is a name unless "Banner 300" is one too.
        if (run := _REPEATED.fullmatch(name)) and (is_list or run[1] in known):
            names[index], times[index] = run[1], int(run[2])
    naming = name_channels(names, np.bincount(place, minlength=len(names)) * times, settings)
    if not naming.channels:
        raise InputError("Every path is empty.")
    if (times != 1).any():
        offsets, place = offsets_of(times[place])[offsets], np.repeat(place, times[place])
    return naming.channels, naming.codes[place], offsets


def _reading_check(rows: Journeys, paths: Journeys, settings: JourneySettings) -> Check:
    seen = f"{count(len(rows), 'row')} hold {count(len(paths), 'distinct path')}."
    marks = [mark for mark in (",", ";", "|", "→", ">") if any(mark in c for c in rows.channels)]
    if settings.path and marks and rows.lengths.max() == 1:
        advice = f"If {listing(marks)} stands between touches, give it as the separator."
        return Check("Paths", "review", f"{seen} Each has only one touch.", advice)
    return Check("Paths", "pass", seen)
