"""Journeys from a table of paths: one column of whole paths, or one column a step."""

import ast
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apportion.arrays import Flags, Floats, Ints
from apportion.errors import InputError
from apportion.journeys.data import robots
from apportion.journeys.data.journeys import Journeys, offsets_of, sums
from apportion.journeys.data.names import Naming, name_channels, plain
from apportion.journeys.data.numbering import with_ties_settled
from apportion.journeys.data.prepared import PreparedJourneys, Remarks, repeats_check
from apportion.journeys.logs.cells import as_text
from apportion.journeys.patterns import touches_by_channel
from apportion.journeys.settings import JourneySettings
from apportion.results import Check
from apportion.tables import as_numbers, find_column
from apportion.wording import count, number

_REPEATED = re.compile(r"(.*\S)\s+×\s*([1-9]\d{0,3})")
"""How Google Analytics writes a run of one channel."""
_LIST = re.compile(r"""\s*\[\s*(["'].*["']\s*)?\]\s*""")
_BARE_LIST = re.compile(r"\[[^\[\]]*\]")
"""How Spark and BigQuery write a list: [a, b]."""
_ARROWS = ("->", "=>", "→")
_BATCH_ROWS = 20_000


def prepare_paths(table: pd.DataFrame, settings: JourneySettings) -> PreparedJourneys:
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
        cells, is_list = _split(column(settings.path), settings.separator)
    else:
        cells, is_list = [_steps([column(name) for name in settings.steps])], False
    naming, codes, offsets = _coded(cells, conversions + nulls, settings)
    rows = Journeys(
        channels=naming.channels,
        codes=codes,
        offsets=offsets,
        conversions=conversions,
        nulls=nulls,
        value=value,
    )
    if settings.path and not is_list and rows.lengths.max() == 1:
        _refuse_unsplit(naming.channels)
    if settings.repeats == "collapse":
        rows = rows.keep_touches(
            (np.diff(codes, append=-1) != 0) | (np.diff(rows.owner, append=-1) != 0)
        )
    is_used = (rows.lengths > 0) & (rows.weights > 0)
    is_robot, remarks = _robots(rows, settings)
    is_used &= ~is_robot
    paths = (rows if is_used.all() else rows.take(is_used)).grouped()
    paths = (
        _without_unmet_channels(paths)
        if is_robot.any()
        else with_ties_settled(paths, naming.touches)
    )
    is_empty = (rows.lengths == 0) & (conversions > 0)
    untouched = pd.DataFrame({"path": "", "conversions": conversions[is_empty]})
    if value is not None:
        untouched["value"] = value[is_empty]
    seen = f"Read {count(len(paths), 'distinct path')} from {count(len(rows), 'row')}."
    return PreparedJourneys(
        journeys=paths,
        paths=paths,
        converters=paths.converting(),
        conversions=float(conversions[~is_robot].sum()),
        value=None if value is None else float(value[~is_robot].sum()),
        untouched=untouched.groupby("path", as_index=False).sum(),
        checks=(Check("Paths", "pass", seen), *remarks.checks, repeats_check(settings), *checks),
        guesses=remarks.guesses,
    )


def _robots(rows: Journeys, settings: JourneySettings) -> tuple[Flags, Remarks]:
    is_robot = np.zeros(len(rows), bool)
    if settings.robots == "set_aside" and rows.lengths.max() > robots.ALWAYS_HUMAN:
        is_robot = rows.lengths > robots.most_human_touches(rows.lengths, rows.weights)
    if not (is_robot := is_robot & (rows.weights > 0)).any():
        return is_robot, Remarks()
    return is_robot, robots.set_aside(
        [f"row {row + 1:,} ({rows.lengths[row]:,} touches)" for row in np.flatnonzero(is_robot)],
        count(rows.lengths[~is_robot].max(), "touch", "touches"),
        rows.conversions[is_robot].sum(),
    )


def _without_unmet_channels(paths: Journeys) -> Journeys:
    """Numbered as if the paths that were set aside had never been there."""
    touches = touches_by_channel(paths)
    order = np.argsort(-touches, kind="stable")
    paths, met = paths.renumbered(order), np.count_nonzero(touches)
    paths = replace(paths, channels=paths.channels[:met])
    return with_ties_settled(paths.grouped(), touches[order[:met]])


