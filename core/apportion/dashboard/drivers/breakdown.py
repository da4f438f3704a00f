"""The controls for totals, channel groups and the base, which several pages share."""

from functools import partial

import streamlit as st

from apportion.dashboard.drivers import channel_groups
from apportion.dashboard.widgets.forms import Form
from apportion.drivers import DriverResult
from apportion.report.breakdown import MOST_DRAWN, USUAL, Breakdown

_EVERY_DRIVER = "\n"  # No group can have this name, nor an empty one.


def controls(result: DriverResult, *, amounts: bool = True, base: bool = False) -> Breakdown:
    """One choice holds on every page."""
    form, records = Form("breakdown"), result.records
    subtotals, many = result.channel_groups.subtotals, len(result.settings.drivers) > MOST_DRAWN
    per_record, opened, base_opened = None, "", False
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if amounts:
            labels = {"totals": "Totals", "means": records.each.capitalize()}
            usual = "totals" if USUAL.in_totals(result) else "means"
            pick = partial(form.pick, "amounts", "Amounts", label_visibility="collapsed")
            per_record = pick({usual: labels[usual]} | labels, row=True) == "means"
        if subtotals or many:
            views = {"": "Channel groups" if subtotals else "The largest drivers"}
            views |= {row.name: f"Inside {row.name}" for row in subtotals}
            views[_EVERY_DRIVER] = "Every driver"
            opened = form.pick("opened", "Charts show", views, width=240)
        if base and (records.calendar or result.settings.confounders):
            meaning = "Show what trend, season, holidays and each confounder add to its level."
            base_opened = form.toggle("base_opened", "Open the base", help=meaning)
        if result.settings.drivers[1:]:
            with st.popover("Group the channels", icon=":material/account_tree:", type="tertiary"):
                channel_groups.editor()
    return Breakdown(opened, opened == _EVERY_DRIVER, per_record, base_opened)


def usual() -> Breakdown:
    """For a page without these controls: the outermost groups, in the amounts that were chosen."""
    amounts = Form("breakdown").values.get("amounts")
    return Breakdown(per_record=amounts == "means" if amounts else None)
