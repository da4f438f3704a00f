"""What an instrumental-variable analysis reports: the title and unit of each measure."""

from apportion.results import Measure

EFFECT = Measure("effect", "Instrumented effect", "outcome", "Of one more unit of the treatment.")
NAIVE_EFFECT = Measure(
    "naive_effect", "Plain slope", "outcome", "With the same controls, and no instrument."
)
EFFECT_WEAK_SAFE = Measure(
    "effect_weak_safe", "Effect, with an interval that holds for a weak instrument", "outcome"
)
EFFECTS_RULED_OUT = Measure(
    "effects_ruled_out", "Effects that a weak instrument still rules out", "outcome"
)
STANDARD_ERROR = Measure("standard_error", "Standard error of the effect", "outcome")
FIRST_STAGE_F = Measure("first_stage_f", "First-stage F: the instruments' strength")
ROBUST_F = Measure("robust_f", "First-stage F under the chosen errors")
SARGAN_P = Measure("sargan_p", "Sargan's p: small where the instruments disagree", "probability")
HANSEN_P = Measure("hansen_p", "Hansen's p: Sargan's under the chosen errors", "probability")
TOLERABLE_LEAK = Measure(
    "tolerable_leak",
    "Tolerable leak",
    "share",
    "How much of the instruments' link with the outcome may take another path.",
)

MEASURES = (
    EFFECT,
    NAIVE_EFFECT,
    EFFECT_WEAK_SAFE,
    EFFECTS_RULED_OUT,
    STANDARD_ERROR,
    FIRST_STAGE_F,
    ROBUST_F,
    SARGAN_P,
    HANSEN_P,
    TOLERABLE_LEAK,
)
