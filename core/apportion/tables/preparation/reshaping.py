"""A file's rows to one row a date, with its columns chosen and its totals entered."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from apportion.errors import InputError
from apportion.tables.columns import quoted
from apportion.tables.kinds import exports
from apportion.tables.kinds.missing_values import LISTS_EVENTS, MANY, why_rows_are_omitted
from apportion.tables.kinds.restatements import restated_amounts
from apportion.tables.parse.coercion import as_numbers, text_cells
from apportion.tables.parse.conversion import holds_values
from apportion.tables.preparation.channels import Channels
from apportion.tables.preparation.dating import Span, dating_of
from apportion.tables.preparation.recipe import FileSteps, Summary
from apportion.tables.preparation.reconciliation import (
    REPEATED_AMOUNTS,
    REPEATED_ROWS,
    UNDATED_ROWS,
    Ledger,
)
from apportion.tables.preparation.roll_up import combine
from apportion.tables.preparation.series import FileSeries
from apportion.tables.preparation.sources import FileRows
from apportion.wording import count

NO_NAME = "(no name)"
_MOST_NAMED = 300
"""As many columns as an analysis takes."""


def file_series(source: FileRows, beside: Sequence[Span] = ()) -> FileSeries:
    table, steps, log = source.table, source.steps, source.log
    if steps.date is None:
        raise InputError(f"Choose the date column of {steps.label}.", setting="date")
    if len(set(steps.roles)) < len(steps.roles):
        raise InputError(f"In {steps.label}, date, group and campaign must be different columns.")
    rows, summaries = _kept_columns(source)
    dating = dating_of(table, steps, log, beside)
    keys = [steps.date, *filter(None, [steps.group])]
    rows[steps.date] = dating.starts
    for name in steps.roles[1:]:
        rows[name] = labels_of(table[name], steps)
    undated = dating.starts.isna() & ~source.repeated
    if undated.any():
        log.did("Dates", f"Left out {count(int(undated.sum()), 'row')} without a date.")
    kept = rows[~(undated | source.repeated)].copy()
    restated = _restated_totals(source, kept, keys, summaries)
    kept[restated.columns] = kept[restated.columns].mask(restated.notna(), 0)

    measures = [name for name in summaries if name not in steps.totals] if steps.campaign else []
    channels = Channels.of(rows, measures, steps) if measures else None
    whole = rows.columns.drop([*steps.roles, *measures])
    combined = combine(kept[[*keys, *whole]], keys, summaries)
    sources = {name: name for name in whole if name in summaries}
    blank = combined[list(sources)].isna()
    if channels:
        wide, blank = channels.widened(kept, keys, summaries)
        combined = pd.concat([wide, combined], axis=1)
        sources = {name: measure for name, (measure, _) in channels.columns.items()} | sources
        log.did("One column a channel", channels.told(len(kept), len(combined)))
    elif len(combined) < len(kept):
        log.did("One row a date", f"{count(len(kept), 'row')} became {len(combined):,}.")
        _name_what_is_merged(source, kept, keys)
    _name_blanks(source, kept, summaries)
    if (currency := exports.currency_column(table)) and table[currency].nunique() > 1:
        found = quoted(sorted(table[currency].dropna().unique()))
        log.did("Currencies", f"“{currency}” holds {found}, and no amount was converted.")

    def sums(some: pd.DataFrame) -> "pd.Series[float]":
        plain = some[[name for name in whole if name in summaries]].sum()
        return pd.concat([channels.sums(some), plain]) if channels else plain

    amounts = {name: amount for name, amount in sources.items() if summaries[amount] == "sum"}
    ledger = Ledger(steps.label, amounts, sums(rows))
    ledger.enter(REPEATED_ROWS, -sums(rows[source.repeated]))
    ledger.enter(UNDATED_ROWS, -sums(rows[undated]))
    ledger.enter(REPEATED_AMOUNTS, -restated.sum())
    left_out = table.drop(columns=rows.columns)
    ledger.leave_out(left_out[exports.amounts(left_out, [])])
    _name_columns(source, list(left_out.columns))
    omits_zeros = _omits_zeros(source, kept, list(dict.fromkeys(amounts.values())))
    if omits_zeros == LISTS_EVENTS:  # Most orders have no refund, and on some days none has.
        blank &= kept[blank.columns].isna().mean() < MANY
    return FileSeries(
        combined,
        blank,
        {name: summaries[measure] for name, measure in sources.items()},
        steps,
        dating,
        dating.step,
        omits_zeros,
        log,
        ledger,
    )


def labels_of(column: "pd.Series[Any]", steps: FileSteps) -> "pd.Series[str]":
    """Campaigns or groups as text. A blank among numbers does not make 21 into 21.0."""
    if column.dtype.kind == "f" and not (column.dropna() % 1).any() and not steps.first_release:
        column = column.map("{:.0f}".format, na_action="ignore")
    return column.astype("string").fillna(NO_NAME).astype(str)


def name_summaries(source: FileRows, one: FileSeries, rolled_up: bool) -> None:
    """Say which columns were added up and which averaged, if any rows were combined."""
    steps, table = source.steps, source.table
    rows = table.loc[~source.repeated, steps.roles[1:]].assign(
        **{str(steps.date): one.dating.starts}
    )
    if not (rolled_up or steps.channels or steps.totals or rows.duplicated().any()):
        return
    summaries = {name: steps.summary(table[name]) for name in kept_numbers(table, steps)}
    verbs = {"sum": "Added up", "mean": "Averaged"}
    names = {how: [name for name in summaries if summaries[name] == how] for how in verbs}
    did = " ".join(f"{verbs[h]} {quoted(names[h], _MOST_NAMED)}." for h in verbs if names[h])
    did += " Every row weighs the same in an average." * bool(names["mean"])
    if rolled_up and (labels := [name for name in one.table if name not in one.summaries]):
        sentence = f"Kept each period's commonest value of {quoted(labels, _MOST_NAMED)}."
        source.log.did("Columns", sentence)
    if set(summaries) - set(steps.summaries) and not steps.first_release:
        source.log.guessed("summaries", tuple(names["mean"]), {}, did)
    elif did:
        source.log.did("Combine", did)


def kept_numbers(table: pd.DataFrame, steps: FileSteps) -> list[str]:
    """The columns that are added up or averaged. Numbers that are names, such as ids, are not."""
    chosen = (*steps.summaries, *steps.totals, *(steps.columns if steps.campaign else ()))

    def is_measure(name: str) -> bool:
        is_code = exports.is_label(table[name]) and not steps.first_release
        return name in chosen or (table[name].dtype.kind in "biuf" and not is_code)

    return [name for name in _candidates(table, steps) if is_measure(name)]


def _candidates(table: pd.DataFrame, steps: FileSteps) -> list[str]:
    every = table.select_dtypes(exclude=["datetime", "datetimetz"]).columns
    names = dict.fromkeys((*(steps.columns or every), *steps.totals))
    return [name for name in names if name not in steps.roles]


def _kept_columns(source: FileRows) -> tuple[pd.DataFrame, dict[str, Summary]]:
    table, steps = source.table, source.steps
    summaries = {name: steps.summary(table[name]) for name in kept_numbers(table, steps)}
    columns, unclear = {}, []
    for name in _candidates(table, steps):
        column = table[name]
        if name in summaries:
            columns[name] = as_numbers(column)
        elif steps.campaign:
            continue
        elif column.dtype.kind in "iuf" or not holds_values(text_cells(column.head(1000))):
            columns[name] = column
        else:  # Combined as text, one day's number would pass for a whole period's.
            unclear.append(name)
    if unclear:
        did = f"Left out {quoted(unclear)}, where not every value was read as a number."
        source.log.did("Columns", did)
    if not columns:
        message = f"Choose a column of numbers to keep from {steps.label}."
        raise InputError(message, setting="columns")
    return pd.DataFrame(columns), summaries


def _restated_totals(
    source: FileRows, rows: pd.DataFrame, keys: list[str], summaries: dict[str, Summary]
) -> pd.DataFrame:
    """The copies of an amount that several rows state, such as a date's sales or an order's."""
    steps = source.steps
    copies: dict[Any, Any] = {}
    names = [name for name in (steps.totals if steps.campaign else summaries) if name in summaries]
    names = [name for name in names if summaries[name] == "sum" and steps.repeats != "keep"]
    labels = [n for n in source.table if n not in keys and exports.is_label(source.table[n])]
    labelled = rows[[*keys, *names]].join(source.table[[n for n in labels if n not in names]])
    for key, found in restated_amounts(labelled, keys, names, by_campaign=bool(steps.campaign)):
        copies |= dict(rows.loc[labelled.duplicated(key), found].items())
        sentence = f"Rows with the same {quoted(key)} have the same {quoted(found)}"
        source.tell_of_repeats("once", f"{sentence}, which counts once.")
    return pd.DataFrame(copies, rows.index)


def _name_columns(source: FileRows, left_out: list[str]) -> None:
    steps, log = source.steps, source.log
    if steps.campaign and "campaign" in steps.guessed:
        labels = [name for name in source.table if exports.is_label(source.table[name])]
        options = {None: "None"} | {name: str(name) for name in labels}
        sentence = f"Each “{steps.campaign}” gets a column of its own."
        log.guessed("campaign", steps.campaign, options, sentence)
    if steps.totals and "totals" in steps.guessed:
        sentence = f"Kept {quoted(steps.totals, _MOST_NAMED)} as one total over all campaigns."
        log.guessed("totals", steps.totals, {}, sentence)
    sentence = f"Left out {quoted(left_out, _MOST_NAMED)}."
    if left_out and steps.columns and "columns" in steps.guessed:
        sentence = f"Kept {quoted(steps.columns)} for each channel. {sentence}"
        log.guessed("columns", steps.columns, {}, sentence)
    elif left_out:
        log.did("Columns", sentence)


def _name_what_is_merged(source: FileRows, rows: pd.DataFrame, keys: list[str]) -> None:
    labels = [name for name in rows.columns.drop(keys) if exports.is_label(source.table[name])]
    mixed = rows.groupby(keys)[labels].nunique().max() > 1
    if varied := [name for name in labels if mixed[name]]:
        did = f"Kept only each date's commonest value of {quoted(varied, _MOST_NAMED)}."
        source.log.did("Columns", did)
    groups = [name for name in varied if exports.tells_apart(rows, keys, name)]
    if groups and source.steps.group is None:
        options = {None: "None"} | {name: name for name in groups}
        sentence = f"The rows of every “{groups[0]}” are combined, and none keeps its own."
        source.log.guessed("group", None, options, sentence)


def _name_blanks(source: FileRows, rows: pd.DataFrame, summaries: dict[str, Summary]) -> None:
    """A blank beside other values of its date adds nothing, as a line of an order does."""
    steps = source.steps
    keys = [str(steps.date), *filter(None, [steps.group])]
    sums = [name for name, summary in summaries.items() if summary == "sum"]
    if not rows[sums].isna().any(axis=None):
        return
    has_others = rows.groupby(keys)[sums].transform("count") > 0
    if (skipped := (rows[sums].isna() & has_others).sum()).any():
        where = f"{count(int(skipped.sum()), 'blank')} in {quoted(skipped.index[skipped > 0])}"
        source.log.did("Blanks", f"{where} added nothing to the other rows of that date.")


def _omits_zeros(source: FileRows, rows: pd.DataFrame, summed: list[str]) -> str:
    steps = source.steps
    values = source.table.drop(columns=steps.roles).loc[rows.index]
    dates = None if steps.group else rows[str(steps.date)]
    return why_rows_are_omitted(values, summed, dates, by_campaign=bool(steps.campaign))