def _amounts(column: "pd.Series[Any]", checks: list[Check], *, signed: bool = False) -> Floats:
    amounts: Floats = np.asarray(as_numbers(column), float)
    if not signed and (amounts < 0).any():
        row = int(np.argmax(amounts < 0))
        raise InputError(
            f"Row {row + 1:,} of “{column.name}” holds {number(amounts[row])}: a count below zero."
        )
    if blanks := int(np.isnan(amounts).sum()):
        seen = f"{count(blanks, 'blank')} in “{column.name}” add nothing to the totals."
        checks.append(Check("Blanks", "review", seen, "Fill them in if they are not zeros."))
    return np.nan_to_num(amounts)


class _Cells(NamedTuple):
    """Some rows' steps, end to end, as places in a list of labels."""

    labels: list[str | None]
    places: NDArray[np.int32]
    lengths: Ints


def _encoded(lists: Any) -> _Cells:
    found = pc.list_flatten(lists).dictionary_encode(null_encoding="encode")
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return _Cells(found.dictionary.to_pylist(), found.indices.to_numpy(), lengths)


def _split(column: "pd.Series[Any]", separator: str) -> tuple[list[_Cells], bool]:
    """The rows' steps, and whether they were written as lists."""
    filled, lists = column.head(1000).dropna(), pa.list_(pa.string())
    if len(filled) and all(isinstance(cell, list | tuple | np.ndarray) for cell in filled):
        return [_encoded(pa.array(column.to_numpy(), from_pandas=True).cast(lists))], True
    text = as_text(column)
    if len(filled) and all(_LIST.fullmatch(str(cell)) for cell in filled):
        cells = enumerate(text.fillna("[]"), start=1)
        return [_encoded(pa.array([_listed(cell, row) for row, cell in cells], lists))], True
    head = "\n".join(map(str, filled))
    if separator == ">":
        arrows = (a for a in _ARROWS if a in head and ">" not in head.replace(a, ""))
        separator = next(arrows, separator)
    if len(filled) and all(_BARE_LIST.fullmatch(str(cell)) for cell in filled):
        text, separator = text.str.strip("[]"), separator if separator in head else ","
    pieces = [batch["text"] for batch in pa.table({"text": text}).to_batches(_BATCH_ROWS)]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        if separator == ">" and any(list(threads.map(_has_tags, pieces))):
            split = partial(pc.split_pattern_regex, pattern=r"\s+>\s+")
        else:
            split = partial(pc.split_pattern, pattern=separator)
        return list(threads.map(lambda piece: _encoded(split(piece)), pieces)), False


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


def _steps(columns: "list[pd.Series[Any]]") -> _Cells:
    places, labels = pd.factorize(pd.concat([as_text(column) for column in columns]))
    by_row = (places.reshape(len(columns), -1).T.ravel() + 1).astype(np.int32)
    return _Cells([None, *labels], by_row, np.full(len(columns[0]), len(columns)))


def _coded(
    parts: list[_Cells], people: Floats, settings: JourneySettings
) -> tuple[Naming, Ints, Ints]:
    """Channels, codes and offsets, with blank steps dropped and runs written out."""
    index: dict[str, int] = {}
    renumbered = []
    for part in parts:
        places = [index.setdefault((label or "").strip(), len(index)) for label in part.labels]
        renumbered.append(np.array(places, np.int32).take(part.places))
    place, names = np.concatenate(renumbered, dtype=np.int64), list(index)
    offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
    times, known = np.array([bool(name) for name in names], np.int64), set(names)
    for at, name in enumerate(names):
        # "Banner 300 × 250" is a name, unless "Banner 300" is one too.
        if (run := _REPEATED.fullmatch(name)) and (not run[1][-1].isdigit() or run[1] in known):
            names[at], times[at] = run[1], int(run[2])
    touches = sums(place, np.repeat(people, np.diff(offsets)), len(names)) * times
    naming = name_channels(names, touches, settings)
    if not naming.channels:
        raise InputError("Every path is empty.")
    if (times != 1).any():
        offsets, place = offsets_of(times[place])[offsets], np.repeat(place, times[place])
    return naming, naming.codes[place], offsets


def _refuse_unsplit(channels: tuple[str, ...]) -> None:
    """Where no path has two touches, names that share parts are paths with another separator."""
    for mark in ",;|>":
        parts = [part for name in channels for part in set(map(plain, name.split(mark))) if part]
        if len(set(parts)) < len(parts) > len(channels):
            raise InputError(
                f"Every path has only one touch, and “{mark}” seems to stand between touches. "
                "Give it as the separator.",
                setting="separator",
            )
