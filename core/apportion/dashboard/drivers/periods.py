"""The controls for totals by period, and for what a period is compared with."""

import datetime as dt

import streamlit as st

from apportion.analyses.change import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import setting_links
from apportion.dashboard.widgets.forms import Form
from apportion.drivers import DriverResult
from apportion.drivers.change import PeriodsResult, by_period
from apportion.drivers.change.by_period import grains_of
from apportion.drivers.change.spans import DatedRecords, chosen_period, usual_versus
from apportion.drivers.settings import Moment
from apportion.drivers.window import ends_of, stretches

_RELATIVE = {"year-earlier": "A year earlier", "period-before": "The period before"}
_OTHER = "Other dates"


def totals(result: DriverResult) -> PeriodsResult | None:
    """Offers the grains. Where there is none, it says so."""
    if not (grains := grains_of(result.records)):
        st.info("Totals by period need dates, and records in two months or more.")
        return None
    labels = {grain: grain.capitalize() for grain in grains}
    grain = Form("breakdown").pick("grain", "By", labels, row=True, label_visibility="collapsed")
    with st.spinner(f"Adding up each {grain}"):
        return workspace.remembered(
            "periods", (result, grain), lambda: by_period(result, grain), most=3
        )


def versus_control(result: DriverResult) -> None:
    form, settings = Form("versus"), workspace.choices(ANALYSIS.key)
    setting_links.in_plain_view(ANALYSIS.key, "versus_from", "versus_to")
    dated = DatedRecords.of(result.whole.records, result.asked.only)
    records, window = dated.records, (result.asked.window_from, result.asked.window_to)
    own, usual = chosen_period(dated, *window).ends, usual_versus(dated, *window)
    named = {label: ends_of(records.subset(at)) for label, at in stretches(records)}
    labels = {usual: _RELATIVE[usual]} | _RELATIVE
    labels |= {label: label for label, ends in named.items() if ends != own} | {_OTHER: _OTHER}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        chosen = form.pick("choice", "Compared with", labels, width=240)
        ends: tuple[Moment | None, Moment | None] = named.get(chosen, (None, None))
        if chosen == _OTHER:
            ends = form.span("dates", "From and to", *ends_of(records))
    settings["versus"] = chosen if chosen in _RELATIVE else None
    for field, end in zip(("versus_from", "versus_to"), ends, strict=True):
        settings[field] = end.isoformat() if isinstance(end, dt.date) else end
