"""An experiment in a sentence or two."""

import numpy as np

from apportion import wording
from apportion.impact.estimates import bounds_text, p_text
from apportion.impact.experiment.comparisons import Compared
from apportion.impact.experiment.design import Design
from apportion.impact.experiment.settings import ExperimentSettings
from apportion.results import Row


def headline(
    metric: str,
    found: Compared,
    p_values: dict[int, float],
    design: Design,
    settings: ExperimentSettings,
) -> str:
    """The best arm on one metric, and every other arm that clearly did worse than the control."""
    if not found.lifts:
        return "Too little data: a comparison needs at least two units in each arm."
    sign = -1 if settings.lower_is_better else 1
    gains = {arm: sign * each.lift.value for arm, each in found.lifts.items()}
    clear = [arm for arm in gains if p_values[arm] < 1 - settings.level]
    best = max(clear or gains, key=gains.__getitem__)

    def amount(arm: int) -> str:
        row = Row("", "", *np.multiply(found.lifts[arm].figures, 100 if found.is_rate else 1))
        unit = " percentage points" if found.is_rate else ""
        write = wording.number if found.is_rate else wording.outcome
        return f"{write(row.estimate, signed=True)}{unit}{bounds_text(row, settings.level, write)}"

    name, control, p_value = design.arms[best], design.arms[design.control], p_text(p_values[best])
    if not clear:
        return (
            f"No arm clearly changed {metric} against {control}: {name} differs by {amount(best)}, "
            f"with {p_value}."
        )
    sentences = [f"Against {control}, {name} changed {metric} by {amount(best)}, with {p_value}."]
    if design.holds_totals and found.is_rate and not found.within_periods:
        rate, usual = (wording.percent(found.groups[a].mean.value) for a in (best, design.control))
        sentences.append(f"That is {rate} against {usual}.")
    harmful = sorted(
        (arm for arm in clear if gains[arm] < 0 and arm != best), key=gains.__getitem__
    )
    if harmful:
        moved = "raised" if settings.lower_is_better else "lowered"
        amounts = (f"{design.arms[arm]} {moved} it: {amount(arm)}" for arm in harmful)
        sentences.append(f"{wording.listing(amounts)}.")
    return " ".join(sentences)
