"""Which regions should a geo test treat, for how long, and with how much money?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats, Ints
from apportion.errors import InputError
from apportion.impact.estimates import FEWEST_PEERS
from apportion.impact.geo import measures, placebos
from apportion.impact.geo.comparison import usable_regions
from apportion.impact.geo.market import LONGEST_HISTORY, SHORTEST_HISTORY, RegionalMarket
from apportion.impact.geo.measures import TEST
from apportion.impact.geo.power import PowerStudy, detectable
from apportion.impact.geo.regions import (
    by_region,
    left_out_checks,
    named,
    region_names,
    require_apart,
)
from apportion.impact.geo.search import RegionSearch, error_precision
from apportion.impact.geo.settings import GeoDesignSettings
from apportion.impact.panel.data import LongTable, Panel
from apportion.results import Check, Progress, Result, no_progress, tidy
from apportion.tables.columns import quoted
from apportion.threads import one_thread

_USUAL_MAX_SHARE = 0.5
"""Beyond it, the test costs more and the controls are the smaller part."""
_BUDGET_TRIALS = (1.2, 1.0, 0.85, 0.7, 0.5, 0.01)
"""Multiples of the budget to search under, as the search only estimates what a group needs."""
_RUNNERS_UP = 5
_FAR_FETCHED = 0.25
"""A lift that few channels could bring or lose; a judgement."""
_FIGURES = [measures.DETECTABLE_LIFT.key, measures.DETECTABLE_TOTAL.key, measures.SPEND_NEEDED.key]


@dataclass(frozen=True, kw_only=True, eq=False)
class GeoDesignResult(Result):
    """The regions to treat, and the lift that a test in them can detect."""

    MEASURES = measures.DESIGN

    settings: GeoDesignSettings
    regions: tuple[str, ...]
    period_name: str
    periods: int
    by_length: pd.DataFrame
    """By the test's length: `detectable_lift`, `detectable_total` and `spend_needed`."""
    runners_up: pd.DataFrame
    """The best groups, the chosen one first: `regions`, `share`, and those three figures."""
    placebo_dates: pd.DataFrame
    """A row a pretend test: its `first` and `last` period, and its relative lift with bounds."""


@one_thread()
def analyse_geo_design(
    table: pd.DataFrame, settings: GeoDesignSettings, progress: Progress = no_progress
) -> GeoDesignResult:
    """Choose the test regions that can detect the smallest lift, from a history without a test.

    >>> from apportion.samples.geo import regional_history
    >>> sample = regional_history(regions=12)
    >>> design = analyse_geo_design(sample.table, GeoDesignSettings(**sample.choices))
    >>> len(design.regions)
    4
    """
    progress(0.0, "Lining up the regions")
    rows = by_region(table, settings)
    timeline = rows.timeline
    length = settings.periods or (28 if timeline.unit == "day" else 4)
    names, market, checks = _market(rows, settings, length)
    progress(0.1, "Running placebo tests on the history")
    study = PowerStudy(market, length)
    whole = pd.DataFrame(np.abs(rows.values[:, market.history])).mean(axis=1).sum()
    shares = market.sizes / whole
    progress(0.6, "Searching for the best regions")
    search = _search(study, shares, *_eligible(rows, names, settings), settings)
    ranked = _ranked(search, study, settings)
    ranked["share"] = [shares[group].sum() for group in ranked["regions"]]

    chosen = ranked["regions"].iloc[0]
    by_length = pd.concat(_figures(study, chosen[None], study.lengths, settings)).droplevel(1)
    ranked["regions"] = [
        tuple(names[group[np.argsort(-shares[group])]]) for group in ranked["regions"]
    ]
    best = ranked.iloc[0]
    found = [
        *(measures.SHARE.row(name, shares[names.get_loc(name)]) for name in best["regions"]),
        *(measure.row(TEST, best[measure.key]) for measure in measures.DESIGN),
    ]
    pretend = placebos.described(study.pretend_lifts(chosen), timeline, settings.level)
    span = wording.count(length, timeline.unit)
    summary = (
        f"Test in {wording.listing(best['regions'])}, with {wording.percent(best['share'])} of "
        f"{settings.metric}. In {span}, a lift of {wording.percent(best['detectable_lift'])} is "
        f"found {settings.power:.0%} of the time. At an ROI of {settings.expected_roi:g}, that "
        f"means adding or cutting {wording.money(best['spend_needed'])} of spend."
    )
    checks += _design_checks(pretend, best["detectable_lift"], len(names) - len(chosen), study)
    return GeoDesignResult(
        table=tidy(found),
        checks=(*rows.checks, *checks),
        summary=summary,
        claim="assumed",
        guesses=tuple(rows.guesses),
        settings=settings,
        regions=best["regions"],
        period_name=timeline.unit,
        periods=length,
        by_length=by_length,
        runners_up=ranked.head(_RUNNERS_UP)[["regions", "share", *_FIGURES]],
        placebo_dates=pretend,
    )


def _market(
    rows: LongTable, settings: GeoDesignSettings, length: int
) -> tuple["pd.Index[str]", RegionalMarket, list[Check]]:
    every, timeline = region_names(rows.units), rows.timeline
    kept = ~named(every, settings.left_out, "left_out")
    regions = pd.DataFrame(rows.values[kept], every[kept])
    history = np.flatnonzero(regions.notna().any())[-LONGEST_HISTORY:]
    if len(history) < SHORTEST_HISTORY or not placebos.first_periods(len(history), length):
        longest = max(
            (n for n in range(len(history)) if placebos.first_periods(len(history), n)), default=0
        )
        raise InputError(
            f"A history of {wording.count(len(history), timeline.unit)} is too short to try a test "
            f"of {length:,} on. Add history"
            + (f", or ask for {longest:,} at most." if longest else "."),
            setting="periods",
        )
    seen = np.where(np.isin(np.arange(len(timeline)), history), 1.0, np.nan)
    # As in a readout, a region must be known both early on and in the last periods.
    pretend = Panel(seen[None], history[[-length]], timeline, every[:1])
    names, series, checks = usable_regions(pretend, regions)
    if len(names) < 2:
        raise InputError("A geo test needs at least two regions with a history.", setting="region")
    market = RegionalMarket.of(series * seen, np.ones(len(names), dtype=bool), history, timeline)
    return names, market, left_out_checks(every[~kept]) + checks


