"""Credit for each channel by each method."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from apportion.errors import DoesNotApplyError, InputError
from apportion.journeys import measures, summary
from apportion.journeys.attribution.markov_order import choose_order
from apportion.journeys.attribution.rules import RULES, rule_credit
from apportion.journeys.attribution.shapley import shapley_credit
from apportion.journeys.data.names import costs_by_channel
from apportion.journeys.data.paths import prepare_paths
from apportion.journeys.data.prepared import ChannelEstimates, Credit, PreparedJourneys
from apportion.journeys.holdouts import calibrated
from apportion.journeys.incremental.checks import incremental_checks
from apportion.journeys.incremental.credit import IncrementalCredit, incremental_credit
from apportion.journeys.incremental.decay import effect_decay
from apportion.journeys.logs.sources import LogFile, prepare_source
from apportion.journeys.plausibility import cut_short, filtered_by_length, implausible_credit
from apportion.journeys.progress import stage
from apportion.journeys.result import BASE, NO_TOUCH, JourneyResult, rows_by_name
from apportion.journeys.settings import METHODS, JourneySettings
from apportion.results import Check, Progress, Row, no_progress, tidy
from apportion.stats import markov
from apportion.wording import number

_HEADLINES = ("incremental", "markov", "shapley")


def prepare_journeys(
    table: Any, settings: JourneySettings, progress: Progress = no_progress
) -> PreparedJourneys:
    """Build journeys from a data frame, an Ibis table, a file's path or a `LogFile`.

    >>> log = pd.DataFrame({"id": [1, 1, 2], "day": [1, 2, 1], "via": [*"aba"], "won": [0, 1, 0]})
    >>> settings = JourneySettings(user="id", time="day", channel="via", converted="won")
    >>> prepare_journeys(log, settings).journeys.written()
    ['a > b', 'a']
    """
    source = LogFile(table) if isinstance(table, str | Path) else table
    if settings.is_log:
        return prepare_source(source, settings, progress)
    if isinstance(source, LogFile):
        source = source.load(settings)
    return prepare_paths(source if isinstance(source, pd.DataFrame) else source.execute(), settings)


def analyse_journeys(
    table: Any, settings: JourneySettings, progress: Progress = no_progress
) -> JourneyResult:
    """Credit channels for conversions. `table` is as for `prepare_journeys`.

    >>> paths = pd.DataFrame({"path": ["Search > Email", "Email"], "won": [30, 10]})
    >>> settings = JourneySettings(path="path", conversions="won", methods=["linear"])
    >>> analyse_journeys(paths, settings).measure("linear")["estimate"].to_dict()
    {'Email': 25.0, 'Search': 15.0}
    """
    if not settings.methods:
        raise InputError("Choose at least one method.", setting="methods")
    prepared = prepare_journeys(table, settings, stage(progress, 0, 0.25))
    if not prepared.paths.conversions.any():
        name = settings.converted or settings.conversions
        raise InputError(
            f"No conversion in “{name}” follows a touch, so there is nothing to credit.",
            setting="converted" if settings.is_log else "conversions",
        )
    rows = _TableRows(prepared, settings)
    checks = [*prepared.checks, *summary.data_checks(prepared, settings)]
    credits: dict[str, Credit] = {}
    order = fit = games = doubt = None
    if "incremental" in settings.methods:
        fit = _incremental(prepared, settings, checks, stage(progress, 0.25, 0.85))
    if fit:
        doubt = implausible_credit("Incremental", fit.credit.conversions, prepared, fit.base)
        tested = calibrated("Incremental", fit.credit, fit.base, prepared, settings)
        fit = fit.moved_to(tested.credit, tested.base, prepared)
        if found := doubt or filtered_by_length(prepared) or cut_short(prepared):
            checks.append(found)
        checks += tested.checks
        credits["incremental"] = fit.credit
    elif settings.holdouts:
        seen = "Holdout tests calibrate only Incremental and the networks, so none was used."
        checks.append(Check("Holdout test", "review", seen))
    progress(0.85, "Sharing out conversions")
    extras = list(rows.of_fit(fit)) if fit else []
    with ThreadPoolExecutor(1) as beside:
        if "shapley" in settings.methods:
            playing = beside.submit(shapley_credit, prepared.paths)
            if prepared.is_sample:  # The paths of a very long log leave no room for two methods.
                playing.result()
        for rule in RULES.keys() & settings.methods:
            from_engine = prepared.time_decay if rule == "time_decay" else None
            credits[rule] = from_engine or rule_credit(rule, prepared.converters, settings)
        if "markov" in settings.methods or (doubt and {*settings.methods} == {"incremental"}):
            progress(0.88, "Solving the Markov chain")
            order = settings.order or _chosen_order(prepared, checks)
            chain = markov.fit(prepared.paths, order)
            counted, valued, effects = map(ChannelEstimates, *markov.solve(chain))
            credits["markov"] = Credit(counted, None if prepared.value is None else valued)
            extras += rows.of(measures.REMOVAL_EFFECT.key, effects, lowest=0, highest=1)
    if "shapley" in settings.methods:
        games = playing.result()
        credits["shapley"] = games.credit
        if error := games.sampling_error.max():
            seen = f"Large games were sampled, with a standard error of at most {number(error)}."
            checks.append(Check("Shapley", "pass", f"{seen} The intervals include it."))
    methods = tuple(m for m in dict.fromkeys((*_HEADLINES, *METHODS)) if m in credits)
    if doubt:
        methods = (*methods[1:], "incremental")
    result = JourneyResult(
        table=tidy([*(row for m in methods for row in rows.of_method(m, credits[m])), *extras]),
        checks=tuple(checks),
        summary="",
        claim="assumed" if fit and not doubt else "descriptive",
        guesses=(*prepared.guesses, *summary.direct_guesses(prepared, settings)),
        settings=settings,
        prepared=prepared,
        methods=methods,
        order=order,
        incremental_fit=fit,
        shapley_fit=games,
    )
    return replace(result, summary=summary.summary(result))


def _incremental(
    prepared: PreparedJourneys, settings: JourneySettings, checks: list[Check], progress: Progress
) -> IncrementalCredit | None:
    try:
        fit = incremental_credit(prepared, progress)
    except DoesNotApplyError as error:
        if set(settings.methods) == {"incremental"}:
            raise
        checks.append(Check("Incremental", "review", str(error)))
        return None
    checks += [prepared.model.check, *incremental_checks(fit, prepared.journeys)]
    return fit


def _chosen_order(prepared: PreparedJourneys, checks: list[Check]) -> int:
    choice = choose_order(prepared.paths)
    checks.append(summary.order_check(choice))
    return choice.order


class _TableRows:
    """Estimates by channel as rows of the table."""

    def __init__(self, prepared: PreparedJourneys, settings: JourneySettings) -> None:
        self._prepared, self._channels = prepared, prepared.paths.channels
        self._level = settings.level
        self._costs = costs_by_channel(self._channels, settings)
        self._reach = NormalDist().inv_cdf((1 + settings.level) / 2)

    def of(
        self,
        measure: str,
        found: ChannelEstimates,
        lowest: float = -np.inf,
        highest: float = np.inf,
    ) -> list[Row]:
        margin = self._reach * found.standard_error
        lower, upper = np.clip([found.estimate - margin, found.estimate + margin], lowest, highest)
        return rows_by_name(self._channels, measure, found.estimate, lower, upper)

    def of_fit(self, fit: IncrementalCredit) -> Iterator[Row]:
        yield measures.INCREMENTAL_BASE.row(BASE, fit.base)
        yield measures.AUC.row("incremental", fit.held_out.auc)
        yield measures.PR_AUC.row("incremental", fit.held_out.pr_auc)
        yield measures.AURE.row("incremental", fit.aure)
        if self._prepared.journeys.ages is None:
            return
        half_lives = np.full((3, len(self._channels)), np.nan)
        quantiles = 0.5, (1 - self._level) / 2, (1 + self._level) / 2
        for code in range(len(self._channels)):
            decay = effect_decay(fit.model, code)
            if decay.is_clear(self._level):
                half_lives[:, code] = decay.half_life(quantiles)
        yield from rows_by_name(self._channels, measures.HALF_LIFE.key, *half_lives)

    def of_method(self, method: str, credit: Credit) -> Iterator[Row]:
        prepared = self._prepared
        credited = prepared.converters if method in RULES else prepared.paths
        untouched = prepared.conversions - credited.conversions.sum()
        has_untouched = method != "incremental" and untouched > 1e-6
        may_harm = method in ("incremental", "shapley")
        lowest = -np.inf if may_harm else 0
        yield from self.of(method, credit.conversions, lowest)
        if has_untouched and NO_TOUCH not in self._channels:
            yield Row(NO_TOUCH, method, untouched)
        if credit.value and prepared.value is not None and credited.value is not None:
            lowest = -np.inf if may_harm or (credited.value < 0).any() else 0
            yield from self.of(f"{method}_value", credit.value, lowest)
            if has_untouched and NO_TOUCH not in self._channels:
                yield Row(NO_TOUCH, f"{method}_value", prepared.value - credited.value.sum())
        estimate, error = credit.value or credit.conversions
        yield from self.of(
            f"{method}_roi", ChannelEstimates(estimate / self._costs, error / self._costs), lowest
        )
