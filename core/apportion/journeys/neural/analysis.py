"""Train sequence networks on prepared journeys, credit channels, and compare them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from statistics import NormalDist

import pandas as pd

from apportion.arrays import Floats
from apportion.journeys import scores
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.data.names import costs_by_channel
from apportion.journeys.data.prepared import ChannelEstimates, Credit
from apportion.journeys.holdouts import calibrated
from apportion.journeys.incremental.credit import expected_value
from apportion.journeys.measures import AUC, AURE, PR_AUC
from apportion.journeys.neural import comparison, summary
from apportion.journeys.neural.credit import credit_channels
from apportion.journeys.neural.result import AUC_OVER_INCREMENTAL, INNER, Entrant, SequenceResult
from apportion.journeys.neural.rows import moments_of, rows_of
from apportion.journeys.neural.settings import NETWORK_TITLES, Kind, SequenceSettings
from apportion.journeys.neural.splits import UserSplits, require_enough
from apportion.journeys.neural.trained import LearningCurve, Trained, go_by_name, weight_names
from apportion.journeys.plausibility import implausible_credit
from apportion.journeys.progress import stage
from apportion.journeys.result import BASE, JourneyResult, rows_by_name
from apportion.results import Progress, Row, no_progress, tidy


def train_networks(
    journeys: Journeys,
    settings: SequenceSettings,
    progress: Progress = no_progress,
    watch: Callable[[Kind, LearningCurve], None] = lambda kind, curve: None,
    kept: Collection[str] = (),
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each network's weights and their name, as it finishes.

    `journeys` come from `rows_of`. `progress` is told of every step, and can stop the training by
    raising an exception. `kept` names the weights that these will stand beside.
    """
    splits = UserSplits.of(journeys, by_name=go_by_name(journeys, kept))
    from apportion.journeys.neural.trainer import train

    names = weight_names(journeys, settings, kept)
    for done, (kind, name) in enumerate(names.items()):
        part = stage(progress, done / len(names), (done + 1) / len(names))
        yield name, train(kind, splits, settings, part, partial(watch, kind)).as_table()


def analyse_sequences(
    source: JourneyResult,
    settings: SequenceSettings | None = None,
    progress: Progress = no_progress,
    *,
    weights: Mapping[str, pd.DataFrame] | None = None,
) -> SequenceResult:
    """Train networks on the journeys of `source`, credit channels, and compare with Incremental.

    Networks that have `weights` from these journeys and settings are not trained again.

    >>> from apportion import JourneySettings, analyse_journeys
    >>> from apportion.samples.journeys import simulate_journeys
    >>> shop = simulate_journeys("shop", users=2000)
    >>> journeys = analyse_journeys(shop.table, JourneySettings(**shop.choices, methods=["markov"]))
    >>> small = SequenceSettings(networks=["lstm"], hidden_units=8, most_rounds=1)
    >>> analyse_sequences(journeys, small).measure("lstm").columns.tolist()
    ['estimate', 'lower', 'upper']
    """
    require_enough(source.journeys)
    settings, kept = settings or SequenceSettings(), dict(weights or {})
    journeys = rows_of(source.prepared)
    names = weight_names(journeys, settings, kept)
    if lacking := tuple(kind for kind, name in names.items() if name not in kept):
        wanted = settings.model_copy(update={"networks": lacking})
        kept |= train_networks(journeys, wanted, stage(progress, 0, 0.7), kept=tuple(kept))
        progress = stage(progress, 0.7, 1)
    splits = UserSplits.of(journeys, by_name=go_by_name(journeys, kept))
    from apportion.journeys.neural.network import SequenceNetwork

    trained = {
        kind: Trained.from_table(
            kept[name], SequenceNetwork.untrained(kind, splits.reader, splits.training, settings)
        )
        for kind, name in names.items()
    }
    result = _compare(source, settings, splits, trained, names, progress)
    result = replace(result, table=tidy([*_credit_rows(result), *_score_rows(result)]))
    return replace(result, checks=tuple(summary.checks(result)), summary=summary.summary(result))


