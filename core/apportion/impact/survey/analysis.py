"""Which kinds of engagement go with a high survey score?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.estimates import bounds_text, mean_of
from apportion.impact.repeats import copies_guess, copies_in
from apportion.impact.survey import measures
from apportion.impact.survey.r2_shares import MOST_EXACT, shares_with_bounds
from apportion.impact.survey.scales import Scored, scores
from apportion.impact.survey.settings import SurveySettings
from apportion.results import Check, Guess, Progress, Result, Row, no_progress, tidy
from apportion.tables import find_column
from apportion.tables.columns import quoted
from apportion.tables.kinds.identifiers import names_identifiers

ALL_DRIVERS = "(all drivers)"
_NEAR_COPY = 0.95
"""A correlation. It inflates a variance tenfold, the usual mark of collinearity."""
_ROWS_A_DRIVER = 15
"""The usual rule of thumb for a regression."""


@dataclass(frozen=True, kw_only=True, eq=False)
class SurveyResult(Result):
    """Each driver's share of R², and how it differs between high and low scorers."""

    MEASURES = measures.MEASURES

    settings: SurveySettings
    scorers: pd.DataFrame
    """By driver: its mean among `high` and `low` scorers, and its standard deviation."""
    high_from: float
    low_to: float


def analyse_survey(
    table: pd.DataFrame, settings: SurveySettings, progress: Progress = no_progress
) -> SurveyResult:
    """Share the explained variation of a survey score among its drivers.

    >>> from apportion.samples.survey import satisfaction
    >>> sample = satisfaction()
    >>> result = analyse_survey(sample.table, SurveySettings(**sample.choices))
    >>> round(result.row("Days active", "r2_share").estimate, 2)
    0.22
    """
    columns.require_one_role_each(table, [settings.outcome, *settings.drivers])
    table, repeated = _without_repeats(table, settings)
    read = scores(table, settings)
    answers, checks = _answers(read, settings)
    level, outcome = settings.level, answers[settings.outcome].to_numpy(float)
    varied = sorted(name for name in settings.drivers if answers[name].nunique() > 1)
    if constant := [f"“{name}”" for name in settings.drivers if name not in varied]:
        if not varied:
            raise InputError("Every driver is the same for everybody.")
        seen = f"Set aside {wording.listing(constant)}, which everybody has alike."
        checks.append(Check("Constant drivers", "review", seen))

    progress(0.2, "Sharing out R²")
    shares = shares_with_bounds(answers[[*varied, settings.outcome]].to_numpy(float), level)
    by_name, r2 = dict(zip(varied, shares.tolist(), strict=True)), float(shares[:, 0].sum())
    found = [measures.R2_SHARE.row(name, *by_name.get(name, (0.0,))) for name in settings.drivers]
    found.append(measures.R2.row(ALL_DRIVERS, r2))

    high, low = _scorers(outcome, settings)
    scorers = {}
    for name in varied:
        values = answers[name].to_numpy(float)
        means = mean_of(values[high]), mean_of(values[low])
        scorers[name] = means[0].value, means[1].value, values.std()
        correlation = float(np.corrcoef(values, outcome)[0, 1])
        height = (values - values.min()) / np.ptp(values)
        harmful = correlation < -2 / np.sqrt(len(values))
        found += [
            means[0].minus(means[1]).row(name, measures.HIGH_MINUS_LOW, level),
            measures.CORRELATION.row(name, correlation),
            mean_of(1 - height if harmful else height).row(name, measures.PERFORMANCE, level),
        ]
    checks += _checks(answers[varied], r2)
    return SurveyResult(
        table=tidy(found),
        checks=tuple(checks),
        summary=_summary(found, settings),
        claim="descriptive",
        guesses=(*repeated, *_guesses(read, settings)),
        settings=settings,
        scorers=pd.DataFrame(list(scorers.values()), varied, ["high", "low", "spread"]),
        high_from=float(outcome[high].min()),
        low_to=float(outcome[low].max()),
    )


def _without_repeats(
    table: pd.DataFrame, settings: SurveySettings
) -> tuple[pd.DataFrame, list[Guess]]:
    """Two people can give the same answers, so only an identifier can show a repeat."""
    identifiers = [name for name in table.columns if names_identifiers(str(name))]
    if settings.repeats == "keep" or not identifiers:
        return table, []
    answers = [find_column(table, name) for name in (settings.outcome, *settings.drivers)]
    copies = copies_in(table, identifiers, answers, np.zeros(len(table), np.int64))
    return (table[~copies], [copies_guess(copies)]) if copies.any() else (table, [])


