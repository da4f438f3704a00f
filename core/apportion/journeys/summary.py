"""A journey analysis in words: its sentence, its checks, and where its methods disagree."""

import pandas as pd

from apportion.journeys.attribution.markov_order import OrderChoice
from apportion.journeys.data.names import direct_channels
from apportion.journeys.data.prepared import PreparedJourneys
from apportion.journeys.measures import METHOD_TITLES
from apportion.journeys.result import NO_TOUCH, JourneyResult
from apportion.journeys.settings import METHODS, JourneySettings
from apportion.results import Check, Guess
from apportion.wording import count, interval, listing, number, percent

_LONG_JOURNEY, _LARGE_SHARE = 100, 0.05
"""A journey of so many touches, and of this share of all, steers a Markov chain."""
_NO_DIRECT = "No channel counts as direct, so Last non-direct is the same as Last touch."
_MOST_OFFERED = 12
"""Direct visits are always among the busiest channels."""


def summary(result: JourneyResult) -> str:
    method, total = result.methods[0], result.prepared.conversions
    credit = result.measure(method).iloc[: len(result.journeys.channels)]
    best = str(credit["estimate"].idxmax())
    estimate, lower, upper = credit.loc[best].to_numpy(float)
    fit = result.incremental_fit
    if fit is None or not result.leads_with_incremental:
        who = "" if result.prepared.paths.nulls.any() else " The data hold converters only."
        who += " Incremental credit cannot be believed on these data." if fit else ""
        return (
            f"By {METHOD_TITLES[method]} credit, {best} gets the most: {number(estimate)} of "
            f"{_whole(total)} conversions.{who} This describes who was there, not what they caused."
        )
    if not has_clear_effect(result):
        return (
            "No channel clearly adds conversions: these data cannot show that deleting any one "
            f"channel's touches would lose some of the {_whole(total)}."
        )
    return (
        f"{best} adds the most: without its touches, {number(estimate)} of the {_whole(total)} "
        f"conversions would be lost ({result.settings.level:.0%} interval "
        f"{interval(lower, upper)}). About {percent(fit.base / total)} would have come with no "
        "touch at all."
    )


def has_clear_effect(result: JourneyResult) -> bool:
    return result.leads_with_incremental and bool(result.measure("incremental")["lower"].max() > 0)


def disagreement(result: JourneyResult, suffix: str = "") -> str:
    """The channel whose share differs most between any two methods."""
    if len(result.methods) < 2 or (result.incremental and not has_clear_effect(result)):
        return ""
    shares = result.shares(suffix)
    gaps = shares.max(axis=1) - shares.min(axis=1)
    if gaps.max() < 0.02:
        return "The methods agree: no channel's share differs by as much as two points."
    widest = str(gaps.idxmax())
    said = f"The methods disagree most on {_beside(shares, widest, str(shares.T[widest].idxmin()))}"
    if not result.incremental:
        return said
    # The gap that misleads a budget is where another method flatters a channel.
    flattered = str((shares.max(axis=1) - shares["incremental"]).idxmax())
    if flattered != widest:
        said += f" Against Incremental, the most flattered is {_beside(shares, flattered)}"
    elif shares.T[widest].idxmin() != "incremental":
        said += f" Incremental gives it {percent(shares['incremental'][widest])}."
    is_harmful = shares["incremental"][flattered] <= -0.02
    outcome = "may well gain conversions" if is_harmful else "would lose less than that"
    return f"{said} It is often present, but deleting its touches {outcome}."


def _beside(shares: pd.DataFrame, channel: str, method: str = "incremental") -> str:
    """A channel's largest share, and its share by this method."""
    share = shares.T[channel]
    return (
        f"{channel}: {METHOD_TITLES[str(share.idxmax())]} gives it {percent(max(share))} of the "
        f"credit, and {METHOD_TITLES[method]} {percent(share[method])}."
    )


def direct_guesses(prepared: PreparedJourneys, settings: JourneySettings) -> list[Guess]:
    """Where no name says direct, or a group is direct only because of what was merged into it."""
    channels = prepared.paths.channels
    direct = direct_channels(channels, settings)
    is_asked_for = "last_non_direct" in settings.methods and {*settings.methods} != {*METHODS}
    if is_asked_for and not direct and settings.direct is None:
        options = {(): "None is direct"} | {(name,): name for name in channels[:_MOST_OFFERED]}
        return [Guess(_NO_DIRECT, ("direct",), (), options)]
    by_name = direct_channels(channels, settings.model_copy(update={"groups": {}}))
    if direct == by_name or "last_non_direct" not in settings.methods:
        return []
    groups = listing(f"“{name}”" for name in direct if name not in by_name)
    sentence = f"Direct visits were merged into {groups}, so Last non-direct passes over all of it."
    return [Guess(sentence, ("direct",), direct, {direct: "Pass over it", by_name: "Credit it"})]


def data_checks(prepared: PreparedJourneys, settings: JourneySettings) -> list[Check]:
    checks = []
    if not prepared.paths.nulls.any():
        seen = "Every journey converted, so the credit describes converters and nobody else."
        checks.append(Check("Converters only", "review", seen, "Add those that did not convert."))
    if (untouched := prepared.conversions - prepared.converters.conversions.sum()) > 1e-6:
        where = " in the look-back window" if settings.look_back_days else ""
        seen = f"{_whole(untouched)} of the conversions had no touch before them{where}."
        checks.append(Check("No touch", "review", f"{seen} They are listed as {NO_TOUCH}."))
    if prepared.journeys.ages is None and {"time_decay", "incremental"} & set(settings.methods):
        seen = "Paths have no times, so a touch's age is the number of touches after it."
        checks.append(Check("Ages", "pass", seen))
    paths = prepared.paths
    if "last_non_direct" in settings.methods and not direct_channels(paths.channels, settings):
        checks.append(Check("Direct", "pass", _NO_DIRECT, "If one is direct, name it.", "direct"))
    longest = int(paths.lengths.max())
    share = longest / float(paths.weights @ paths.lengths)
    if "markov" in settings.methods and longest >= _LONG_JOURNEY and share > _LARGE_SHARE:
        seen = (
            f"One journey has {longest:,} touches, {percent(share)} of all. It counts in full, and "
            "draws Markov credit toward its own mix of channels."
        )
        checks.append(Check("Long journey", "review", seen, "Remove it if it is not a person's."))
    return checks


def order_check(choice: OrderChoice) -> Check:
    seen = f"The chain remembers the last {count(choice.order, 'touch', 'touches')}."
    if choice.highest_tried > choice.order:
        seen += f" Order {choice.highest_tried} predicted held-out journeys no better."
    else:
        seen += " No higher order was tried."
    return Check("Markov order", "pass", seen)


def _whole(amount: float) -> str:
    return f"{amount:,.0f}" if amount % 1 == 0 else number(amount)
