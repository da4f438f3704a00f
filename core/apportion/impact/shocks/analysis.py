"""How many clicks does a recommendation cause? Sudden shocks in a product's visits tell.

After Sharma, Hofman and Watts (2015; the split-door criterion, 2018). A shock is an instrument if
it brings visitors to the product but leaves demand for what it recommends alone, which shows in
that product's direct visits.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from apportion import wording
from apportion.errors import DoesNotApplyError, InputError
from apportion.impact import columns
from apportion.impact.estimates import Estimate, bounds_text, from_influence
from apportion.impact.repeats import counted_once
from apportion.impact.shocks import measures
from apportion.impact.shocks.settings import SHORTEST_WINDOW, ShocksSettings
from apportion.impact.timeline import timeline_of
from apportion.results import Check, Progress, Result, no_progress, tidy

RECOMMENDATIONS = "(recommendations)"
VALID, BROKEN = "Valid", "Direct visits moved too"
UNTESTED = "Too few direct visits to tell"
_COUNTS = ["visits", "referred", "direct"]
_FEW_PRODUCTS = 20
"""Errors are clustered by product, and few clusters give a poor one."""
_VISIBLE = 5.0
"""Standard deviations of direct visits. Even in small counts, a rise this size is seldom missed."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ShocksResult(Result):
    """The causal click-through rate beside the plain one, and the shocks that it rests on."""

    MEASURES = measures.MEASURES

    settings: ShocksSettings
    shocks: pd.DataFrame
    """One row a pair of products and window with a shock, with its verdict and its own rate."""
    examples: dict[str, pd.DataFrame]
    """By verdict, the rows of the window that shows it best."""


def analyse_shocks(
    table: pd.DataFrame, settings: ShocksSettings, progress: Progress = no_progress
) -> ShocksResult:
    """Estimate a recommender's causal click-through rate from sudden surges of visitors.

    >>> from apportion.samples.shocks import recommender_log
    >>> sample = recommender_log(rate=0.03)
    >>> result = analyse_shocks(sample.table, ShocksSettings(**sample.choices))
    >>> round(result.row("(recommendations)", "causal_rate").estimate, 2)
    0.03
    """
    progress(0.0, "Looking for shocks")
    log, checks = _log(table, settings)
    usual = log.groupby("window")["visits"].transform("median")
    spread = (log["visits"] - usual).abs().groupby(log["window"]).transform("median")
    log["shock"] = log["visits"] > np.maximum(settings.shock_size * usual, usual + 4 * spread)
    shocks = _shocks(log, settings.screen)
    valid = shocks[shocks["verdict"] == VALID]
    if valid["product"].nunique() < 2:
        raise DoesNotApplyError(
            f"Found {wording.count(len(shocks), 'shock')}, of which {len(valid)} can be used, and "
            "at least two products need one, with direct visits that are many and steady. Add "
            "data, or lower the size of a shock.",
            setting="shock_size",
        )
    level = settings.level
    # Each shock counts by its window's visits, as it does in the plain rate.
    causal = _rate(valid["product"], valid["rate"] * valid["visits"], valid["visits"])
    plain = _rate(log["product"], log["referred"], log["visits"])
    same = log[log["window"].isin(valid.index)]
    plain_there = _rate(same["product"], same["referred"], same["visits"])
    found = [
        causal.row(RECOMMENDATIONS, measures.CAUSAL_RATE, level),
        plain.row(RECOMMENDATIONS, measures.PLAIN_RATE, level),
        plain_there.row(RECOMMENDATIONS, measures.PLAIN_RATE_IN_VALID_SHOCKS, level),
        measures.SHOCKS.row(RECOMMENDATIONS, len(shocks)),
        measures.VALID_SHOCKS.row(RECOMMENDATIONS, len(valid)),
    ]
    clearest = {
        VALID: valid["extra_referred"] * valid["p_value"],
        BROKEN: -shocks.loc[shocks["verdict"] == BROKEN, "p_value"],
    }
    examples = {
        verdict: log[log["window"] == score.idxmax()]
        for verdict, score in clearest.items()
        if len(score)
    }
    return ShocksResult(
        table=tidy(found),
        checks=(*checks, *_checks(shocks, plain, plain_there)),
        summary=(
            f"A recommendation causes a visit {_rate_text(causal.value)} of the time"
            f"{bounds_text(found[0], level, _rate_text)}, against a plain click-through rate of "
            f"{_rate_text(plain_there.value)} around the same shocks and {_rate_text(plain.value)} "
            "overall."
        ),
        claim="assumed",
        settings=settings,
        shocks=shocks,
        examples=examples,
    )