def _eligible(
    rows: LongTable, names: "pd.Index[str]", settings: GeoDesignSettings
) -> tuple[Flags, Flags]:
    """Of the usable regions: those that must be treated, and those that may be."""
    every = region_names(rows.units)
    included = named(every, settings.include, "include")
    excluded = named(every, settings.exclude, "exclude")
    require_apart(every, included & excluded, "included and excluded", "include")
    if len(unusable := every[included].difference(names)):
        message = f"{quoted(unusable)} must be included, but is left out or lacks a history."
        raise InputError(message, setting="include")
    return names.isin(every[included]), ~names.isin(every[excluded])


def _search(
    study: PowerStudy, shares: Floats, included: Flags, allowed: Flags, settings: GeoDesignSettings
) -> RegionSearch:
    fewest, most = max(1, int(included.sum())), min(int(allowed.sum()), len(shares) - 1)
    count = settings.count or max(fewest, min(round(len(shares) / 10), most))
    if not fewest <= count <= most:
        raise InputError(
            f"The test cannot have {wording.count(count, 'region')}: it needs at least {fewest:,}, "
            f"and with a control to spare it can have at most {most:,}.",
            setting="count",
        )
    free, wanted = np.sort(shares[allowed & ~included]), count - included.sum()
    least, greatest = (shares[included].sum() + each[:wanted].sum() for each in (free, free[::-1]))
    low = settings.min_share
    high = settings.max_share or max(_USUAL_MAX_SHARE, 1.1 * max(least, low))
    if least > high or greatest < low:
        raise InputError(
            f"{wording.count(count, 'such region')} hold from {wording.percent(least)} to "
            f"{wording.percent(greatest)} of the metric. Change the share, or their number.",
            setting="max_share" if least > high else "min_share",
        )
    history = study.market.relative[:, study.market.history]
    precision = error_precision(history, study.length)
    return RegionSearch(precision, shares, included, allowed, count, (low, high))


def _ranked(search: RegionSearch, study: PowerStudy, settings: GeoDesignSettings) -> pd.DataFrame:
    """The groups that keep to every limit, the best first."""

    def tried(groups: Ints) -> pd.DataFrame:
        figures = _figures(study, groups, [study.length], settings)[study.length]
        order = np.argsort([search.relative_error(group) for group in groups], kind="stable")
        return figures.assign(regions=list(groups)).iloc[order]

    groups = search.short_list(_RUNNERS_UP)
    if not len(groups):
        message = "No group of that many regions was found within those shares. Widen them."
        raise InputError(message, setting="min_share")
    found, budget = tried(groups), settings.budget or np.inf
    if (needed := found["spend_needed"].iloc[0]) > budget:
        affordable = search.error(found["regions"].iloc[0]) * budget / needed
        cheaper = [search.within(affordable * f).short_list(_RUNNERS_UP) for f in _BUDGET_TRIALS]
        found = tried(np.unique(np.vstack([groups, *cheaper]), axis=0))
    if (least := found["spend_needed"].min()) > budget:
        raise InputError(
            f"At an ROI of {settings.expected_roi:g}, the cheapest test that was found needs "
            f"{wording.number(least)}. Raise the budget, or test in fewer regions or periods.",
            setting="budget",
        )
    return found[found["spend_needed"] <= budget].reset_index(drop=True)


def _figures(
    study: PowerStudy, groups: Ints, lengths: list[int], settings: GeoDesignSettings
) -> dict[int, pd.DataFrame]:
    """By length, a row a group."""
    found = {}
    for length, errors in study.errors(groups, lengths).items():
        lifts = np.array([detectable(error, settings.level, settings.power) for error in errors])
        totals = lifts * length * study.recent[groups].sum(axis=1)
        spends = totals * settings.value / settings.expected_roi
        found[length] = pd.DataFrame(dict(zip(_FIGURES, (lifts, totals, spends), strict=True)))
    return found


def _design_checks(
    pretend: pd.DataFrame, lift: float, controls: int, study: PowerStudy
) -> list[Check]:
    false = int(((pretend["lower"] > 0) | (pretend["upper"] < 0)).sum())
    seen = (
        f"A lift shows in {false} of {wording.count(len(pretend), 'pretend test')} on the history. "
        f"The largest gap is {wording.percent(pretend['estimate'].abs().max())}."
    )
    advice = "Something else may have happened in these regions. Look, or exclude them."
    checks = [
        Check("Placebo dates", "review", seen, advice)
        if false
        else Check("Placebo dates", "pass", seen)
    ]
    if len(study.market.history) < 2 * study.length:
        seen = "The history is under twice as long as the test, so the figures are rough."
        checks.append(Check("History", "review", seen, "Add history, or shorten the test."))
    if controls < FEWEST_PEERS // 2:
        seen = f"That leaves only {wording.count(controls, 'control region')}."
        checks.append(
            Check("Controls", "review", seen, "A local event in one would spoil the test.")
        )
    if lift > _FAR_FETCHED:
        seen = f"Few channels move the metric by {wording.percent(lift)}."
        checks.append(Check("Detectable lift", "review", seen, "Test in more or larger regions."))
    return checks
