"""Treated regions that share one start, set against their synthetic control."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats, Ints
from apportion.errors import DoesNotApplyError
from apportion.impact.baselines.controls import mostly_known, with_controls
from apportion.impact.estimates import FEWEST_PEERS, Estimate
from apportion.impact.geo import placebos
from apportion.impact.geo.market import LONGEST_HISTORY, SHORTEST_HISTORY, RegionalMarket
from apportion.impact.geo.synthetic_control import Gaps, RegionSets, SyntheticControls
from apportion.impact.panel.data import Panel
from apportion.results import Check
from apportion.tables.columns import quoted

_TREATED = RegionSets.singly(np.array([0]))
"""The treated regions are added up into the market's first row."""
_SEEN_ENOUGH = 0.8
"""Of the treated regions' size. With less of it seen, a period's total would be a guess."""
_DISTURBED = 5.0
"""Standard errors. Chance takes one control in a million so far from its own synthetic control."""
_NORMAL_MEDIAN = 0.6745
"""Of the size of a standard normal variable."""


@dataclass(frozen=True, eq=False)
class GeoComparison:
    actual: Floats
    """The treated regions' total in each period, or NaN."""
    market: RegionalMarket
    fit: SyntheticControls
    controls: "pd.Index[str]"
    placebo_dates: list[placebos.PlaceboDate]
    placebo_regions: pd.DataFrame
    """By control: its `gap` during the test as a share of its level, and the gap's `error`."""
    calibration: placebos.Calibration
    checks: tuple[Check, ...]

    def totals(self, windows: Flags) -> list[Estimate]:
        """The lift in each row's periods. One that was not seen counts as the row's average."""
        later = self.fit.later
        stretch = windows.sum(axis=1) / windows[:, later].sum(axis=1)
        gaps = self.fit.gaps(_TREATED, stretch[:, None] * windows[:, later] * self._scale[later])
        errors = np.sqrt(gaps.variance[0] * self.calibration.factor)
        return [
            Estimate(float(value), float(error), self.calibration.tests)
            for value, error in zip(gaps.value[0], errors, strict=True)
        ]

    def total(self, window: Flags) -> Estimate:
        return self.totals(window[None])[0]

    def baseline(self, window: Flags) -> Estimate:
        lift = self.total(window)
        return lift._replace(value=np.nanmean(self.actual[window]) * window.sum() - lift.value)

    def relative_lift(self, window: Flags, level: float) -> tuple[float, float, float] | None:
        """With its bounds, or None where the baseline may be near zero."""
        baseline = self.baseline(window)
        usual, low, high = baseline.with_bounds(level)
        if low <= usual / 10:
            return None
        actual = usual + self.total(window).value
        lower, upper = sorted([actual / high - 1, actual / low - 1])
        return actual / usual - 1, lower, upper

    def relative_gap(self, window: Flags) -> Estimate:
        """The lift over what the regions usually have at the market's level, as for placebos."""
        return self.total(window).times(1 / float(self._scale[window].sum()))

    def placebo_lifts(self) -> list[tuple[Ints, Estimate]]:
        return placebos.pretend_lifts(self.placebo_dates, self.calibration)

    def pretend_lift(self, lead: int) -> Estimate | None:
        """The total lift of the last `lead` periods of the history, if enough lie before them."""
        first = len(self.fit.history) - lead
        if first < SHORTEST_HISTORY - 1:
            return None
        date = placebos.PretendStart(self.market, first, [lead]).dates(_TREATED)[lead]
        [(periods, lift)] = placebos.pretend_lifts([date], self.calibration)
        return lift.times(float(self._scale[periods].sum()))

    def seen(self, window: Flags) -> Flags:
        return np.asarray(window & ~np.isnan(self.actual))

    def weights(self) -> "pd.Series[float]":
        """Of each control's metric, once that is scaled to the size of the treated regions."""
        return pd.Series(self.fit.weights(_TREATED)[0, 1:], self.controls)

    def curves(self, level: float) -> pd.DataFrame:
        """By period: `actual`, `baseline`, and from the start on the baseline's `margin`."""
        history, later, relative = self.fit.history, self.fit.later, self.market.relative
        missed = pd.Series(
            (relative[0] - self.weights().to_numpy() @ relative[1:])[history], history
        )
        missed -= missed.groupby(history % self.market.season(len(history))).transform("mean")
        lifts = self.totals(later[:, None] == np.arange(len(self.actual)))
        gaps = [*missed * self._scale[history], *(lift.value for lift in lifts)]
        curves = pd.DataFrame({"actual": self.actual}).iloc[[*history, *later]]
        curves["baseline"] = curves["actual"] - gaps
        curves["margin"] = pd.Series([lift.margin(level) for lift in lifts], later)
        return curves

    @property
    def _scale(self) -> Floats:
        return np.asarray(self.market.sizes[0] * self.market.level)


