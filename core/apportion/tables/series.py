"""One file as a regular series: one row a date, and one column a channel."""

from dataclasses import dataclass, field

import pandas as pd

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.coercion import as_dates, as_numbers, text_cells
from apportion.tables.columns import find_column, plain, quoted
from apportion.tables.conversion import holds_values
from apportion.tables.periods import (
    DAY,
    MOST_PREPARED_CELLS,
    Step,
    combine,
    on_every_date,
    rolled_up,
    step_of,
)
from apportion.tables.recipe import FileSteps, Summary, guess_summary
from apportion.wording import count

NO_NAME = "(no name)"


@dataclass(eq=False)
class FileSeries:
    """A file on its way through the steps. Its table is indexed by date, or by date and group."""

    label: str
    table: pd.DataFrame
    step: Step
    summaries: dict[str, Summary]
    done: list[tuple[str, str]] = field(default_factory=list)
    """Each step's title, and what it did."""

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.table.index.unique(0))

    @property
    def span(self) -> tuple[pd.Timestamp, pd.Timestamp]:
        return self.dates.min(), self.step.ends(self.dates).max()

    def settle_gaps(self, steps: FileSteps, widest: tuple[pd.Timestamp, pd.Timestamp]) -> None:
        span = widest if steps.gaps == "always-zero" else self.span
        known = len(self.table)
        self.table = on_every_date(self.table, self.step.every(*span))
        sums = [name for name, summary in self.summaries.items() if summary == "sum"]
        gaps = self.table[sums].isna().sum()
        if gaps.any():
            absent = len(self.table) - known
            where = f"{count(int(gaps.sum()), 'gap')} in {quoted(gaps.index[gaps > 0])}"
            where += f", counting {count(absent, 'missing row')}," if absent else ""
            if steps.gaps == "unknown":
                self.done.append(("Gaps", f"Left {where} unknown."))
            else:
                self.table[sums] = self.table[sums].fillna(0.0)
                self.done.append(("Gaps", f"Set {where} to zero."))

    def roll_up(self, step: Step, *, keep_partial: bool) -> None:
        if step == self.step:
            return
        try:
            rolled, partial = rolled_up(self.table, self.step, step, self.summaries)
        except InputError as error:
            raise InputError(f"{self.label}: {error} Choose a longer period.") from error
        before, after = len(self.dates), len(rolled.index.unique(0))
        did = [f"{count(before, self.step.period)} became {count(after, step.period)}."]
        did += [f"Weeks start on {step.week_start}."] * (step.period == "week")
        did += ["A week in two periods was shared out by days."] * (self.step.period == "week")
        did.append(_how_combined(self.summaries))
        if len(partial):
            named = " and ".join(f"{day:%Y-%m-%d}" for day in partial)
            verb = "Kept" if keep_partial else "Left out"
            did.append(f"{verb} the {step.period} from {named}, which the file covers in part.")
            rolled = rolled[keep_partial | ~rolled.index.get_level_values(0).isin(partial)]
        if rolled.empty:
            raise InputError(
                f"{self.label} covers no whole {step.period}. Choose a shorter period."
            )
        self.table, self.step = rolled, step
        self.done.append(("Roll up", " ".join(filter(None, did))))


