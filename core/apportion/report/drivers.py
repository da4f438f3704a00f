"""The driver analysis as charts and tables, for its pages and its section of the report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.charts import contributions as charts
from apportion.charts import curves
from apportion.drivers import DriverResult
from apportion.drivers.analysis import level_name
from apportion.drivers.change.by_period import by_period, grains_of
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.countries import countries
from apportion.drivers.measures.catalogue import (
    CONTRIBUTION_KINDS,
    CONTRIBUTION_SHARE,
    FINAL,
    IN_THE_TABLE,
    NORMALIZED,
    SHAPLEY,
    SYNERGY,
    TYPE1,
    TYPE2,
    on_basis,
)
from apportion.drivers.measures.effects import is_averaged
from apportion.drivers.model import Estimates
from apportion.report import slide_titles
from apportion.report.backtest import backtest_blocks
from apportion.report.blocks import ChannelShare, Chart, Format, Section, Table, titled
from apportion.report.breakdown import USUAL, Breakdown, about_overlap, indented, itemised
from apportion.report.contribution_charts import base_rows, stacked, waterfall
from apportion.report.funnel import diagram, flow_blocks
from apportion.report.groups import contribution_blocks
from apportion.report.periods import period_blocks
from apportion.report.slopes import Slopes
from apportion.samples.true_curves import TrueCurves
from apportion.wording import count, interval, listing, number, outcome, percent

SynergyBasis: TypeAlias = Literal["mean", "data", "model"]

_NO_SYNERGY = "The data show no pair of drivers doing more, or less, together than apart."
_DASHED = " Dashed lines are the sample's truth."
_CURVES_A_PAGE = 12  # As many panels as fit on a printed page.
_ROUNDING = 1e-12  # Relative error of floating-point sums, which must not print as a bound.
TERMS = {
    "Neutral": "What the driver would have been had nobody acted. It is credited against this.",
    "Evidence": "Whether the contribution's interval shows an effect, rules one out, or "
    "allows both.",
    **{
        measure.title: measure.meaning
        for measure in (
            *IN_THE_TABLE,
            *CONTRIBUTION_KINDS.values(),
            NORMALIZED,
            FINAL,
        )
    },
}


def contribution_table(result: DriverResult, breakdown: Breakdown = USUAL) -> Table:
    found, records, groups = result.contributions, result.records, result.channel_groups
    increments, each = result.increments, records.each.capitalize()
    portions = itemised(groups.outline(increments.each[0]), increments.of)
    outline = [row for row, _ in portions]
    base = base_rows(result, opened=True) if breakdown.base_opened else []
    labels = [indented(OutlineRow(name, 1, (name,))) for name, _ in base]
    parts = np.column_stack(
        [*(part for _, part in portions), increments.base, *(part for _, part in base)]
    )
    shares = parts / (found.bases["data"].factual if found.shares_apply else np.nan)
    amounts = {"Total": parts[0] * len(records), each: parts[0]}
    first, second = amounts if breakdown.in_totals(result) else reversed(amounts)
    bounds = _intervals(result, Estimates(parts * breakdown.factor(result)), number)
    neutral = {name: level_name(level) for name, level in result.model.neutral.items()}
    blanks = [""] * (1 + len(labels))
    frame = pd.DataFrame(
        {
            "Driver": [*map(indented, outline), "Base", *labels],
            first: amounts[first],
            **bounds,
            CONTRIBUTION_SHARE.title: shares[0],
            **_intervals(result, Estimates(shares), percent, "Share interval"),
            second: amounts[second],
            "Neutral": [*(neutral.get(row.name, "") for row in outline), *blanks],
            "Evidence": [*(result.evidence.get(row.name, "") for row in outline), *blanks],
        }
    )
    has_total = records.adds_up or breakdown.in_totals(result)
    frame = _blank_left_out(result, frame, outline).drop(
        columns=[CONTRIBUTION_SHARE.title] * (not found.shares_apply) + ["Total"] * (not has_total)
    )
    caption = f"For the records {result.window}. " * bool(result.window)
    caption += "A contribution is what would be lost without the driver"
    caption += ", or without all of a group" * bool(groups.subtotals) + "."
    caption += about_overlap(portions)
    formats: dict[str, Format] = dict.fromkeys((*amounts, *bounds), "outcome")
    formats[CONTRIBUTION_SHARE.title] = "percent"
    return Table("Contributions", frame, caption, formats, TERMS, len(frame))


def full_report(
    result: DriverResult, breakdown: Breakdown = USUAL, *, as_share: bool = False
) -> Table:
    found, groups = result.contributions, result.channel_groups
    outline, data = groups.outline(), found.bases["data"]

    def column(parts: Floats, base: float) -> Floats:
        return np.append(groups.summed(parts, outline), base)

    columns: dict[str, Floats] = {}
    bases = {basis: found.bases[basis] for basis in result.model.bases}
    for basis, parts in bases.items():
        whole = parts.factual[0, 0] if as_share else 1 / breakdown.factor(result)
        suffix = f", {basis}" if len(bases) > 1 else ""
        for kind, measure in CONTRIBUTION_KINDS.items():
            columns[measure.title + suffix] = column(parts.raw(kind)[0], parts.base[0, 0]) / whole
        normalized = parts.normalized()[0]
        rest = parts.factual[0, 0] - normalized.sum()
        columns[NORMALIZED.title + suffix] = column(normalized, rest) / whole
    whole = found.factual if as_share else 1 / breakdown.factor(result)
    columns[FINAL.title] = column(found.final.value[:-1], found.final.value[-1]) / whole
    columns[SHAPLEY.title] = column(found.shapley[0], data.base[0, 0]) / whole
    frame = pd.DataFrame({"Driver": [*map(indented, outline), "Base"], **columns})
    for measure, draws in ((TYPE1, data.type1), (TYPE2, data.type2), (SHAPLEY, found.shapley)):
        title, summed = measure.title, Estimates(groups.summed(draws, outline))
        bounds = np.column_stack(summed.interval(result.settings.level))
        bounds = np.where(np.abs(bounds) < _ROUNDING * abs(found.factual), 0, bounds) / whole
        texts = [interval(min(e), max(e), percent if as_share else number) for e in bounds]
        place = title if title in frame else f"{title}, data"
        frame.insert(list(frame).index(place) + 1, f"{title} interval", [*texts, ""])
    unit = f"In {result.settings.target}, {breakdown.scope(result)}."
    caption = "As shares of the predicted target." if as_share else unit
    lead = "Type 1" + " on the data basis" * (len(bases) > 1)
    caption += (
        f" {lead} is the contribution on every other page. The others share out in other ways "
        "what drivers bring only together."
    )
    caption += " Subtotals here are plain sums, with no overlap taken off." * bool(groups.subtotals)
    if len(bases) > 1:
        caption += (
            " The data basis uses each record's values; the model basis, their distributions."
        )
    if found.shapley_error > 1e-6 * abs(found.factual):
        error = found.shapley_error * breakdown.factor(result)
        caption += f" Shapley values are sampled, with an error of {number(error)}."
    terms = {name: TERMS[name.split(",")[0]] for name in columns if name.split(",")[0] in TERMS}
    formats: dict[str, Format] = dict.fromkeys(
        frame.columns[1:], "percent" if as_share else "outcome"
    )
    return Table(
        "Every measure",
        _blank_left_out(result, frame, outline),
        caption,
        formats,
        terms,
        len(frame),
    )


def with_curves(result: DriverResult) -> list[str]:
    """The drivers and confounders that the model can draw a curve for."""
    names = (*result.settings.drivers, *result.settings.confounders)
    return [name for name in names if name not in result.model.left_out]


def curve_panels(
    result: DriverResult,
    names: Sequence[str],
    *,
    change: bool,
    title: str = "Response curves",
    truth: TrueCurves | None = None,
) -> Chart:
    caption = "One variable moves while the others are held. Grey bars show where the records lie."
    if result.settings.feeds:
        caption += " Whatever it feeds follows it."
    caption += f" Shading is the {result.settings.level:.0%} interval."
    if result.model.has_adstock and result.settings.date:
        caption += " A level is kept up, so carry-over (adstock) is included."
    caption += " Real levels vary, so a contribution is not the curve's height at the mean."
    if any(is_averaged(result.model, result.whole.records, name) for name in names):
        caption += " A level is a mean over the groups, each of which gets its usual share."
    if unseen := [name for name in names if not result.curve(name).observed.all()]:
        caption += (
            f" No record of {listing(unseen)} reaches the neutral level that it is compared with, "
            "so that stretch is dotted."
        )
    truths = _true_responses(truth, names, change=change)
    caption += _DASHED * bool(truths)
    return Chart(title, curves.panels(result, names, truths, change=change), caption)


def curves_overlaid(
    result: DriverResult, names: Sequence[str], *, change: bool, truth: TrueCurves | None = None
) -> Chart:
    ranged = [name for name in names if result.records.kinds[name] != "category"]
    truths = _true_responses(truth, ranged, change=change)
    caption = "Dotted where few records lie. Categories have no place on this scale."
    figure = curves.overlaid(result, ranged, truths, change=change)
    return Chart("Response curves", figure, caption + _DASHED * bool(truths))


def _true_responses(
    truth: TrueCurves | None, names: Sequence[str], *, change: bool
) -> dict[str, Floats]:
    if truth is None:
        return {}
    return {name: truth.response(name, change=change) for name in filter(truth.knows, names)}


def synergy_pairs(result: DriverResult, basis: SynergyBasis = "mean") -> Table:
    found = result.contributions
    synergy = found.mean_synergy if basis == "mean" else Estimates(found.synergy[basis])
    known = result.measure(on_basis(SYNERGY).key)["estimate"].notna().to_numpy()
    lower, upper = synergy.interval(result.settings.level)
    frame = pd.DataFrame(
        {
            "Driver": [first for first, _ in found.pairs],
            "With": [second for _, second in found.pairs],
            SYNERGY.title: np.where(known, synergy.value, np.nan),
            "Share": np.where(
                known & found.shares_apply, synergy.value / (found.factual or 1), np.nan
            ),
            **(bounds := _intervals(result, synergy, number)),
            "Evidence": np.select(
                [~known, lower > 0, upper < 0],
                ["Left out", "Help each other", "Overlap"],
                "None shown",
            ),
        }
    )
    ranked = frame.sort_values(SYNERGY.title, key=abs, ascending=False, kind="stable")
    terms = {SYNERGY.title: SYNERGY.meaning, "Share": "Of the predicted target."}
    formats: dict[str, Format] = dict.fromkeys((SYNERGY.title, *bounds), "outcome")
    formats["Share"] = "percent"
    return Table("Pairs, largest first", ranked, f"{_unit(result)}.", formats, terms, 10)


def synergy_matrix(result: DriverResult, basis: SynergyBasis = "mean") -> Chart:
    as_share = result.contributions.shares_apply and result.contributions.factual > 0
    values = synergy_pairs(result, basis).frame.sort_index()["Share" if as_share else SYNERGY.title]
    caption = "Blue pairs do more together than apart; orange pairs do less. "
    caption += f"As shares of {result.settings.target}." if as_share else f"{_unit(result)}."
    figure = charts.synergy_matrix(result, values.to_numpy(), as_share=as_share)
    return Chart("Synergy matrix", figure, caption)


def synergy_sentence(result: DriverResult, basis: SynergyBasis = "mean") -> str:
    pairs = synergy_pairs(result, basis).frame
    shown = pairs[~pairs["Evidence"].isin(["None shown", "Left out"])]
    if shown.empty:
        return _NO_SYNERGY
    size = shown[SYNERGY.title].iloc[0]
    first, second = result.contributions.pairs[int(shown.index[0])]
    return result.about_window(
        f"{first} and {second} together yield {outcome(abs(size))} "
        f"{'more' if size > 0 else 'less'} {result.settings.target} "
        f"{result.records.each} than the sum of what each yields alone."
    )


def section(result: DriverResult) -> Section:
    # Over all the records, the parts of the base nearly even out.
    opened = Breakdown(base_opened=bool(result.window))
    blocks: list[Chart | Table] = [
        titled(waterfall(result), slide_titles.of_contributions(result), leads=True),
        titled(contribution_table(result, opened), slide_titles.of_evidence(result)),
        titled(stacked(result), slide_titles.of_layers(result)),
    ]
    if grains_of(result.records):
        blocks += period_blocks(by_period(result))
    blocks += contribution_blocks(result)
    if result.settings.feeds:
        blocks += [*flow_blocks(result), diagram(result.whole.records)]
    drawn = [name for name in with_curves(result) if name in result.settings.drivers]
    for start in range(0, len(drawn), _CURVES_A_PAGE):
        title = "Response curves" + (f", from driver {start + 1}" if start else "")
        names = drawn[start : start + _CURVES_A_PAGE]
        panels = curve_panels(result, names, change=True, title=title)
        finding = slide_titles.of_curves(result, names, are_all=names == drawn)
        blocks.append(titled(panels, finding))
    slopes = Slopes(result)
    leading, *others = slopes.tables()
    blocks.append(titled(leading, slopes.sentence()))
    blocks += [replace(each, has_slide=False) for each in others]  # They rival the leading one.
    sentences = []
    if result.contributions.pairs:
        sentences.append(together := synergy_sentence(result))
        pairs = synergy_pairs(result)
        found = int(pairs.frame["Evidence"].isin(["Help each other", "Overlap"]).sum())
        tally = f"The data show synergy in {found} of {count(len(pairs.frame), 'pair')}"
        blocks += [
            replace(synergy_matrix(result), finding=together, has_slide=found > 0),
            replace(pairs, finding=tally, has_slide=found > 0),
        ]
    if idle := [name for name, reading in result.evidence.items() if reading == "No effect"]:
        sentences.append(f"The data rule out any sizeable effect of {listing(idle)}.")
    # Price and weather are no channels, and would dilute the shares of those that are.
    conditions = [name for name, kind in result.settings.kinds.items() if kind == "condition"]
    credit = result.measure(on_basis(TYPE1).key).loc[list(result.settings.drivers), "estimate"]
    credit = credit.drop(conditions).dropna()
    method = f"Drivers ({result.model.name}, {TYPE1.title})"
    shares = (credit / (credit.abs().sum() or 1)).items()
    return Section(
        "What drove the result",
        result,
        (
            *blocks,
            *backtest_blocks(result),
            titled(full_report(result), slide_titles.of_measures(result)),
        ),
        tuple(sorted([*sentences, slopes.sentence()], key=_NO_SYNERGY.__eq__)),
        tuple(_assumptions(result)),
        tuple(ChannelShare(str(name), method, share, result.claim) for name, share in shares),
        scope=result.about_window(""),
    )


def _assumptions(result: DriverResult) -> Iterator[str]:
    settings, records = result.settings, result.whole.records
    yield "Nothing that is missing from the data moves both a driver and the target."
    yield result.contest.reason
    roles = {
        "Target": [settings.target],
        "Drivers": settings.drivers,
        "Confounders, which are held and stay in the base": settings.confounders,
        "Non-confounders, which are never held": settings.non_confounders,
        "Date": [settings.date] if settings.date else [],
        "Group": [settings.group] if settings.group else [],
        "Size of each group": [settings.size] if settings.size else [],
        "Links": [f"{feeder} feeds {fed}" for feeder, fed in settings.feeds],
        "Known signs": [f"{name} is {sign}" for name, sign in settings.signs.items()],
        "Holidays": [countries()[settings.country]] if settings.country else [],
        "Without carry-over": settings.no_carry_over,
    }
    yield from (f"{role}: {listing(names, most=300)}." for role, names in roles.items() if names)
    yield f"{len(records):,} rows were used, and {len(records.incomplete):,} left out for blanks."
    if result.window:
        yield f"The answers are about the {count(len(result.records), 'record')} {result.window}."


def _unit(result: DriverResult) -> str:
    return f"In {result.settings.target} {result.records.each}{result.in_window}"


def _intervals(
    result: DriverResult, estimates: Estimates, write: Callable[[float], str], title: str = ""
) -> dict[str, list[str]]:
    level = result.settings.level
    texts = [
        interval(low, high, write) for low, high in zip(*estimates.interval(level), strict=True)
    ]
    return {title or f"{level:.0%} interval": texts} if any(texts) else {}


def _blank_left_out(
    result: DriverResult, frame: pd.DataFrame, outline: Sequence[OutlineRow]
) -> pd.DataFrame:
    left_out = [j for j, row in enumerate(outline) if row.name in result.model.left_out]
    frame.loc[left_out, frame.select_dtypes("number").columns] = np.nan
    return frame