def _answers(read: dict[str, Scored], settings: SurveySettings) -> tuple[pd.DataFrame, list[Check]]:
    blanks = {name: np.isnan(each.values) for name, each in read.items()}
    kept, checks = columns.complete_rows(blanks, lacking="no answer")
    answers = pd.DataFrame({name: each.values[kept] for name, each in read.items()})
    scales: dict[str, list[str]] = {}
    for name, each in read.items():
        if each.words:
            scales.setdefault(", ".join(each.words), []).append(name)
    for words, names in scales.items():
        seen = f"In {quoted(names)}, from lowest to highest: {words}."
        checks.append(Check("Words as scores", "pass", seen, setting="orders"))
    if len(answers) < (needed := 2 * len(settings.drivers) + 6):
        raise InputError(
            f"Too little data: {wording.count(len(settings.drivers), 'driver')} need at least "
            f"{needed} complete rows, and there are {len(answers)}."
        )
    if answers[settings.outcome].nunique() < 2:
        raise InputError(f"“{settings.outcome}” is the same for everybody.")
    return answers, checks


def _guesses(read: dict[str, Scored], settings: SurveySettings) -> tuple[Guess, ...]:
    marked = set(map(columns.plain_label, settings.non_answers))
    found = []
    for word in dict.fromkeys(word for each in read.values() for word in each.non_answers):
        if columns.plain_label(word) not in marked:
            uses = {
                n: each.non_answers[word] for n, each in read.items() if word in each.non_answers
            }
            sentence = (
                f"“{word}” is taken for no answer ({wording.count(sum(uses.values()), 'time')} in "
                f"{quoted(uses)}), so those rows are left out."
            )
            options = {True: "No answer", False: "An answer"}
            found.append(Guess(sentence, ("non_answers", word), True, options))
    return tuple(found)


def _scorers(outcome: Floats, settings: SurveySettings) -> tuple[Flags, Flags]:
    """High and low scorers: by default those nearest to the top and the bottom third."""
    levels, counts = np.unique(outcome, return_counts=True)
    at_most = counts.cumsum()[:-1] / len(outcome)
    low_to = (
        levels[np.abs(at_most - 1 / 3).argmin()] if settings.low_to is None else settings.low_to
    )
    high_from = settings.high_from
    if high_from is None:
        high_from = levels[np.abs(at_most - 2 / 3).argmin() + 1]
    high, low = outcome >= high_from, outcome <= low_to
    if low_to >= high_from or not (high.any() and low.any()):
        raise InputError(
            f"Scores run from {wording.interval(levels[0], levels[-1])}. Low scorers (up to "
            f"{wording.number(low_to)}) and high scorers (from {wording.number(high_from)}) must "
            "be two separate groups within that.",
            setting="low_to" if settings.high_from is None else "high_from",
        )
    return high, low


def _checks(drivers: pd.DataFrame, r2: float) -> list[Check]:
    rows, count = drivers.shape
    seen = f"There are {rows:,} complete rows for {wording.count(count, 'driver')}."
    advice = f"With under {_ROWS_A_DRIVER} a driver, chance inflates the shares."
    checks = [
        Check("Enough answers", "pass", seen)
        if rows >= _ROWS_A_DRIVER * count
        else Check("Enough answers", "review", seen, advice)
    ]
    alike = np.abs(np.triu(drivers.corr().to_numpy(), 1))
    if alike.max() > _NEAR_COPY:
        first, second = drivers.columns[list(divmod(int(alike.argmax()), count))]
        seen = f"“{first}” and “{second}” nearly copy each other, so they share their credit."
        checks.append(Check("Distinct drivers", "review", seen, "Quote the sum of their shares."))
    if r2 > 0.99:
        seen = "The drivers give the score almost exactly."
        checks.append(Check("Leak", "review", seen, "Check that it is not computed from them."))
    if count > MOST_EXACT:
        seen = (
            f"Past {MOST_EXACT} drivers the shares are sampled; the intervals include that error."
        )
        checks.append(Check("Sampling", "pass", seen))
    return checks


def _summary(found: list[Row], settings: SurveySettings) -> str:
    top = max((row for row in found if row.measure == "r2_share"), key=lambda row: row.estimate)
    by_key = {row[:2]: row.estimate for row in found}
    direction = "higher" if by_key[top.item, "correlation"] > 0 else "lower"
    return (
        f"The drivers account for {wording.percent(by_key[ALL_DRIVERS, 'r2'])} of the variation in "
        f"{settings.outcome}; the largest part, {wording.percent(top.estimate)}"
        f"{bounds_text(top, settings.level, wording.percent)}, is {top.item}, which goes with "
        f"{direction} scores."
    )
