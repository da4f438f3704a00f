"""The choices of a journey analysis."""

from typing import Literal, Self, TypeAlias, get_args

from pydantic import Field, PositiveFloat, model_validator

from apportion.settings import Column, Options, Settings
from apportion.tables.screening import Robots

Method: TypeAlias = Literal[
    "incremental",
    "first_touch",
    "last_touch",
    "last_non_direct",
    "linear",
    "u_shaped",
    "time_decay",
    "markov",
    "shapley",
]
TimeUnit: TypeAlias = Literal["days", "hours", "minutes", "seconds"]
Repeats: TypeAlias = Literal["auto", "keep", "visits", "collapse"]
METHODS: tuple[Method, ...] = get_args(Method)
MOST_CHANNELS = 5000
"""More than this is nearly always a column of IDs, chosen by mistake."""
HIGHEST_ORDER = 12
VISIT_MINUTES = 30
"""A longer pause ends a visit, as in Google Analytics."""


class HoldoutTest(Options):
    """Against random users who were kept from a channel, the rest had `lift` more conversions.

    `touches` is how many of the channel's touches brought that lift. Left out, it is all of the
    channel's touches in the data.

    >>> HoldoutTest(channel="Retargeting", lift=40, lower=5, upper=75, touches=20_000).level
    0.95
    """

    channel: str
    lift: float
    lower: float
    upper: float
    touches: PositiveFloat | None = None
    level: float = Field(default=0.95, gt=0, lt=1)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.lower == self.upper or not self.lower <= self.lift <= self.upper:
            raise ValueError("A holdout test's interval must lie around its lift.")
        return self


class JourneySettings(Settings):
    """Name the columns of a touch log, or those of paths: `path`, or else `steps`.

    >>> JourneySettings(user="id", time="at", channel="source", converted="bought").is_log
    True
    """

    user: Column | None = None
    time: Column | None = None
    channel: Column | None = None
    converted: Column | None = None
    """Yes or no, an amount that is above zero on conversions, or the names of events."""
    conversion_events: tuple[str, ...] = ()
    """Where `converted` names events, those that count. By default, "purchase"."""
    conversion_row: Literal["auto", "touch", "own"] = "auto"
    """Whether a conversion's row is also a touch. Without a channel it never is."""
    traits: tuple[Column, ...] = ()
    time_unit: TimeUnit | None = None
    """Of times that are plain numbers. By default days, or seconds where days are too many."""

    path: Column | None = None
    steps: tuple[Column, ...] = ()
    separator: str = Field(default=">", min_length=1)
    conversions: Column | None = None
    non_conversions: Column | None = None

    value: Column | None = None
    robots: Robots = "set_aside"
    """Users, or paths, with far more touches than any other."""
    look_back_days: PositiveFloat | None = None
    repeats: Repeats = "auto"
    """A run of one channel is one touch, its last: never with "keep", within a visit with "visits",
    always with "collapse". "auto" is "visits" where their lengths give conversions away."""
    identical_rows: Literal["auto", "once", "keep"] = "auto"
    """Of one user, time and event. "auto" counts them once, unless times are only dates."""
    order_rows: Literal["auto", "items", "keep"] = "auto"
    """A user's conversions at one instant are one order, unless "keep". So is a repeat of one
    within minutes. With "items", even identical rows add to the order's value."""
    groups: dict[str, str] = {}
    """The group that each of these channels is merged into."""
    keep_case: bool = False
    """Whether names that differ only in letter case are different channels."""
    costs: dict[str, PositiveFloat] = {}

    methods: tuple[Method, ...] = METHODS
    model: Literal["auto", "hazard", "whole_journey"] = "auto"
    """Of Incremental and the networks. "auto" is the hazard where conversions end journeys."""
    holdouts: tuple[HoldoutTest, ...] = ()
    """Experiments that calibrate Incremental credit, and the networks' removal credit."""
    order: int | None = Field(default=None, ge=1, le=HIGHEST_ORDER)
    """Of the Markov chain. By default it is chosen on held-out journeys."""
    half_life: PositiveFloat = 7.0
    """Of time decay, in days, or in touches where there are no times."""
    middle_share: float = Field(default=0.0, ge=0, le=1)
    """What U-shaped gives to the touches between first and last: 0.2 for 40/20/40."""
    direct: tuple[str, ...] | None = None
    """The channels that last non-direct passes over. By default, those named like "Direct"."""
    sample_rows: int = Field(default=5_000_000, ge=1000)
    """In a longer log, models are fitted to a sample of users with about this many rows."""

    @property
    def is_log(self) -> bool:
        return self.path is None and not self.steps

    @property
    def merges_repeats(self) -> bool:
        return self.repeats in ("visits", "collapse")

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that is read."""
        log = (self.user, self.time, self.channel, self.converted, *self.traits)
        paths = (self.path, *self.steps, self.conversions, self.non_conversions)
        return tuple(name for name in (*(log if self.is_log else paths), self.value) if name)

    @property
    def text_columns(self) -> tuple[str, ...]:
        names = (self.user, self.channel) if self.is_log else (self.path, *self.steps)
        return tuple(name for name in names if name)

    @model_validator(mode="after")
    def _names_one_shape(self) -> Self:
        log = {role: getattr(self, role) for role in ("user", "time", "channel", "converted")}
        if self.is_log:
            if missing := [role for role, name in log.items() if name is None]:
                raise ValueError(f"Choose the {missing[0]} column of the log, or a path column.")
        elif any(log.values()) or self.traits or (self.path and self.steps):
            raise ValueError(
                "Choose one shape: a touch log (user, time, channel, converted and traits), "
                "a path column, or step columns."
            )
        elif self.conversions is None:
            raise ValueError("Choose the conversions column.")
        elif self.look_back_days:
            raise ValueError("A look-back window needs a touch log: paths have no times.")
        elif self.model == "hazard":
            raise ValueError("A hazard model needs a touch log: paths have no times.")
        elif self.repeats == "visits":
            raise ValueError("Visits need a touch log: paths have no times.")
        roles = self.columns[: -1 if self.value else None]
        if twice := [name for name in roles if roles.count(name) > 1]:
            raise ValueError(f"The column “{twice[0]}” is chosen for two roles.")
        return self
