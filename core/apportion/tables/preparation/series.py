"""One file as a regular series: one row a date, and one column a channel."""

from dataclasses import dataclass

import pandas as pd

from apportion.errors import InputError
from apportion.tables.columns import quoted
from apportion.tables.preparation.dating import Dating
from apportion.tables.preparation.recipe import GAPS, FileSteps, Gaps, Summary
from apportion.tables.preparation.reconciliation import PARTIAL_PERIODS, PERIODS_WITH_GAPS, Ledger
from apportion.tables.preparation.roll_up import Step, on_every_date, rolled_up, with_columns
from apportion.tables.preparation.step_log import StepLog
from apportion.wording import count

_WEEKS_TO_SEE_CLOSED_DAYS = 3


@dataclass(eq=False)
class FileSeries:
    """A file on its way through the steps. Its table is indexed by date, or by date and group."""

    table: pd.DataFrame
    blank: pd.DataFrame
    """The cells that have a row but no value, in the columns where no row may mean zero."""
    summaries: dict[str, Summary]
    steps: FileSteps
    dating: Dating
    step: Step
    omits_zeros: str
    """Why a missing row would mean zero, if anything suggests it."""
    log: StepLog
    ledger: Ledger

    @property
    def label(self) -> str:
        return self.steps.label

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.table.index.unique(0))

    @property
    def span(self) -> tuple[pd.Timestamp, pd.Timestamp]:
        return self.dates.min(), self.step.ends(self.dates).max()

    def settle_gaps(self, widest: tuple[pd.Timestamp, pd.Timestamp], wanted: Step) -> None:
        span = widest if self.steps.gaps == "always-zero" else self.span
        every, known = self.step.every(*span), len(self.table)
        reason = self.omits_zeros or self._closed_days(every, wanted)
        meaning: Gaps = self.steps.gaps or ("zero-without-row" if reason else "unknown")
        self.table = on_every_date(self.table, every)
        sums = [name for name, summary in self.summaries.items() if summary == "sum"]
        gaps = self.table[sums].isna()
        zeros = gaps & (meaning != "unknown")
        if meaning == "zero-without-row":
            blank = self.blank.reindex(gaps.index, fill_value=False)
            zeros &= ~blank.reindex(columns=sums, fill_value=True)
        self.table = with_columns(self.table, self.table[sums].mask(zeros, 0.0))
        did = [
            sentence.format(f"{count(int(found.sum()), 'gap')} in {quoted(found.index[found > 0])}")
            for cells, sentence in ((zeros, "Set {} to zero."), (gaps & ~zeros, "Left {} unknown."))
            if (found := cells.sum()).any()
        ]
        if did and (absent := len(self.table) - known):
            did.append(f"The file lacks {count(absent, 'row')}.")
        if did:
            self.log.did("Gaps", " ".join(did))
        if did and self.steps.gaps is None:
            sentence = "A gap is unknown, and so is any sum that it is part of."
            if zeros.any(axis=None):
                sentence = f"Where there is no row, the amount is zero: {reason}."
            self.log.guessed("gaps", meaning, GAPS, sentence)

    def _closed_days(self, every: pd.DatetimeIndex, wanted: Step) -> str:
        """A shop that is shut on Sundays still has whole weeks."""
        absent = every.difference(self.dates)
        is_closed = not absent.day_of_week.isin(self.dates.day_of_week).any()
        is_rolled_up = self.step.period == "day" != wanted.period
        if is_closed and is_rolled_up and len(every) >= 7 * _WEEKS_TO_SEE_CLOSED_DAYS:
            return "the file never has a row on those days of the week" * bool(len(absent))
        return ""

    def roll_up(self, step: Step, *, keep_partial: bool) -> None:
        first, last = self.span if self.steps.gaps == "always-zero" else self.dating.covers
        rolled, did = self.table, []
        unknown = pd.DataFrame(False, rolled.index, rolled.columns)
        if step != self.step:
            try:
                rolled, unknown = rolled_up(self.table, self.step, step, self.summaries)
            except InputError as error:
                message = f"{self.label}: {error} Choose a longer period."
                raise InputError(message, setting="period") from error
            before, after = len(self.dates), len(rolled.index.unique(0))
            did = [f"{count(before, self.step.period)} became {count(after, step.period)}."]
            did += [f"Weeks start on {step.week_start}."] * (step.period == "week")
            did += ["A week in two periods was shared out by days."] * (self.step.period == "week")
        starts = pd.DatetimeIndex(rolled.index.get_level_values(0))
        partial = (starts < first) | (step.ends(starts) > last)
        if partial.any():
            named = " and ".join(map(step.name, starts[partial].unique()))
            verb = "Kept" if keep_partial else "Left out"
            did.append(f"{verb} the {step.period} from {named}, which the file covers in part.")
        if not keep_partial:
            self.ledger.lose(PARTIAL_PERIODS, rolled[partial])
            rolled, unknown = rolled[~partial], unknown[~partial]
        if rolled.empty:
            raise InputError(
                f"{self.label} covers no whole {step.period}. Choose a shorter period.",
                setting="period",
            )
        self.ledger.lose(PERIODS_WITH_GAPS, rolled.where(unknown))
        self.table, self.step = rolled.mask(unknown), step
        if did:
            self.log.did("Roll up", " ".join(did))