def compare(panel: Panel, stop: int) -> GeoComparison:
    """The test runs from the treated regions' start to the period before `stop`."""
    start, periods = int(panel.start.min()), np.arange(len(panel.timeline))
    used = periods >= start - LONGEST_HISTORY
    during = (periods >= start) & (periods < stop)
    # Whether a control is known well enough is judged on the periods that decide the answer.
    judged = replace(panel, values=np.where(used & (periods < stop), panel.values, np.nan))
    controls = pd.DataFrame(panel.values[~panel.treated], panel.units[~panel.treated].astype(str))
    names, series, checks = usable_regions(judged.only(panel.treated), controls)
    actual, about_blanks = _treated_total(panel.only(panel.treated), used)
    actual[controls.loc[names].isna().all().to_numpy()] = np.nan
    seen = ~np.isnan(actual)
    history, later = (
        np.flatnonzero(seen & (periods < start)),
        np.flatnonzero(seen & (periods >= start)),
    )
    _require_enough(panel, actual, history, seen & during)

    values = np.where(seen, np.vstack([actual, series]), np.nan)
    market = RegionalMarket.of(values, np.arange(len(values)) > 0, history, panel.timeline)
    tested = np.flatnonzero(seen & during)
    kept, placed, in_space = _undisturbed(market, tested)
    if len(kept) < len(names):
        checks.append(_disturbance_check(names.delete(kept - 1)))
        market = RegionalMarket.of(
            values[[0, *kept]], np.append(0, kept) > 0, history, panel.timeline
        )
    length = min(len(tested), len(history) // 2)
    firsts = placebos.first_periods(len(history), length)
    dates = [
        placebos.PretendStart(market, first, [length]).dates(_TREATED)[length] for first in firsts
    ]
    fit = market.fitted(later)
    share = during[later] * market.level[later] / market.level[tested].sum()
    variance = float(fit.gaps(_TREATED, share[None]).variance[0, 0])
    calibration = placebos.calibration(dates, 0, (variance, in_space) if len(placed) else None)
    regions = pd.DataFrame({"gap": in_space.value, "error": np.sqrt(in_space.variance)})
    regions.index = names[placed - 1]
    found = (*checks, *about_blanks)
    return GeoComparison(actual, market, fit, names[kept - 1], dates, regions, calibration, found)


def usable_regions(
    treated: Panel, regions: pd.DataFrame
) -> tuple["pd.Index[str]", Floats, list[Check]]:
    """Those of these regions that can be controls, their series without blanks, and word of it."""
    past, checks = regions.iloc[:, np.flatnonzero(treated.before.any(axis=0))], []
    still = past.nunique(axis=1).eq(1)
    if still.all():  # A constant control is better than none, unless it is all zeros.
        still = past.sum(axis=1).eq(0)
    if still.any():
        seen = f"Left out {quoted(regions.index[still])}: the same in every period of the history."
        checks.append(Check("Control regions", "pass", seen))
    known = regions[~still][mostly_known(regions[~still].to_numpy(float), treated)].index
    if known.empty:
        raise DoesNotApplyError("No untreated region has a history to compare with.")
    _, series, about_blanks = with_controls(treated, regions[~still])
    return known, series, checks + about_blanks


def _treated_total(treated: Panel, used: Flags) -> tuple[Floats, list[Check]]:
    """A small region's blank is taken to move as the other treated regions did."""
    past = pd.DataFrame(np.where(treated.before & used, np.abs(treated.values), np.nan))
    sizes = past.mean(axis=1).fillna(0).to_numpy()
    seen = sizes @ treated.seen / sizes.sum() if sizes.any() else treated.seen.all(axis=0)
    kept = used & (seen >= _SEEN_ENOUGH)
    total = np.where(kept, np.nansum(treated.values, axis=0) / np.where(kept, seen, 1), np.nan)
    blank = ~treated.seen & kept
    if not blank.any():
        return total, []
    names = quoted(treated.units[np.flatnonzero(blank.any(axis=1))])
    said = (
        f"Estimated {wording.count(int(blank.sum()), 'blank')} in "
        f"{names} from the other treated regions."
    )
    return total, [Check("Treated regions", "review", said, "Fill them in if you can.")]


def _require_enough(panel: Panel, actual: Floats, history: Ints, tested: Flags) -> None:
    unit = panel.timeline.unit
    if len(history) < SHORTEST_HISTORY:
        raise DoesNotApplyError(
            f"A synthetic control needs {wording.count(SHORTEST_HISTORY, unit)} before the start, "
            f"and the treated regions have {len(history)}.",
            setting="start",
        )
    if not actual[history].any():
        raise DoesNotApplyError("The treated regions have only zeros before the start.")
    if not tested.any():
        raise DoesNotApplyError(f"No {unit} of the test has figures for the treated regions.")


def _undisturbed(market: RegionalMarket, tested: Ints) -> tuple[Ints, Ints, Gaps]:
    """The controls to keep, those tried as placebos, and their gaps during the test.

    A control that something of its own struck, such as an outage, would pass it on to the lift.
    """
    kept = np.arange(1, len(market.sizes))
    if len(kept) < 2:
        return kept, kept[:0], Gaps(np.zeros(0), np.zeros(0))
    totals = market.level[None, tested] / market.level[tested].sum()
    fewest = max(FEWEST_PEERS // 2, len(kept) - min(5, max(1, len(kept) // FEWEST_PEERS)))
    while True:
        fit = market.only(kept).fitted(tested)
        placed = kept[fit.placebo_regions]
        gaps = fit.gaps(RegionSets.singly(fit.placebo_regions), totals).total(0)
        scores = np.abs(gaps.scores)
        usual = max(1.0, float(np.median(scores)) / _NORMAL_MEDIAN)
        if len(kept) <= fewest or scores.max() < _DISTURBED * usual:
            return kept, placed, gaps
        kept = kept[kept != placed[scores.argmax()]]


def _disturbance_check(names: "pd.Index[str]") -> Check:
    seen = f"Left out {quoted(names)}: far from the other controls during the test."
    advice = "Look for an outage or a local event there, or a treated region that was not named."
    return Check("Disturbed controls", "review", seen, advice)