def _compare(
    source: JourneyResult,
    settings: SequenceSettings,
    splits: UserSplits,
    trained: Mapping[Kind, Trained],
    names: Mapping[Kind, str],
    progress: Progress,
) -> SequenceResult:
    prepared, held_out = source.prepared, splits.held_out
    journeys, moments = rows_of(prepared), moments_of(prepared)
    rival = comparison.fit_rival(*splits.whole, stage(progress, 0, 0.1))
    worth = (
        None if journeys.value is None else expected_value(rival.model, journeys, journeys.value)
    )
    entrants: dict[Kind, Entrant] = {}
    credits: dict[str, Floats] = {}
    for done, (kind, each) in enumerate(trained.items()):
        progress(0.1 + 0.7 * done / len(trained), f"{NETWORK_TITLES[kind]}: crediting channels")
        chance = each.scored.predict(held_out)
        credit = credit_channels(each.final, splits.everyone, worth, moments, prepared.scale)
        doubt = implausible_credit(NETWORK_TITLES[kind], credit.removal, prepared)
        alone = Credit(credit.removal, credit.value)
        (removal, value), base, tests = calibrated(
            NETWORK_TITLES[kind], alone, credit.base, prepared, source.settings
        )
        credit = credit._replace(removal=removal, value=value, base=base)
        over_plain = comparison.lead(held_out, chance, rival.chance)
        entrants[kind] = Entrant(each, chance, credit, doubt, tests, over_plain, names[kind])
        credits |= {str(kind): credit.removal.estimate, f"{kind}_{INNER[kind]}": credit.inner}
    credits |= comparison.plain_credits(source, rival)
    believed = [kind for kind, each in entrants.items() if not each.doubt]
    best = min(believed or trained, key=lambda kind: min(trained[kind].curve.validation))
    judge = trained[best].scored
    chances = {str(kind): each.chance for kind, each in entrants.items()}
    chances["incremental"] = rival.chance
    return SequenceResult(
        table=tidy([]),
        checks=(),
        summary="",
        claim="assumed" if believed else "descriptive",
        guesses=prepared.guesses,
        settings=settings,
        source=source,
        held_out=held_out,
        entrants=entrants,
        rival=rival,
        best=best,
        over_traits=comparison.lead(held_out, chances[best], judge.base_chance(held_out)),
        rankings={name: scores.ranking(held_out, chance) for name, chance in chances.items()},
        credits=credits,
        curves=comparison.removal_curves(judge.predict, held_out, credits, stage(progress, 0.8, 1)),
    )


def _credit_rows(result: SequenceResult) -> Iterator[Row]:
    channels = result.held_out.channels
    costs = costs_by_channel(channels, result.source.settings)
    reach = NormalDist().inv_cdf((1 + result.settings.level) / 2)
    for kind, entrant in result.entrants.items():
        credit = entrant.credit
        measures = {str(kind): credit.removal}
        if credit.value is not None:
            measures[f"{kind}_value"] = credit.value
        estimate, error = credit.value or credit.removal
        measures[f"{kind}_roi"] = ChannelEstimates(estimate / costs, error / costs)
        for measure, (estimate, error) in measures.items():
            bounds = estimate - reach * error, estimate + reach * error
            yield from rows_by_name(channels, measure, estimate, *bounds)
        yield from rows_by_name(channels, f"{kind}_{INNER[kind]}", credit.inner)
        yield Row(BASE, f"{kind}_base", credit.base)


def _score_rows(result: SequenceResult) -> Iterator[Row]:
    reach = NormalDist().inv_cdf((1 + result.settings.level) / 2)
    for name, ranking in result.rankings.items():
        auc, margin = ranking.auc, reach * ranking.auc_error
        yield AUC.row(name, auc, max(auc - margin, 0), min(auc + margin, 1))
        yield PR_AUC.row(name, ranking.pr_auc)
    for kind, entrant in result.entrants.items():
        size, error = entrant.over_plain
        yield AUC_OVER_INCREMENTAL.row(kind, size, size - reach * error, size + reach * error)
    for name, curve in result.curves.items():
        yield AURE.row(name, curve.aure)
