"""The network's monitors: set a state, and watch the other variables respond."""

import html

import numpy as np
import pandas as pd
import streamlit as st

from apportion.arrays import Floats
from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers import DriverResult
from apportion.drivers.network.states import Intervals, States
from apportion.wording import number, percent

_FREE, _FIXED = "Free to respond", "Fixed as it is"


def monitors(result: DriverResult) -> None:
    network, settings, form = result.network, result.settings, Form("monitors")
    names = [name for name in (*settings.columns, network.time) if name and name in network.kept]
    st.caption(
        "Set a state and watch the network respond. Fix the other drivers and the confounders to "
        "see the direct effect. A tick marks where a bar stood before."
    )
    held = [name for name in names if name not in (settings.target, *settings.non_confounders)]
    set_to = form.values.setdefault("set", {})
    with st.container(horizontal=True):
        if st.button("Fix the other drivers and confounders"):
            set_to |= {name: _FIXED for name in held if set_to.get(name, _FREE) == _FREE}
        if st.button("Free everything"):
            set_to.clear()
    options = {name: [f"= {label}" for label in network.states[name].labels] for name in names}
    evidence = {n: options[n].index(set_to[n]) for n in names if set_to.get(n) in options[n]}
    after, converged = network.monitor(evidence, [n for n in names if set_to.get(n) == _FIXED])
    before, _ = network.monitor({})
    if not converged:
        st.error("These distributions cannot all be held at once. Free some of them.")
    colours = driver_colours(result)
    with st.container(horizontal=True):
        for name in names:
            with st.container(border=True, width=320, height="stretch", gap="xsmall"):
                choices = {option: option for option in (_FREE, _FIXED, *options[name])}
                form.pick(("set", name), show.literal(name), choices)
                _bars(network.states[name], after[name], before[name], colours.get(name))
    rows = [
        (name, *row)
        for name in names
        for row in zip(network.states[name].labels, before[name], after[name], strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["Variable", "State", "Before", "Now"])
    show.download_table("Download CSV", lambda: frame, "monitors.csv", type="tertiary")


def _bars(states: States, chances: Floats, before: Floats, colour: str | None) -> None:
    """A variable's distribution as bars, with a tick where each stood before any evidence."""
    rows = "".join(
        f'<div style="overflow:hidden;text-overflow:ellipsis;white-space:nowrap">'
        f"{html.escape(label)}</div>"
        '<div style="position:relative;height:.8rem;background:rgba(128,128,128,.13)">'
        f'<div style="height:100%;width:{chance:.1%};background:{colour or style.MUTED}"></div>'
        f'<div style="position:absolute;inset:0 auto 0 {was:.1%};border-left:2px solid"></div>'
        f'</div><div style="text-align:right">{percent(chance)}</div>'
        for label, chance, was in zip(states.labels, chances, before, strict=True)
    )
    grid = "display:grid;grid-template-columns:minmax(0,1fr) 6rem 3.2rem;gap:.15rem .5rem"
    st.html(f'<div style="{grid};align-items:center;font-size:.8rem">{rows}</div>')
    if isinstance(states, Intervals):
        mean, was = float(chances @ states.values), float(before @ states.values)
        moved = not np.allclose(chances, before, atol=1e-5)
        st.caption(
            f"Mean {number(mean)}" + (f" ({number(mean - was, signed=True)})" if moved else "")
        )
