"""Control series that have blanks."""

from dataclasses import replace

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats
from apportion.impact.panel.data import Panel
from apportion.results import Check
from apportion.tables.columns import quoted

_CHECK = "Control series"


def with_controls(panel: Panel, controls: pd.DataFrame) -> tuple[Panel, Floats, list[Check]]:
    """The treated, the controls (series × periods) without blanks, and word of what that took.

    A period that no control saw is left out, as a line drawn across it would miss a peak.
    """
    series, checks = controls.to_numpy(float), []
    usable = mostly_known(series, panel)
    if not usable.all():
        seen = (
            f"Left out {quoted(controls.index[~usable])}: blank for most of the time before "
            "treatment, or after it."
        )
        checks.append(Check(_CHECK, "review", seen, "Fill in the blanks to use them."))
    series, names = series[usable], controls.index[usable]
    blank = np.isnan(series) & panel.seen.any(axis=0)
    if blank.any():
        unseen = blank.all(axis=0)
        first, unit = panel.timeline.name(int(unseen.argmax())), panel.timeline.unit
        guessed = int(blank[:, ~unseen].sum())
        seen = f"There are blanks in {quoted(names[blank.any(axis=1)])}."
        if unseen.any():
            seen += (
                f" Left out {wording.count(int(unseen.sum()), unit)} without any control, "
                f"the first being {first}."
            )
        if guessed:
            seen += f" Estimated {wording.count(guessed, 'blank')} from the other controls."
        checks.append(Check(_CHECK, "review", seen, "Fill them in if you can."))
        panel = replace(panel, values=np.where(unseen, np.nan, panel.values))
    return panel, _filled(series), checks


def mostly_known(series: Floats, panel: Panel) -> Flags:
    known = ~np.isnan(series)
    before, after = (known[:, c.any(axis=0)].mean(axis=1) for c in (panel.before, panel.after))
    return np.asarray(np.minimum(before, after) >= 0.5)


def _filled(series: Floats) -> Floats:
    """Each blank as the other series predict it, plus its neighbours' departure from that."""
    known = ~np.isnan(series)
    if known.all():
        return series
    mean = np.nanmean(series, axis=1, keepdims=True)
    spread = np.nanstd(series, axis=1, keepdims=True)
    own = np.nan_to_num(series - mean) / np.where(spread > 0, spread, 1)
    others = (own.sum(axis=0) - own) / (known.sum(axis=0) - known).clip(1)
    squares = (others**2 * known).sum(axis=1, keepdims=True)
    slope = (own * others).sum(axis=1, keepdims=True) / np.where(squares > 0, squares, 1)
    predicted = slope * others * spread
    rest = pd.DataFrame((series - predicted).T).interpolate(limit_direction="both").to_numpy().T
    # Within the series' own range, so that a positive one keeps its logarithm.
    low, high = (end(series, axis=1)[:, None] for end in (np.nanmin, np.nanmax))
    return np.asarray(np.where(known, series, (predicted + rest).clip(low, high)))