def _log(table: pd.DataFrame, settings: ShocksSettings) -> tuple[pd.DataFrame, list[Check]]:
    """The rows in order of pair and period, each in a window."""
    names = dict(zip(_COUNTS, (settings.visits, settings.referred, settings.direct), strict=True))
    pair = {"product": settings.product, "recommended": settings.recommended}
    columns.require_one_role_each(table, [settings.period, *pair.values(), *names.values()])
    periods = columns.column(table, settings.period)
    timeline = timeline_of(periods)
    log = pd.DataFrame({role: columns.numbers(table, name) for role, name in names.items()})
    log["period"] = timeline.place(periods)
    for role, name in pair.items():
        log[role] = pd.Categorical.from_codes(*columns.identifiers(table, name))
    roles = names | pair | {"period": settings.period}
    kept, checks = columns.complete_rows({n: log[r].isna().to_numpy() for r, n in roles.items()})
    for role, name in names.items():
        if (log[role] < 0).any():
            raise InputError(f"“{name}” must count visits, and it holds a negative number.")
    cell = log.groupby([*pair, "period"], observed=True, sort=False).ngroup().fillna(0)

    def describe(row: int) -> str:
        product, recommended, period = (log[role].iloc[row] for role in (*pair, "period"))
        return f"“{product}” and “{recommended}” in {timeline.name(int(period))}"

    kept, repeats = counted_once(
        table, kept, np.asarray(cell, np.int64), describe, "Add them up first."
    )
    log = log[kept].sort_values([*pair, "period"], ignore_index=True)
    pairs = log.groupby(list(pair), observed=True)
    # A window never spans a long gap in the log, and a short remainder joins the window before it.
    stretch = (~(pairs["period"].diff() <= settings.window)).cumsum()
    stretches = log.groupby(stretch)
    length = stretches["period"].transform("size")
    last = ((length - SHORTEST_WINDOW) // settings.window).clip(lower=0)
    place = np.minimum(stretches.cumcount() // settings.window, last)
    log["window"] = log.groupby([stretch, place]).ngroup()
    log["period"] = timeline.labels[log["period"].to_numpy(int)]
    return log, checks + repeats


def _shocks(log: pd.DataFrame, screen: float) -> pd.DataFrame:
    windows = log.groupby("window")
    log = log[
        windows["shock"].transform("any") & (windows["shock"].transform("size") >= SHORTEST_WINDOW)
    ]
    windows = log.groupby("window")
    varying = log[[*_COUNTS, "shock"]].astype(float)
    deviation = varying - varying.groupby(log["window"]).transform("mean")
    # Covariances with the shock: what its periods had beyond the window's usual.
    extra = deviation.mul(deviation["shock"], axis=0).groupby(log["window"]).sum()
    squares = (deviation["direct"] ** 2).groupby(log["window"]).sum()
    explained = (extra["direct"] ** 2 / (extra["shock"] * squares)).clip(upper=1 - 1e-12)
    explained = explained.where(windows["direct"].max() > windows["direct"].min(), 0.0)
    degrees = windows.size() - 2
    shocks = windows[["product", "recommended"]].first()
    shocks["period"] = log.loc[windows["visits"].idxmax(), "period"].array
    shocks["p_value"] = 2 * stdtr(degrees, -np.sqrt(degrees * explained / (1 - explained)))
    moved = shocks["p_value"] < screen
    shocks["verdict"] = np.select([~_can_be_screened(log), moved], [UNTESTED, BROKEN], VALID)
    shocks["extra_visits"], shocks["extra_referred"] = extra["visits"], extra["referred"]
    return shocks.assign(visits=windows["visits"].sum(), rate=extra["referred"] / extra["visits"])


def _can_be_screened(log: pd.DataFrame) -> "pd.Series[bool]":
    """By window: whether direct visits would show it, had they risen in step with the shock."""
    calm = log[~log["shock"]].groupby("window")
    rise = log[log["shock"]].groupby("window")["visits"].mean() / calm["visits"].mean() - 1
    return rise * calm["direct"].mean() > _VISIBLE * calm["direct"].std()


def _rate(product: pd.Series, referred: pd.Series, visits: pd.Series) -> Estimate:
    """Clicks over visits, with errors clustered by product."""
    sums = (
        pd.DataFrame({"referred": referred, "visits": visits}).groupby(product, observed=True).sum()
    )
    clicks, seen = sums.to_numpy(float).T
    rate = float(clicks.sum() / seen.sum())
    return from_influence(
        rate, (clicks - rate * seen) / seen.sum() / np.sqrt(1 - seen / seen.sum())
    )


def _checks(shocks: pd.DataFrame, plain: Estimate, plain_there: Estimate) -> list[Check]:
    tally = shocks["verdict"].value_counts()
    products = shocks.loc[shocks["verdict"] == VALID, "product"].nunique()
    screened = (
        f"Of {wording.count(len(shocks), 'shock')}, {tally.get(BROKEN, 0):,} were set aside as "
        f"direct visits moved too, and {tally.get(UNTESTED, 0):,} as they were too few to tell."
    )
    enough = f"The {tally[VALID]:,} valid shocks are on {products:,} products."
    typical = (
        f"The plain rate is {_rate_text(plain_there.value)} around valid shocks, and "
        f"{_rate_text(plain.value)} overall."
    )
    alike = 0.5 < plain_there.value / (plain.value or 1) < 1.5
    return [
        Check("Exclusion restriction", "pass", screened),
        Check("Enough shocks", "pass", enough)
        if products >= _FEW_PRODUCTS
        else Check("Enough shocks", "review", enough, "A few products carry the result."),
        Check("Typical products", "pass", typical)
        if alike
        else Check("Typical products", "review", typical, "The rate may not hold for the rest."),
    ]


def _rate_text(rate: float) -> str:
    return f"{wording.number(100 * rate)}%"
