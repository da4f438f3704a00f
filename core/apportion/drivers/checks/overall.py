"""All of a fit's checks as one, for the results that build on it."""

from collections.abc import Sequence

from apportion.results import Check, worst_verdict
from apportion.wording import listing

THE_MODEL = "The model"


def model_check(checks: Sequence[Check]) -> Check:
    verdict = worst_verdict(checks)
    if verdict == "pass":
        return Check(THE_MODEL, verdict, "The model behind these figures passes its checks.")
    names = dict.fromkeys(check.name for check in checks if check.verdict == verdict)
    seen = f"The model behind these figures has checks to read: {listing(names)}."
    return Check(THE_MODEL, verdict, seen, "Read them before you move money.")
