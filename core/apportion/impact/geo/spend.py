"""How far a test moved spend, and the incremental ROI that follows."""

from dataclasses import replace
from math import hypot

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.estimates import Estimate
from apportion.impact.geo.comparison import compare
from apportion.impact.geo.settings import GeoTestSettings
from apportion.impact.panel.data import LongTable, Panel
from apportion.results import Check, Guess
from apportion.tables.kinds.national import SCOPES, is_repeated, national_sentence

_CLEAR = 4.0
"""Standard errors. A ratio to a change that is less clear than this has no useful bounds."""


def measured_change(
    rows: LongTable, kept: Flags, panel: Panel, during: Flags, settings: GeoTestSettings
) -> tuple[Estimate, list[Guess]]:
    """From the column of spend. `kept` says which of the table's regions are the panel's."""
    name, guesses = str(settings.spend), []
    spend = rows.laid_out(columns.numbers(rows.table, name))
    past = np.arange(len(during)) < panel.start.min()
    is_national = settings.national_spend
    # A long test of a national channel can fill much of a table, so the history is asked too.
    if is_national is None and (is_national := _is_alike(spend) or _is_alike(spend[:, past])):
        sentence = national_sentence(name, settings.region)
        guesses.append(Guess(sentence, ("national_spend",), True, SCOPES))
    if is_national:
        if not (pd.DataFrame(spend[kept][:, during]).nunique() > 1).any():
            return Estimate(0.0, 0.0), guesses
        sizes = _means(np.abs(rows.values), past)
        spend *= sizes[:, None] / sizes.sum()
    spend = spend[kept]
    spend[np.isnan(spend) & (panel.values == 0)] = 0.0  # No row, which was read as nothing.
    return _change(panel, spend, past, during), guesses


def _is_alike(spend: Floats) -> bool:
    return is_repeated(spend.ravel(), np.indices(spend.shape)[1].ravel())


def _change(panel: Panel, spend: Floats, past: Flags, counted: Flags) -> Estimate:
    """The treated regions' spend in the `counted` periods, less what they would have spent."""
    treated, stop = panel.treated, int(np.flatnonzero(counted)[-1]) + 1
    if np.isnan(spend[treated][:, counted]).all(axis=1).any():
        raise InputError("A treated region's spend is blank throughout the test.", setting="spend")
    had_spent = np.asarray(np.nan_to_num(spend[:, past]).any(axis=1))
    if had_spent[treated].any() and had_spent[~treated].any():
        return compare(replace(panel, values=spend), stop).total(counted)
    during = _means(spend, counted)
    if had_spent[treated].any():  # Only they ever spent, so only their own history can tell.
        usual = _means(spend, past)[treated].sum()
    elif had_spent.any():
        usual = 0.0
    else:  # A new channel: they would have had as much of it as the controls, for their size.
        sizes = _means(np.abs(panel.values), past)
        usual = during[~treated].sum() * sizes[treated].sum() / sizes[~treated].sum()
    return Estimate(float((during[treated].sum() - usual) * counted.sum()), 0.0)


def incremental_roi(worth: Estimate, change: Estimate) -> tuple[Estimate | None, list[Check]]:
    """`worth` is the value of the lift."""
    moved = wording.money(change.value, signed=True)
    if abs(change.value) <= _CLEAR * change.error:
        seen = f"Spend in the treated regions did not clearly change ({moved}), so there is no ROI."
        advice = "Check the column and the dates, or give the change in spend as an amount."
        return None, [Check("Spend", "review", seen, advice, "spend")]
    ratio = worth.value / change.value
    error = hypot(worth.error, ratio * change.error) / abs(change.value)
    roi = Estimate(ratio, error, worth.degrees)
    if ratio < 0 and roi.p_value < 0.05:
        seen = f"Spend changed by {moved}, and the metric clearly moved the other way."
        advice = "If the test cut spend, the change is negative. Check the treated regions too."
        return roi, [Check("Spend", "review", seen, advice, "spend_change")]
    return roi, []


def _means(values: Floats, periods: Flags) -> Floats:
    return pd.DataFrame(values[:, periods]).mean(axis=1).fillna(0).to_numpy()
