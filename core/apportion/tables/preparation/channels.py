"""Rows for each date and campaign, as one column a channel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.columns import plain, quoted
from apportion.tables.preparation.recipe import FileSteps, Summary
from apportion.tables.preparation.roll_up import MOST_PREPARED_CELLS, combine
from apportion.wording import count

_HAS_ROW = "\0has a row"
"""The name of a working column, which no file has."""


@dataclass(frozen=True, eq=False)
class Channels:
    campaign: str
    """The column of campaigns."""
    channel_of: dict[str, str]
    columns: dict[str, tuple[str, str]]
    """The measure and the channel behind each new column."""
    unlisted: list[str]
    """Campaigns without a channel, where others have one."""

    @classmethod
    def of(cls, rows: pd.DataFrame, measures: list[str], steps: FileSteps) -> "Channels":
        campaign = str(steps.campaign)
        listed = {plain(name): channel for name, channel in steps.channels.items()}
        found = sorted(rows[campaign].unique())
        channel_of = {name: listed.get(plain(name), name) for name in found}
        channels = sorted({*channel_of.values(), *listed.values()})
        pairs = [(measure, channel) for measure in measures for channel in channels]
        names = [channel if len(measures) == 1 else f"{channel} {m}" for m, channel in pairs]
        others = rows.columns.drop([campaign, *measures])
        if len({*names, *others}) < len(names) + len(others):
            raise InputError(
                f"A channel in {steps.label} has the name of another column. Rename it.",
                setting="channels",
            )
        unlisted = [name for name in found if listed and plain(name) not in listed]
        return cls(campaign, channel_of, dict(zip(names, pairs, strict=True)), unlisted)

    def sums(self, rows: pd.DataFrame) -> "pd.Series[float]":
        """Each new column's total over some of the file's rows."""
        by_campaign = rows.groupby(self.campaign)[self._measures].sum()
        sums = by_campaign.groupby(by_campaign.index.map(self.channel_of)).sum().to_dict()
        totals = {name: sums[m].get(channel, 0.0) for name, (m, channel) in self.columns.items()}
        return pd.Series(totals, dtype=float)

    def widened(
        self, rows: pd.DataFrame, keys: list[str], summaries: Mapping[str, Summary]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One row for each value of the keys; and which of its cells are blank in the file."""
        height = len(rows[keys].drop_duplicates())
        limits.check_shape(height, len(self.columns), MOST_PREPARED_CELLS)
        codes, campaigns = pd.factorize(rows[self.campaign])
        # Categories are grouped by their codes, which is far quicker than by text.
        channels = {self.campaign: pd.Categorical(campaigns.map(self.channel_of))[codes]}
        long = rows[[*keys, *self._measures]].assign(**channels)
        combined = combine(long, [*keys, self.campaign], summaries)

        cells = combined.assign(**{_HAS_ROW: 1.0}).unstack(self.campaign)

        def wide(columns: Iterable[tuple[str, str]]) -> pd.DataFrame:
            found = pd.DataFrame(cells).reindex(columns=list(columns))
            return pd.DataFrame(found.to_numpy(float), found.index, list(self.columns))

        values = wide(self.columns.values())
        has_row = wide((_HAS_ROW, channel) for _, channel in self.columns.values()) == 1
        return values, values.isna() & has_row

    def told(self, before: int, after: int) -> str:
        channels = dict.fromkeys(channel for _, channel in self.columns.values())
        did = (
            f"{count(before, 'row')} of {count(len(self.channel_of), 'campaign')} became "
            f"{count(after, 'row')}, with {quoted(self._measures)} for {quoted(channels)}."
        )
        if self.unlisted:
            named = quoted(self.unlisted, most=20)
            did += f" No channel was chosen for {named}, so each has a column of its own."
        return did

    @property
    def _measures(self) -> list[str]:
        return list(dict.fromkeys(measure for measure, _ in self.columns.values()))
