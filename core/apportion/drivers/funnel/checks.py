"""What the links did to the answers, and whether the data bear them out."""

from collections.abc import Iterator

from apportion.drivers.data.causal_graph import are_linked
from apportion.drivers.funnel.model import FunnelModel
from apportion.drivers.funnel.paths import EffectPaths, held_answer
from apportion.drivers.model import DriverModel, Estimates, interval_of
from apportion.drivers.records import Records
from apportion.results import Check
from apportion.wording import listing, outcome

ABOUT_LINKS = ("Proposed link", "Links", "Stands for demand", "Weak links", "Bad control?")
"""The names of these checks, which returns and plans repeat."""
_PROPOSED, _LINKS, _PROXY, _WEAK, _BAD = ABOUT_LINKS
_MOVES_WITH = 0.3  # A judgement: well above the correlation of two unrelated weekly series.


def funnel_checks(
    model: DriverModel, records: Records, paths: EffectPaths | None
) -> Iterator[Check]:
    if paths is None or not isinstance(model, FunnelModel):
        return
    settings, graph = records.settings, paths.graph
    if records.noticed:
        yield _proposal(model, records)
    cases = [
        f"{driver} moves {listing(followers)}, with {listing(graph.held_for(driver)) or 'nothing'}"
        " held."
        for driver in settings.drivers
        if (followers := graph.followers(driver))
    ]
    if cases:
        why = "To hold what a driver moves would be a bad control: it hides part of the effect."
        yield Check(_LINKS, "pass", f"{' '.join(cases)} {why} Contributions are total effects.")
    for name in (name for name in graph.fed if name in model.proxies):
        drivers = listing(driver for driver in settings.drivers if driver in graph.causes(name))
        seen = (
            f"With {name} held, {drivers} would seem to do harm. So {name} also stands for demand, "
            f"and its slope is not what it yields. Whatever it does yield is in the direct part of "
            f"{drivers}."
        )
        yield Check(_PROXY, "pass", seen)
    _, most_direct = Estimates(paths.direct).interval(0.95)
    for driver, most, indirect in zip(
        settings.drivers, most_direct, paths.indirect[0], strict=True
    ):
        fed = listing(name for name in graph.followers(driver) if name in settings.drivers)
        if fed and settings.kinds.get(driver) == "activity" and most < 0 < indirect:
            seen = (
                f"The direct part of {driver} is clearly negative. So {fed} may stand for demand "
                "too, and take its credit."
            )
            advice = "Make what is not your own doing a confounder, and keep the links."
            yield Check(_PROXY, "review", seen, advice, setting="confounders")
    weak = []
    for (driver, name), rows in paths.induced.items():
        lower, upper = interval_of(rows, settings.level)
        is_activity = settings.kinds.get(driver, "activity") == "activity"
        if is_activity and (driver, name) in settings.feeds and lower <= 0 <= upper:
            weak.append(f"{driver} moves {name}")
    if weak:
        seen = f"The data do not clearly show that {listing(weak)}."
        advice = "The intervals allow for that. Keep a link only if you know that it is there."
        yield Check(_WEAK, "review", seen, advice, setting="feeds")


def bad_control_checks(records: Records, type1: Estimates) -> Iterator[Check]:
    """For a link whose direction the data cannot show: spend seldom does harm."""
    settings = records.settings
    _, upper = type1.interval(0.95)
    harmful = (n for n, end in zip(settings.drivers, upper, strict=True) if end < 0)
    for driver in (name for name in harmful if name in records.unit_costs):
        held = [
            name
            for name in settings.confounders
            if records.kinds[name] == "numeric" and not settings.independent.get(name)
            if not are_linked(settings, driver, name)
        ]
        numbers = records.table[[driver, *held]]
        numbers = numbers - numbers.groupby(records.group_codes).transform("mean")
        if held and (likeness := numbers[held].corrwith(numbers[driver])).max() > _MOVES_WITH:
            name = likeness.idxmax()
            seen = (
                f"{driver} seems to lower {settings.target} while {name} is held, and {name} rises "
                f"with it. If {driver} moves {name}, that figure is not the worth of {driver}."
            )
            advice = f"Say that {driver} feeds {name}, or that {name} is independent of it."
            yield Check(_BAD, "fail", seen, advice, setting="feeds")


def _proposal(model: FunnelModel, records: Records) -> Check:
    links = listing(f"{feeder} feeds {fed}" for feeder, fed in records.noticed)
    held = listing(
        f"{outcome(held_answer(model, driver))} for {driver}"
        for driver in dict.fromkeys(feeder for feeder, _ in records.noticed)
    )
    followers = listing(dict.fromkeys(fed for _, fed in records.noticed))
    seen = (
        f"The data suggest that {links}, and the figures assume it. Holding {followers} fixed "
        f"would hide part of the effect, and give {held} {records.each}."
    )
    advice = f"If it is so, confirm that {links}, and add any spend that {followers} drives."
    return Check(_PROPOSED, "review", seen, advice, setting="feeds")
