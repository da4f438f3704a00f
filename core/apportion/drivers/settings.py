"""Everything that a user can choose about a driver analysis."""

import datetime as dt
from collections import Counter
from collections.abc import Collection
from typing import Literal, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from apportion.drivers.channel_groups import check_nesting
from apportion.drivers.countries import country_code
from apportion.drivers.lift_tests import GroupName, LiftTest
from apportion.errors import InputError
from apportion.settings import Column, Options, Settings
from apportion.tables.kinds.period_names import Period
from apportion.wording import listing

Level: TypeAlias = float | str
"""A value of a variable: a number, or the name of a category. No is 0 and yes is 1."""
Cost: TypeAlias = float | Column
"""The column that holds a driver's spend, which may be its own, or the price of one unit."""
Moment: TypeAlias = int | dt.date
"""A date, or a period's number where the periods are numbered."""
DriverKind: TypeAlias = Literal["activity", "condition"]
Blanks: TypeAlias = Literal["unknown", "zero-before-start", "zero"]
Discretizer: TypeAlias = Literal["optimal", "equal_frequency", "equal_width", "tree", "manual"]
Learner: TypeAlias = Literal[
    "structured",
    "naive",
    "tree_augmented",
    "augmented_naive",
    "markov_blanket",
    "augmented_markov_blanket",
    "given",
]

# Chosen limits: pairs of drivers, and the network's tables, grow with the square of these.
MOST_DRIVERS = 100
MOST_VARIABLES = 300
MOST_STATES = 100
MOST_CHOSEN_STATES = 10  # As many as a monitor shows at a glance.

VARIABLE_ROLES = ("drivers", "confounders", "non_confounders")
FOR_DRIVERS_ONLY = ("kinds", "neutral", "signs", "no_carry_over", "lift_tests", "roi_priors")
"""The settings that say nothing of a column that is no driver."""
SELECTION = {"window_from": None, "window_to": None, "only": (), "by_group": False}
"""The settings that choose among one fit's answers, with their defaults."""


def checked_costs(costs: dict[str, Cost]) -> dict[str, Cost]:
    for name, cost in costs.items():
        if not isinstance(cost, str) and cost < 0:
            raise ValueError(f"The price of “{name}” cannot be negative.")
    return costs


class StateOptions(Options):
    """How a numeric variable is cut into states.

    >>> StateOptions(method="manual", cuts=[100, 250]).cuts
    (100.0, 250.0)
    """

    method: Discretizer = "optimal"
    count: int | None = Field(default=None, ge=2, le=MOST_STATES)
    """By default 10, or for a published learner as many as a description length favours."""
    isolate_zeros: bool = True
    cuts: tuple[float, ...] = Field(default=(), max_length=MOST_STATES - 1)


class NetworkOptions(Options):
    """How the Bayesian network's arcs are learned.

    >>> NetworkOptions(forbidden_arcs=[("Sales", "TV")]).learner
    'structured'
    """

    learner: Learner = "structured"
    """With "given", the arcs are the required ones and no others."""
    structural_coefficient: float = Field(default=1.0, gt=0)
    """The price of complexity: lower it for more arcs."""
    required_arcs: tuple[tuple[Column, Column], ...] = ()
    forbidden_arcs: tuple[tuple[Column, Column], ...] = ()


class EarlierFit(Options):
    """The analysis that ranges for ROI were taken from."""

    name: str
    records: int
    shared: int
    """How many of its records are in this table too."""


