"""Pages, and the topics that group them on Home and in the navigation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    name: str
    """Of its script in pages/, and in its address."""
    title: str
    icon: str
    """The name of a Material symbol."""
    leads_to: str | None = "report"
    """The page that it offers once it has shown its result."""
    settings: tuple[str, ...] = ()
    """Those whose controls are here, and not on their analysis's start page."""

    @property
    def path(self) -> str:
        return f"pages/{self.name}.py"


@dataclass(frozen=True)
class Topic:
    """A user's question, which several analyses may answer."""

    title: str
    answer: str
    """What Home promises."""
    action: str
    """The label of Home's button, which opens the topic's first page."""
    guides: tuple[Page, ...] = ()
    """Pages that belong to no one analysis."""


WHAT_DROVE_IT = Topic(
    "What drove the result?",
    "From a table of sales and spend: one overview, each driver's contribution and response "
    "curve, and why the result changed on last year.",
    "Upload a table",
)
WHERE_TO_SPEND = Topic(
    "Where should the money go?",
    "From the same table: each channel's ROI, and a plan for the next month, quarter or year.",
    "See the returns",
)
WHICH_TOUCH = Topic(
    "Which touch earned the sale?",
    "From customer journeys: the conversions that each channel caused, "
    "beside the credit that the usual rules give it.",
    "Upload journeys",
)
DID_IT_WORK = Topic(
    "Did it work?",
    "From an experiment, a geo test, a rollout or a survey: the impact, its interval, "
    "and whether it is a cause or only a correlation.",
    "Find the right method",
    guides=(Page("impact_guide", "Which method?", "signpost", leads_to=None),),
)
