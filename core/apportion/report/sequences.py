"""The sequence networks' charts and tables, for their page and their section of the report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from apportion.charts import sequences as charts
from apportion.journeys.measures import AUC, AURE, PR_AUC, SCORES
from apportion.journeys.neural import SequenceResult
from apportion.journeys.neural.comparison import RANDOM
from apportion.journeys.neural.result import TITLES, Entrant
from apportion.journeys.neural.settings import Kind
from apportion.journeys.neural.trained import LearningCurve
from apportion.journeys.result import NO_TOUCH, apart, as_shares
from apportion.report.blocks import ChannelShare, Chart, Format, Section, Table
from apportion.wording import MISSING, count, interval, listing, number, percent

_TERMS = {
    **{score.title: score.meaning for score in SCORES},
    "Against Incremental": "Whether the AUC differs from the plain model's by more than chance.",
    "Seconds": "How long it took to train.",
}
_ASSUMPTIONS = (
    "Among users with the same traits, meeting a channel owes nothing to being keen already.",
    "Deleting one channel's touches leaves every other touch as it was.",
    "Attention shows where a network looks, which need not be what causes a conversion.",
)


def section(result: SequenceResult) -> Section:
    scores = leaderboard(result), roc_curves(result), precision_curves(result)
    learning = learning_curves(curves_of(result))
    if not result.has_usable_credit:
        return Section("Sequence networks", result, (*scores, learning))
    credit = (
        credit_bars(result),
        credit_intervals(result),
        credit_table(result),
        removal_curves(result),
    )
    channels = tuple(
        ChannelShare(str(channel), TITLES[result.best], share, result.claim)
        for channel, share in result.shares()[result.best].items()
    )
    blocks = (scores[0], *credit, *scores[1:], learning)
    return Section("Sequence networks", result, blocks, (), _ASSUMPTIONS, channels)


def leaderboard(result: SequenceResult) -> Table:
    seconds = {str(kind): each.trained.seconds for kind, each in result.entrants.items()}
    seconds["incremental"] = result.rival.seconds
    against = {str(kind): _against_plain(each) for kind, each in result.entrants.items()}
    rows = [
        {
            "Method": TITLES[name],
            AUC.title: ranking.auc,
            f"{result.settings.level:.0%} interval": interval(
                *result.row(name, "auc")[3:], "{:.3f}".format
            ),
            "Against Incremental": against.get(name, MISSING),
            PR_AUC.title: ranking.pr_auc,
            AURE.title: result.curves[name].aure,
            "Seconds": seconds[name],
        }
        for name, ranking in sorted(result.rankings.items(), key=lambda pair: -pair[1].auc)
    ]
    rules = sorted(
        ("markov", "shapley", "last_touch", RANDOM), key=lambda m: -result.curves[m].aure
    )
    rows += [{"Method": TITLES[name], AURE.title: result.curves[name].aure} for name in rules]
    scored = count(round(result.held_out.weights.sum()), "held-out journey")
    if result.is_of_hazard:
        scored = f"{count(len(result.held_out), 'moment')} at which held-out users could convert"
    caption = (
        f"{result.source.prepared.model.reason} Scored on {scored}. AUC and "
        "PR AUC say how well a model tells converters from the rest; AURE says how well a method "
        "ranks channels. Higher is better."
    )
    return Table("Leaderboard", pd.DataFrame(rows), caption, terms=_TERMS, finding=_best_at(result))


def _best_at(result: SequenceResult) -> str:
    name, ranking = max(result.rankings.items(), key=lambda pair: pair[1].auc)
    return f"{TITLES[name]} has the highest AUC on held-out users: {ranking.auc:.3f}"


def _most_credited(result: SequenceResult) -> str:
    shares = result.shares()[result.best].fillna(0)
    return f"{TITLES[result.best]} gives the most credit to {shares.idxmax()}"


def _against_plain(entrant: Entrant) -> str:
    lead = entrant.over_plain
    is_worse = lead._replace(size=-lead.size).is_clear
    return "Better" if lead.is_clear else "Worse" if is_worse else "No better"


def credit_bars(result: SequenceResult) -> Chart:
    caption = (
        "A network's removal credit is the conversions that it expects to lose when a channel's "
        "touches are deleted."
    )
    if len(result.held_out.channels) > charts.MOST_CHANNELS:
        caption += f" These are the {charts.MOST_CHANNELS} largest channels."
    return Chart("Credit side by side", charts.credit_bars(result), caption, _most_credited(result))


def credit_intervals(result: SequenceResult) -> Table:
    order = pd.Index(result.held_out.channels)[np.argsort(-result.credits[result.best])]
    frame = pd.DataFrame({"Channel": order})
    for kind in result.entrants:
        frame[TITLES[kind]] = [
            f"{number(estimate)} ({interval(lower, upper)})"
            for estimate, lower, upper in result.measure(kind).loc[order].to_numpy(float)
        ]
    caption = f"Conversions lost without each channel, with {result.settings.level:.0%} intervals."
    if result.is_of_hazard:
        caption += " Users who would have converted later anyway are not counted as lost."
    if result.source.settings.holdouts:
        caption += " The credit of tested channels is weighed with their holdout tests."
    if doubted := [TITLES[kind] for kind, each in result.entrants.items() if each.doubt]:
        caption += f" The credit of {listing(doubted)} cannot be believed: see the checks."
    return Table("How sure each network is", frame, caption, finding=_most_credited(result))


def credit_table(result: SequenceResult, *, as_share: bool = False) -> Table:
    credits = pd.DataFrame(dict(result.credits), index=list(result.held_out.channels))
    if (untouched := result.source.prepared.conversions - credits.sum())["last_touch"] > 1e-6:
        sharing = credits.columns.str.contains("^(?:markov|shapley|last_touch)$|_attention$")
        credits = pd.concat([credits, untouched[sharing].to_frame(NO_TOUCH).T])
    first = [*result.entrants, "incremental", "markov", "shapley", "last_touch"]
    frame = (result.shares() if as_share else credits)[list(dict.fromkeys([*first, *credits]))]
    frame = frame.sort_values(result.best, ascending=False, kind="stable").rename(columns=TITLES)
    formats: dict[str, Format] = dict.fromkeys(frame.columns, "percent" if as_share else "number")
    caption = (
        f"{'Shares of what each method credits' if as_share else 'In conversions'}. Attention, "
        "Markov, Shapley and last touch share out every conversion. The others leave a base that "
        "would have come with no touch. Gradients are integrated from a journey of empty touches."
    )
    return Table(
        "Credit by every method",
        frame.reset_index(names="Channel"),
        caption,
        formats,
        finding=_most_credited(result),
    )


def beside_truth(result: SequenceResult, truth: Mapping[str, float]) -> Table:
    methods = [*result.entrants, "incremental"]
    frame = pd.DataFrame({TITLES[method]: result.credits[method] for method in methods})
    frame.insert(0, "Truth", [truth[channel] for channel in result.held_out.channels])
    wrong = apart(as_shares(frame), "Truth")
    caption = (
        "This sample was made by a known rule, so the conversions that each channel adds are "
        "known. Credit on the wrong channel: "
        f"{', '.join(f'{method} {percent(share)}' for method, share in wrong.items())}."
    )
    frame.insert(0, "Channel", result.held_out.channels)
    return Table("The estimates beside the truth", frame.sort_values("Truth")[::-1], caption)


def removal_curves(result: SequenceResult) -> Chart:
    caption = (
        f"Channels are deleted from the most credited down, and {TITLES[result.best]} judges what "
        "is lost. A steeper start is a better ranking; AURE is a curve's mean height. Methods that "
        "rank channels alike share a line, and the judge tends to favour its own ranking."
    )
    return Chart("Removal curves", charts.removal_curves(result), caption)


def roc_curves(result: SequenceResult) -> Chart:
    caption = "Held-out journeys, picked from the likeliest down. AUC is the area under a curve."
    return Chart(
        "ROC curves",
        charts.roc_curves(result),
        caption,
        _best_at(result) * result.has_usable_credit,
    )


def precision_curves(result: SequenceResult) -> Chart:
    caption = "How many of those picked did convert. PR AUC is the area under a curve."
    return Chart("Precision and recall", charts.precision_curves(result), caption, _best_at(result))


def curves_of(result: SequenceResult) -> dict[Kind, LearningCurve]:
    return {kind: each.trained.curve for kind, each in result.entrants.items()}


def learning_curves(curves: Mapping[Kind, LearningCurve]) -> Chart:
    caption = (
        "Lower is better. Solid lines are validation users, who are not trained on; dotted lines "
        "are training users. The large dot is the round that is kept."
    )
    return Chart("Learning curves", charts.learning_curves(curves), caption)


def examples(result: SequenceResult, most: int = 50) -> list[int]:
    """Journeys worth a look: converters with a handful of touches of several channels."""
    journeys = result.source.journeys
    converters = np.flatnonzero(journeys.conversions)[:20_000]
    some = journeys.take(converters)
    variety = np.minimum(np.bincount(some.exposures.journey, minlength=len(some)), 4)
    order = np.lexsort((-some.conversions, some.lengths > 8, -variety))
    return [int(row) for row in converters[order[:most]]]


def shaded_journey(result: SequenceResult, row: int) -> Chart:
    touches = {kind: result.by_touch(kind, [row]) for kind in result.entrants}
    best = touches[result.best]
    when, timelines = "", result.source.prepared.timelines
    if timelines:
        is_touch = timelines.converts_at_touches
        when = " at its last touch" if is_touch else " in a day, at the moment when it did"
    caption = (
        f"{TITLES[result.best]} gives this journey a {percent(best['chance'].iloc[0])} chance of "
        f"converting{when}, against {percent(best['base_chance'].iloc[0])} with no touch. "
        "Each row shares the credit among the touches: by deleting each in turn, or as the row "
        "says."
    )
    if len(best) > charts.MOST_TOUCHES:
        caption += f" These are the last {charts.MOST_TOUCHES} of its {len(best):,} touches."
    return Chart("One journey, touch by touch", charts.shaded_journey(touches), caption)
