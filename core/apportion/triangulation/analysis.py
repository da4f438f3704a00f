"""From the mix model's returns and other results to each channel's ROIs, side by side."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from statistics import NormalDist

import numpy as np

from apportion.drivers.budget import ReturnsResult
from apportion.drivers.budget.measures import MARGINAL_ROI, ROI
from apportion.drivers.window import span_of
from apportion.errors import InputError
from apportion.results import Check, Guess, Measure, Result, Row, tidy
from apportion.tables.columns import matching, quoted
from apportion.triangulation.names import likely_driver
from apportion.triangulation.scale import Worth, counts_conversions, likely_worth
from apportion.triangulation.settings import TriangulationSettings
from apportion.triangulation.sources import Lift, OtherResult, lift_tests, lifts_of
from apportion.triangulation.verdicts import ChannelEvidence, MeasuredRoi
from apportion.wording import bracketed, count, in_full, listing, number

ACT_ON = Measure("act_on", "Act on it", "number", "1 for the channel's ROI to act on, or else 0.")
NO_DRIVER = "None of them"


@dataclass(frozen=True, kw_only=True, eq=False)
class TriangulationResult(Result):
    """Its items have names such as "Search: Geo test"."""

    MEASURES = (ROI, ACT_ON)

    returns: ReturnsResult
    channels: tuple[ChannelEvidence, ...]
    """Those of which the mix model and another source speak, any with a conflict first."""
    likely_drivers: Mapping[str, str | None]
    """What its name suggests, for each journey channel or test that has a cost."""
    likely_worths: Mapping[str, Worth]
    """The same for a unit of each outcome."""


def triangulate(
    returns: ReturnsResult,
    others: Sequence[OtherResult] = (),
    settings: TriangulationSettings = TriangulationSettings(),  # noqa: B008 (it is frozen)
) -> TriangulationResult:
    """Set each channel's ROI beside those of its lift tests, journeys, geo tests and experiments.

    All are put on the scale of `returns`, and the summary says which to act on.

    >>> from apportion import DriverSettings, analyse_drivers, analyse_returns
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> triangulate(returns).measure("act_on")["estimate"].to_dict()
    {'Search: Mix model': 1.0, 'Search: Lift test': 0.0}
    """
    drivers, paid = returns.drivers, list(returns.measure(ROI.key)["estimate"].dropna().index)
    lifts = list(lifts_of(others, drivers, by_count=counts_conversions(drivers.settings.target)))
    names = {name: (name, drivers.records.costs.money_column(name) or name) for name in paid}
    likely = {lift.name: likely_driver((lift.name, *lift.clues), names) for lift in lifts}
    likely |= {name: same[0] for name in likely if (same := matching(paid, name))}
    chosen = likely | _chosen_drivers(settings, paid)
    matched = [lift for lift in lifts if chosen[lift.name]]
    costed = [lift for lift in matched if not isnan(lift.spend)]
    worths = {lift.outcome: likely_worth(lift, returns) for lift in reversed(costed)}
    values = {name: settings.values.get(name) or worth.amount for name, worth in worths.items()}

    found: dict[str, list[tuple[Lift, float]]] = {name: [] for name in paid}
    for test in (test for test in lift_tests(drivers) if test.name in paid):
        found[test.name].append((test, returns.value or 1.0))
    for lift in costed:
        if value := values[lift.outcome]:
            found[str(chosen[lift.name])].append((lift, value))
    channels = [_evidence(returns, name, valued) for name, valued in found.items() if valued]
    channels.sort(key=lambda channel: not channel.conflicts)
    strays = [lift.name for lift in lifts if not isnan(lift.spend) and not likely[lift.name]]
    return TriangulationResult(
        table=tidy(row for channel in channels for row in _rows(channel)),
        checks=(
            *map(_agreement, channels),
            *_left_out(matched, values, [n for n in strays if settings.channels.get(n) is None]),
        ),
        summary=_summary(channels),
        claim=returns.claim,
        guesses=tuple(_guesses(costed, likely, worths, settings, returns)),
        returns=returns,
        channels=tuple(channels),
        likely_drivers={lift.name: likely[lift.name] for lift in lifts if not isnan(lift.spend)},
        likely_worths=worths,
    )


def _chosen_drivers(settings: TriangulationSettings, paid: Sequence[str]) -> dict[str, str | None]:
    chosen: dict[str, str | None] = {}
    for name, driver in settings.channels.items():
        if driver and not matching(paid, driver):
            raise InputError(
                f"“{name}” cannot be compared with “{driver}”, which has no ROI in the mix model. "
                f"Choose from {listing(paid, most=20)}.",
                setting="channels",
            )
        if driver is not None:
            chosen[name] = matching(paid, driver)[0] if driver else None
    return chosen


def _evidence(
    returns: ReturnsResult, driver: str, valued: Sequence[tuple[Lift, float]]
) -> ChannelEvidence:
    drivers = returns.drivers
    # Several channels of a log may make one driver. Each test stands alone.
    logged = [each for each in valued if each[0].design in ("journeys", "rule")]
    sets = [*([each] for each in valued if each not in logged), *([logged] if logged else [])]
    others, uses = [], Counter[str]()
    for roi in (_roi(each, returns.level) for each in sets):
        uses[roi.source] += 1
        others.append(
            roi._replace(source=roi.source + f" {uses[roi.source]}" * (uses[roi.source] > 1))
        )
    _, _, estimate, lower, upper = returns.row(driver, ROI.key)
    span = span_of(drivers.records) if drivers.records.calendar else "all records"
    covers = (drivers.window or span).removeprefix("from ")
    is_calibrated = any(roi.design == "calibration" for roi in others)
    mix = MeasuredRoi("Mix model", "mix", estimate, lower, upper, covers, is_calibrated)
    update = drivers.roi_updates.get(driver)
    marginal = returns.row(driver, MARGINAL_ROI.key)
    return ChannelEvidence(driver, mix, marginal, others, bool(update and update.hardly_moved))


def _roi(valued: Sequence[tuple[Lift, float]], level: float) -> MeasuredRoi:
    """Of these lifts together. Their errors are taken as independent, and as normal each way."""
    lifts, reach = [lift for lift, _ in valued], NormalDist().inv_cdf
    spend = sum(lift.spend for lift in lifts)
    parts = np.array([value * lift.amounts / spend for lift, value in valued])
    stretch = np.array([[reach((1 + level) / 2) / reach((1 + lift.level) / 2)] for lift in lifts])
    below, above = np.linalg.norm(stretch * (np.sort(parts[:, 1:]) - parts[:, :1]), axis=0)
    estimate, first = float(parts[:, 0].sum()), lifts[0]
    covers = first.covers + f" of {listing(lift.name for lift in lifts)}" * (len(lifts) > 1)
    is_calibrated = any(lift.is_calibrated for lift in lifts)
    ends = float(estimate - below), float(estimate + above)
    return MeasuredRoi(first.source, first.design, estimate, *ends, covers, is_calibrated)


def _rows(channel: ChannelEvidence) -> Iterator[Row]:
    best, _ = channel.choice()
    for roi in channel.rois:
        item = f"{channel.driver}: {roi.source}"
        yield ROI.row(item, roi.estimate, roi.lower, roi.upper)
        yield ACT_ON.row(item, float(roi is best))


def advice(channel: ChannelEvidence) -> str:
    best, reason = channel.choice()
    bounds = bracketed(best.lower, best.upper)
    roi = f"the ROI of {number(best.estimate)}{bounds}"
    return f"For {channel.driver}, act on {roi} from {best.in_a_sentence}: {reason}."


def _agreement(channel: ChannelEvidence) -> Check:
    name = f"ROIs of {channel.driver}"
    if not (conflicts := channel.conflicts):
        return Check(name, "pass", advice(channel))
    is_tested = any(roi.design != "journeys" for roi in conflicts)
    step = (
        "Add the experiment as a lift test. Until then, plans follow the mix model."
        if is_tested
        else "Run a geo test or a holdout test of this channel."
    )
    return Check(name, "review", advice(channel), step, "lift_tests" * is_tested)


def _left_out(
    matched: Sequence[Lift], values: Mapping[str, float | None], strays: Sequence[str]
) -> Iterator[Check]:
    if free := dict.fromkeys(lift.name for lift in matched if isnan(lift.spend)):
        seen = f"There is no ROI to compare for {quoted(free, 10)}, for want of a cost."
        yield Check(
            "No cost", "review", seen, "Give it in the analysis of the journeys or the test."
        )
    if unvalued := [name for name, value in values.items() if not value]:
        seen = f"Nothing says what one unit of {quoted(unvalued)} is worth, so it is not compared."
        yield Check("No value", "review", seen, "Give its value.")
    if strays:
        seen = f"Not compared, as no driver has a like name: {quoted(dict.fromkeys(strays), 10)}."
        yield Check("No match", "review", seen, "Choose its driver, or say that it has none.")


def _guesses(
    lifts: Sequence[Lift],
    likely: Mapping[str, str | None],
    worths: Mapping[str, Worth],
    settings: TriangulationSettings,
    returns: ReturnsResult,
) -> Iterator[Guess]:
    options = {name: name for name in returns.paid} | {"": NO_DRIVER}
    for name in dict.fromkeys(lift.name for lift in lifts):
        if settings.channels.get(name) is None and not matching(returns.paid, name):
            sentence = f"“{name}” is taken as the mix model's “{likely[name]}”."
            yield Guess(sentence, ("channels", name), likely[name], options)
    unit = "in money" if returns.value else f"in {returns.drivers.settings.target}"
    for name, (amount, is_guess) in worths.items():
        if amount and is_guess and not settings.values.get(name):
            sentence = f"One unit of “{name}” is taken as worth {in_full(amount)} {unit}."
            yield Guess(sentence, ("values", name), amount, {amount: in_full(amount)})


def _summary(channels: Sequence[ChannelEvidence]) -> str:
    if not channels:
        return "No other analysis gives an ROI for one of the mix model's channels yet."
    first, *rest = channels
    apart = [each for each in rest if each.choice()[0] is not each.mix]
    said = [advice(channel) for channel in (first, *apart)]
    if more := len(rest) - len(apart):
        said.append(f"For {count(more, 'more channel')}, act on the mix model.")
    return " ".join(said)