class DriverSettings(Settings):
    """The role of each column, and what is known about the drivers.

    >>> settings = DriverSettings(
    ...     target="Sales", drivers=["TV", "Price"], date="Week", kinds={"Price": "condition"}
    ... )
    >>> settings.columns
    ('Sales', 'TV', 'Price', 'Week')
    """

    target: Column
    drivers: tuple[Column, ...]
    confounders: tuple[Column, ...] = ()
    non_confounders: tuple[Column, ...] = ()
    date: Column | None = None
    group: Column | None = None
    size: Column | None = None
    """Each group's size, such as its population. By default, its mean of the target."""
    period_length: Period | None = None
    """How long a numbered period is. By default its label or heading says, or it is guessed."""
    blanks: dict[Column, Blanks] = {}
    """What a blank means in a column of numbers. Unknown if not given."""

    feeds: tuple[tuple[Column, Column], ...] = ()
    """Pairs in which the first moves the second. Contributions are then total effects."""
    independent: dict[Column, bool] = {}
    """True for a variable that follows no driver, however much it seems to."""

    kinds: dict[Column, DriverKind] = {}
    """An activity is compared with its lowest level (zero if it is paid), a condition with its
    median. Guessed if not given."""
    neutral: dict[Column, Level] = {}

    model: Literal["auto", "smooth", "network"] = "auto"
    signs: dict[Column, Literal["positive", "negative"]] = {}
    no_carry_over: tuple[Column, ...] = ()
    """Drivers without adstock: they act only in their own period."""
    lift_tests: tuple[LiftTest, ...] = ()

    costs: dict[Column, Cost] = {}
    """By driver: the column that holds its spend, or the price of one unit (0 if it is free).

    By default a driver is paid where its name, or a column of spend beside it, clearly says so.
    """
    national: dict[Column, bool] = {}
    """Whether a column repeats a national amount in every group's row, so that its money counts
    once. By default it does if all groups have the same value in each period."""
    plain_names_are_money: bool = False
    """Whether an amount under a name such as TV is own spend too. Asking for ROI sets this."""
    roi_priors: dict[Column, tuple[float, float]] = {}
    """A 90% range for a paid driver's ROI, in the target's unit for each 1 spent."""
    started_from: EarlierFit | None = None
    """Set by `start_from`."""
    country: str | None = None
    """Whose public holidays and shopping days move the target, such as US or DE."""

    window_from: Moment | None = None
    window_to: Moment | None = None
    """The answers are about the records between these two. The fit uses every record."""
    only: tuple[GroupName, ...] = ()
    """The groups that the answers are about; by default all."""
    by_group: bool = False
    """Adds the items "X @ GROUP" to a result's table, and lets a plan move money between groups."""

    channel_groups: dict[str, tuple[str, ...]] = {}
    """A name, and the drivers or groups in it. Each gets subtotals; the fit is the same."""

    states: dict[Column, StateOptions] = {}
    network: NetworkOptions = NetworkOptions()

    @property
    def explanatory(self) -> tuple[str, ...]:
        return (*self.drivers, *self.confounders, *self.non_confounders)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that has a role."""
        index = (name for name in (self.date, self.group) if name is not None)
        return (self.target, *self.explanatory, *index)

    def without_variables(self, names: Collection[str]) -> Self:
        """Less these variables, and less what is said of anything that is no driver."""
        fewer = self.without_columns(names, only=(*VARIABLE_ROLES, "feeds"))
        others = set(fewer.named_columns) - set(fewer.drivers)
        return fewer.without_columns(others, only=FOR_DRIVERS_ONLY)

    # Choices that say nothing are dropped, so that looking at a variable never causes a refit.
    @field_validator("neutral", "blanks", "national", mode="before")
    @classmethod
    def _only_given(cls, choices: dict[str, Level | None]) -> dict[str, Level]:
        return {name: choice for name, choice in choices.items() if choice is not None}

    @field_validator("states")
    @classmethod
    def _only_changed_states(cls, states: dict[str, StateOptions]) -> dict[str, StateOptions]:
        return {name: options for name, options in states.items() if options != StateOptions()}

    @field_validator("costs")
    @classmethod
    def _checked_costs(cls, costs: dict[str, Cost]) -> dict[str, Cost]:
        return checked_costs(costs)

    @field_validator("roi_priors")
    @classmethod
    def _ranges_rise(cls, ranges: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for name, (low, high) in ranges.items():
            if not 0 <= low < high:
                raise ValueError(
                    f"The range for the ROI of “{name}” must run from 0 or more to a higher number."
                )
        return ranges

    @field_validator("country")
    @classmethod
    def _known_country(cls, country: str | None) -> str | None:
        return country_code(country) if country else None

    @model_validator(mode="after")
    def _window_runs_forwards(self) -> Self:
        start, end = self.window_from, self.window_to
        if start is not None and type(start) is type(end) and start > end:  # type: ignore[operator]
            raise InputError("The window cannot end before it starts.", setting="window_to")
        return self

    @model_validator(mode="after")
    def _channel_groups_nest(self) -> Self:
        check_nesting(self.channel_groups, self.columns)
        return self

    @model_validator(mode="after")
    def _roles_make_sense(self) -> Self:
        if not self.drivers:
            raise ValueError("Choose at least one driver.")
        if len(self.drivers) > MOST_DRIVERS:
            raise ValueError(f"{len(self.drivers)} drivers are past the limit of {MOST_DRIVERS}.")
        if len(self.columns) > MOST_VARIABLES:
            raise ValueError(f"At most {MOST_VARIABLES} columns can have a role.")
        if repeated := [name for name, uses in Counter(self.columns).items() if uses > 1]:
            raise ValueError(f"A column can have one role, but {listing(repeated)} has more.")
        return self
