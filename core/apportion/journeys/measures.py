"""The measures of a journey analysis."""

from collections.abc import Iterator

from apportion.results import Measure

METHOD_CREDIT = (
    Measure(
        "incremental",
        "Incremental",
        "count",
        "The conversions that would be lost if the channel's touches were deleted.",
    ),
    *(
        Measure(key, title, "count", f"Descriptive. {meaning}")
        for key, title, meaning in (
            ("first_touch", "First touch", "All credit goes to a journey's first touch."),
            ("last_touch", "Last touch", "All credit goes to a journey's last touch."),
            (
                "last_non_direct",
                "Last non-direct",
                "All credit goes to the last touch that is not a direct visit.",
            ),
            ("linear", "Linear", "Every touch of a journey gets the same."),
            ("u_shaped", "U-shaped", "The first and last touches get the most."),
            ("time_decay", "Time decay", "A touch's credit halves with each half-life of age."),
            (
                "markov",
                "Markov",
                "Shared by how many paths to conversion pass through the channel.",
            ),
            (
                "shapley",
                "Shapley",
                "What the channel adds, on average, to the rate of a set of channels.",
            ),
        )
    ),
)
METHOD_TITLES = {measure.key: measure.title for measure in METHOD_CREDIT}
REMOVAL_EFFECT = Measure(
    "removal_effect",
    "Removal effect",
    "share",
    "The fall in the Markov chain's chance of conversion if everyone who reached the channel left.",
)
HALF_LIFE = Measure(
    "effect_half_life",
    "Half-life, days",
    "number",
    "The days after a touch by which the rise in converting that it gives is half of its peak.",
)
AUC = Measure(
    "auc",
    "AUC",
    "number",
    "The chance that a converter is ranked above a non-converter. A coin's toss is 0.5.",
)
PR_AUC = Measure(
    "pr_auc",
    "PR AUC",
    "number",
    "The share of converters among those picked, averaged over every cut-off.",
)
AURE = Measure(
    "aure",
    "AURE",
    "number",
    "The mean fall in predicted conversions as channels are deleted in this method's order. "
    "It is highest for the ranking that finds the channels that matter.",
)
SCORES = (AUC, PR_AUC, AURE)
OVERLAP = Measure("overlap", "Overlap", "share", "Of those who met A, the share that also met B.")
OVERLAP_ANY = Measure("overlap_any", "Also met another", "share")
VISITORS = (
    Measure("visitors", "Visitors", "count"),
    Measure("visitor_rate", "Visitors who converted", "share"),
    Measure("non_visitor_rate", "Others who converted", "share"),
    OVERLAP_ANY,
)


def with_value_and_roi(credit: Measure) -> Iterator[Measure]:
    """A method's credit in conversions, in value, and for each unit of cost."""
    yield credit
    yield Measure(f"{credit.key}_value", f"{credit.title} value", "money")
    meaning = "The value credited for each 1 spent, or the conversions where there is no value."
    yield Measure(f"{credit.key}_roi", f"{credit.title} ROI", "ratio", meaning)


def base_of(key: str, title: str) -> Measure:
    return Measure(
        f"{key}_base", f"{title} base", "count", "The conversions expected with no touch."
    )


INCREMENTAL_BASE = base_of("incremental", METHOD_TITLES["incremental"])