def file_series(table: pd.DataFrame, steps: FileSteps) -> FileSeries:
    if steps.date is None:
        raise InputError(f"Choose the date column of {steps.label}.")
    date, group, campaign = (
        name and find_column(table, name) for name in (steps.date, steps.group, steps.campaign)
    )
    roles = [name for name in (date, group, campaign) if name]
    if len(set(roles)) < len(roles):
        raise InputError(f"In {steps.label}, date, group and campaign must be different columns.")
    keys = roles[: 2 if group else 1]
    rows, summaries = _kept_columns(table, steps, roles)
    done = []
    # Combined as text, one day's number would pass for a whole period's.
    texts = (name for name in rows if name not in summaries)
    if unclear := [name for name in texts if holds_values(text_cells(rows[name].head(1000)))]:
        rows = rows.drop(columns=unclear)
        did = f"Left out {quoted(unclear)}, where not every value was read as a number."
        done.append(("Columns", did))
    rows[keys[0]] = as_dates(table[keys[0]]).dt.normalize()
    for name in roles[1:]:
        rows[name] = table[name].astype("string").fillna(NO_NAME).astype(str)
    if undated := int(rows[keys[0]].isna().sum()):
        rows = rows.dropna(subset=keys[:1])
        done.append(("Dates", f"Left out {count(undated, 'row')} without a date."))
    if rows.empty:
        raise InputError(f"Column “{date}” of {steps.label} holds no dates.")
    if steps.dated_by == "end" and step_of(rows[keys[0]]).period == "week":
        rows[keys[0]] -= 6 * DAY
        done.append(("Dates", "Dated each week by its first day, six days earlier."))
    step = step_of(rows[keys[0]])
    rows[keys[0]] = step.starts(rows[keys[0]])
    if campaign:
        combined, summaries, did = _by_channel(rows, keys, campaign, summaries, steps)
        done.append(("One column a channel", did))
    elif len(combined := combine(rows, keys, summaries)) < len(rows):
        did = f"{count(len(rows), 'row')} became {len(combined):,}. {_how_combined(summaries)}"
        done.append(("One row a date", did))
    return FileSeries(steps.label, combined, step, summaries, done)


def _kept_columns(
    table: pd.DataFrame, steps: FileSteps, roles: list[str]
) -> tuple[pd.DataFrame, dict[str, Summary]]:
    chosen = {find_column(table, name): how for name, how in steps.summaries.items()}
    every = table.select_dtypes(exclude=["datetime", "datetimetz"]).columns
    names = [find_column(table, name) for name in steps.columns] or list(every)
    columns, summaries = {}, {}
    for name in (name for name in names if name not in roles):
        column = table[name]
        if name in chosen or column.dtype.kind in "biuf" or (steps.campaign and steps.columns):
            columns[name] = as_numbers(column)
            summaries[name] = chosen.get(name) or guess_summary(column)
        elif not steps.campaign:
            columns[name] = column
    if not columns:
        raise InputError(f"Choose a column of numbers to keep from {steps.label}.")
    return pd.DataFrame(columns), summaries


def _by_channel(
    rows: pd.DataFrame,
    keys: list[str],
    campaign: str,
    summaries: dict[str, Summary],
    steps: FileSteps,
) -> tuple[pd.DataFrame, dict[str, Summary], str]:
    listed = {plain(name): channel for name, channel in steps.channels.items()}
    found = sorted(rows[campaign].unique())
    channel_of = {name: listed.get(plain(name), name) for name in found}
    channels = sorted({*channel_of.values(), *listed.values()})
    height = len(rows[keys].drop_duplicates())
    limits.check_shape(height, len(channels) * len(summaries), MOST_PREPARED_CELLS)
    long = rows.assign(**{campaign: rows[campaign].map(channel_of)})
    pairs = [(value, channel) for value in summaries for channel in channels]
    wide = pd.DataFrame(combine(long, [*keys, campaign], summaries).unstack(campaign))
    names = [channel if len(summaries) == 1 else f"{channel} {value}" for value, channel in pairs]
    if len({*names, *keys}) < len(names) + len(keys):
        raise InputError(f"A channel in {steps.label} has the name of another column. Rename it.")
    table = pd.DataFrame(wide.reindex(columns=pairs).to_numpy(float), wide.index, names)
    did = (
        f"{count(len(rows), 'row')} of {count(len(found), 'campaign')} became "
        f"{count(len(table), 'row')}, with {quoted(summaries)} for {quoted(channels)}."
    )
    if listed and (new := [name for name in found if plain(name) not in listed]):
        did += f" No channel was chosen for {quoted(new)}, so each has a column of its own."
    return table, {name: summaries[v] for name, (v, _) in zip(names, pairs, strict=True)}, did


def _how_combined(summaries: dict[str, Summary]) -> str:
    verbs = {"sum": "Added up", "mean": "Averaged"}
    names = {how: [name for name in summaries if summaries[name] == how] for how in verbs}
    return " ".join(f"{verbs[how]} {quoted(names[how])}." for how in verbs if names[how])
