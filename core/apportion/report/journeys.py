"""The blocks of a journey analysis, for its pages and for the report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from apportion import wording
from apportion.charts import journeys as credit_charts
from apportion.charts import journeys_paths as path_charts
from apportion.journeys import JourneyResult, patterns, summary
from apportion.journeys.data.names import costs_by_channel
from apportion.journeys.incremental.decay import effect_decay
from apportion.journeys.measures import HALF_LIFE, METHOD_CREDIT, METHOD_TITLES, VISITORS
from apportion.journeys.result import NO_TOUCH
from apportion.report.blocks import ChannelShare, Chart, Format, Section, Table

MOST_DRAWN = 15
TERMS = {credit.title: credit.meaning for credit in METHOD_CREDIT}


def headline(
    result: JourneyResult, suffix: str = "", truth: Mapping[str, float] | None = None
) -> Chart:
    """`suffix` is "_value" for credit in money."""
    method, unit = result.methods[0], "Value" if suffix else "Conversions"
    found = result.measure(method + suffix).loc[_drawn(result.shares(suffix)[[method]])]
    level = f"Whiskers are {result.settings.level:.0%} intervals.{_cut_short(result)}"
    if method != "incremental":
        title = METHOD_TITLES[method]
        figure = credit_charts.interval_bars(found, f"{unit} credited", money=bool(suffix))
        return Chart(f"{title} credit", figure, f"{TERMS[title]} {level}", leads=True)
    return Chart(
        "What each channel adds",
        credit_charts.interval_bars(
            found, f"{unit} lost without the channel", truth, money=bool(suffix)
        ),
        "Incremental credit: what would be lost if one channel's touches were deleted and the "
        f"rest stayed. It leaves out what would have come anyway. {level}",
        leads=True,
    )


def side_by_side(result: JourneyResult, suffix: str = "") -> Chart:
    shares = _telling_shares(result, suffix)
    shares = shares.loc[_drawn(shares)]
    has_causal = "incremental" in shares
    kind = "The marks are descriptive" if has_causal else "All of these are descriptive"
    return Chart(
        "The methods side by side",
        credit_charts.methods_side_by_side(shares),
        f"{kind}: they share out every conversion, so they reward being present."
        + _cut_short(result),
        f"The methods differ most on {(shares.max(axis=1) - shares.min(axis=1)).idxmax()}",
    )


def credit_table(result: JourneyResult, suffix: str = "") -> Table:
    first = result.measure(result.methods[0] + suffix)
    credit = {METHOD_TITLES[m]: result.measure(m + suffix)["estimate"] for m in result.methods}
    frame = pd.concat(credit, axis=1, sort=False)
    first = first.round() if first["estimate"].abs().max() >= 100 else first
    bounds = first.reindex(frame.index)[["lower", "upper"]].to_numpy()
    frame.insert(1, "Interval", [wording.interval(*pair) for pair in bounds])
    frame = frame.sort_values(frame.columns[0], ascending=False, kind="stable")
    best = frame.index[frame.index.isin(result.journeys.channels)][0]
    unit = "Value" if suffix else "Conversions"
    return Table(
        f"{unit} credited",
        frame.rename_axis("Channel").reset_index(),
        formats=dict.fromkeys(frame.columns if suffix else (), "money"),
        terms=TERMS
        | {"Interval": f"The {result.settings.level:.0%} interval of the first method."},
        finding=f"By {frame.columns[0]} credit, {best} gets the most {unit.lower()}",
    )


def returns_table(result: JourneyResult) -> Table:
    method, channels = result.methods[0], pd.Index(result.journeys.channels)
    costs = pd.Series(costs_by_channel(list(channels), result.settings), channels).dropna()
    found, title = result.measure(f"{method}_roi").loc[costs.index], METHOD_TITLES[method]
    conversions = result.measure(method)["estimate"][costs.index]
    frame = pd.DataFrame(
        {
            "Cost": costs,
            "Cost per conversion": costs / conversions.where(conversions > 0),
            "ROI": found["estimate"],
            "Interval": [wording.interval(*pair) for pair in found[["lower", "upper"]].to_numpy()],
        }
    )
    if method != "last_touch" and "last_touch" in result.methods:
        frame["ROI by last touch"] = result.measure("last_touch_roi")["estimate"]
    ranked = frame.sort_values("ROI", ascending=False)
    unit = "conversions" if result.prepared.value is None else "value"
    return Table(
        "ROI",
        ranked.rename_axis("Channel").reset_index(),
        f"ROI is the {unit} credited by {title} for each {wording.money(1)} spent.",
        dict.fromkeys(("Cost", "Cost per conversion"), "money"),
        finding=f"By {title} credit, {wording.listing(ranked.index[:1])} has the highest ROI",
        leads=True,
    )


def effect_durations(result: JourneyResult) -> tuple[Chart | Table, ...]:
    """Of the channels with a clear effect, where the log has times."""
    rows = result.table[result.table["measure"] == HALF_LIFE.key].set_index("item")
    if not (len(rows) and result.incremental and result.leads_with_incremental):
        return ()
    names = result.measure("incremental")["estimate"][rows.index].abs().nlargest(MOST_DRAWN).index
    decays = {n: effect_decay(result.incremental, result.journeys.channels.index(n)) for n in names}
    lifts = {n: pd.Series(d.curve, d.ages) for n, d in decays.items()}
    oldest = pd.Series({name: decay.ages[-1] for name, decay in decays.items()})
    rows, rate = rows.loc[names], "hazard" if result.prepared.timelines else "odds"
    spans = [
        wording.interval(lower, upper) if upper < most else f"{wording.number(lower)} or more"
        for (lower, upper), most in zip(rows[["lower", "upper"]].to_numpy(), oldest, strict=True)
    ]
    frame = pd.DataFrame({HALF_LIFE.title: rows["estimate"].where(rows["estimate"] < oldest)})
    strongest = max(lifts, key=lambda name: lifts[name].iloc[0])
    origin = "" if result.prepared.timelines else " Days are counted to the journey's last touch."
    return Chart(
        "How long each effect lasts",
        credit_charts.decay_curves(lifts, f"Rise in the {rate} of converting"),
        f"What one touch does, for each channel with a clear effect.{origin}",
        f"One touch of {strongest} lifts the {rate} most at first",
    ), Table(
        "Half-lives",
        frame.assign(Interval=spans).rename_axis("Channel").reset_index(),
        "A blank half-life is longer than the log can show.",
        terms={HALF_LIFE.title: HALF_LIFE.meaning},
        finding=f"The effect of {rows['estimate'].idxmax()} lasts longest",
    )


def main_paths(result: JourneyResult, *, converters_only: bool = True) -> Chart:
    whose = "journeys that converted" if converters_only else "all journeys"
    figure = path_charts.sankey(result.prepared.paths, converters_only=converters_only)
    caption = f"The first three touches of {whose}, from left to right."
    return Chart("The main paths", figure, caption, path_sentence(result))


def top_paths(result: JourneyResult) -> Table:
    prepared = result.prepared
    frame = patterns.top_paths(prepared.paths)
    if (untouched := prepared.conversions - frame["conversions"].sum()) > 1e-6:
        rest = {"path": NO_TOUCH, "conversions": untouched}
        rest |= {} if prepared.value is None else {"value": prepared.value - frame["value"].sum()}
        frame = pd.concat([frame, pd.DataFrame([rest])], ignore_index=True)
        frame = frame.sort_values("conversions", ascending=False, kind="stable")
    frame = frame.rename(columns=str.capitalize)
    frame = frame if result.journeys.nulls.any() else frame.drop(columns=["Journeys", "Rate"])
    return Table(
        "The paths with the most conversions", frame, formats={"Rate": "percent", "Value": "money"}
    )


def transitions(result: JourneyResult) -> Chart:
    paths = result.prepared.paths
    shown = patterns.busiest(paths, MOST_DRAWN)
    names = [paths.channels[code] for code in shown]
    chances = patterns.transitions(paths)[np.ix_([0, *(shown + 1)], [*shown, -2, -1])]
    frame = pd.DataFrame(chances, ["(start)", *names], [*names, "(converted)", "(left)"])
    caption = "After the row's channel, the chance of each next step." + _busiest_only(result)
    return Chart("Transitions", path_charts.share_matrix(frame, x="To", y="From"), caption)


def removal_effects(result: JourneyResult) -> Chart:
    found = result.measure("removal_effect").nlargest(MOST_DRAWN, "estimate")
    return Chart(
        "Removal effects",
        credit_charts.interval_bars(found, "Fall in the chance of conversion", share=True),
        f"In the Markov chain of order {result.order}, if everyone who reached the channel left. "
        "People would find other ways, so this overstates what a channel causes."
        + _cut_short(result),
    )


def path_lengths(result: JourneyResult) -> Chart:
    counts = patterns.lengths(result.prepared.paths)
    more = "+" * bool(result.prepared.paths.lengths.max() > len(counts))
    counts.index = pd.Index([*map(str, counts.index[:-1]), f"{len(counts)}{more}"])
    groups = {"Converted": counts["conversions"]}
    groups["Did not convert"] = counts["journeys"] - counts["conversions"]
    shares = {name: each / each.sum() for name, each in groups.items() if each.sum() > 1e-9}
    return Chart("Path length", path_charts.share_bars(shares, x="Touches", y="Share of journeys"))


def time_to_convert(result: JourneyResult) -> tuple[Chart, ...]:
    days = patterns.days_to_convert(result.prepared)
    if days is None or not len(days):
        return ()
    shares = {"Converted": patterns.durations(days)}
    figure = path_charts.share_bars(shares, x="From the first touch", y="Share of conversions")
    return (Chart("Time to convert", figure),)


def audience(result: JourneyResult) -> tuple[Chart, Table]:
    """The overlap matrix, and the conversion rates of visitors and non-visitors."""
    found = patterns.Audience(result.journeys)
    who = "journeys" if result.journeys.user is None else "users"
    shares = found.overlap(patterns.busiest(result.journeys, MOST_DRAWN))
    visitors = found.visitors().sort_values("visitors", ascending=False, kind="stable")
    shares = shares.mask(np.eye(len(shares), dtype=bool))
    shares.insert(len(shares), "(any other)", visitors["overlap_any"], allow_duplicates=True)
    headers = {measure.key: measure.title for measure in VISITORS}
    formats: dict[str, Format] = {m.title: "percent" for m in VISITORS if m.unit == "share"}
    return Chart(
        "Overlap",
        path_charts.share_matrix(shares, x="Also met", y="Met"),
        f"Of the {who} that met the row's channel, the share that also met the column's."
        + _busiest_only(result),
    ), Table(
        "Visitors and non-visitors",
        visitors.rename(columns=headers).rename_axis("Channel or page").reset_index(),
        "The gap is descriptive: those with long journeys meet more of everything.",
        formats,
    )


def path_sentence(result: JourneyResult) -> str:
    paths, days = result.prepared.paths, patterns.days_to_convert(result.prepared)
    touches = np.average(paths.lengths, weights=paths.conversions)
    several = np.average(paths.lengths > 1, weights=paths.conversions)
    sentence = (
        f"A conversion takes {touches:.1f} touches on average, and "
        f"{wording.percent(float(several))} take more than one."
    )
    if days is not None and len(days) and (median := float(np.median(days))) > 0:
        span = f"{median:.1f} days" if median >= 1 else f"{wording.number(24 * median)} hours"
        sentence += f" Half come within {span} of the first touch."
    return sentence


def section(result: JourneyResult) -> Section:
    blocks: list[Chart | Table] = [headline(result)]
    blocks += [side_by_side(result)] if len(result.methods) > 1 else []
    blocks += [credit_table(result)]
    blocks += [] if result.prepared.value is None else [credit_table(result, "_value")]
    blocks += [returns_table(result)] if result.settings.costs else []
    blocks += effect_durations(result)
    assumptions = [
        "The rules, Markov and Shapley describe who was present, and not what it caused."
    ]
    if result.leads_with_incremental:
        assumptions.insert(0, result.prepared.model.reason)
        assumptions.insert(
            0,
            "Incremental credit is causal if users with the same traits meet channels for reasons "
            "that are unrelated to their wish to convert, and deleting one touch changes no other.",
        )
    shares = _telling_shares(result)
    compared = [m for m in map(str, shares) if m in (result.methods[0], "markov", "last_touch")]
    return Section(
        "Which touch earned the sale",
        result,
        (*blocks, main_paths(result)),
        tuple(filter(None, (summary.disagreement(result), path_sentence(result)))),
        tuple(assumptions),
        tuple(
            ChannelShare(
                str(channel),
                METHOD_TITLES[m],
                share,
                "assumed" if m == "incremental" else "descriptive",
            )
            for m in compared
            for channel, share in shares[m].items()
        ),
    )


def _telling_shares(result: JourneyResult, suffix: str = "") -> pd.DataFrame:
    """Without Incremental where it is not believed, or finds only noise to share out."""
    is_noise = result.incremental and not summary.has_clear_effect(result)
    return result.shares(suffix).drop(columns=["incremental"] if is_noise else [])


def _drawn(shares: pd.DataFrame) -> pd.Index:
    """The channels that any of these methods credits most, in the first one's order."""
    largest = shares.loc[shares.abs().max(axis=1).nlargest(MOST_DRAWN).index]
    return largest.iloc[:, 0].sort_values(ascending=False, kind="stable").index


def _cut_short(result: JourneyResult) -> str:
    count = len(result.journeys.channels)
    return f" The {MOST_DRAWN} largest of {count:,} channels." if count > MOST_DRAWN else ""


def _busiest_only(result: JourneyResult) -> str:
    return _cut_short(result).replace("largest", "busiest")
