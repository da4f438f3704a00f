import streamlit as st

from apportion.charts import curves, style
from apportion.charts.contributions import driver_colours
from apportion.dashboard import drivers, show, workspace
from apportion.dashboard.forms import Form
from apportion.dashboard.network import monitor
from apportion.drivers import DriverResult
from apportion.report import drivers as blocks
from apportion.report.blocks import Chart

FREE, FIXED = "Free to respond", "Fixed as it is"


def curves_tab(result: DriverResult) -> None:
    form, offered = Form("curves"), blocks.with_curves(result)
    show.sentence(blocks.effects_sentence(result))
    which, scale, height = st.columns([3, 2, 2])
    with which:
        names = form.several("names", "Variables", offered, placeholder="All drivers")
        names = names or [name for name in offered if name in result.settings.drivers]
    with scale:
        common = form.pick("scale", "Scale", {"own": "Original", "common": "0 to 100"}, row=True)
    with height:
        change = form.pick("height", "Show", {"change": "Change", "mean": "Expected"}, row=True)
    if common == "common":
        ranged = [name for name in names if result.records.kinds[name] != "category"]
        caption = "Dotted where few records lie. Categories have no place on this scale."
        figure = curves.overlaid(result, ranged, change=change == "change")
        show.chart(Chart("Response curves", figure, caption))
    elif names:
        show.chart(blocks.curve_panels(result, names, change=change == "change"))
    show.table(blocks.effects_table(result))
    show.blocks(
        *drivers.beside_truth(
            result, {"direct_effect": "Direct effect", "total_effect": "Total effect"}
        )
    )


def monitors_tab(result: DriverResult) -> None:
    network, settings, form = result.network, result.settings, Form("monitors")
    names = [name for name in settings.columns if name in network.kept]
    st.caption(
        "Set a state and watch the network respond. Fix the other drivers and the confounders to "
        "see the direct effect. A tick marks where a bar stood before."
    )
    held = [name for name in names if name not in (settings.target, *settings.non_confounders)]
    set_to = form.values.setdefault("set", {})
    with st.container(horizontal=True):
        if st.button("Fix the other drivers and confounders"):
            set_to |= {name: FIXED for name in held if set_to.get(name, FREE) == FREE}
        if st.button("Free everything"):
            set_to.clear()
    options = {name: [f"= {label}" for label in network.states[name].labels] for name in names}
    evidence = {n: options[n].index(set_to[n]) for n in names if set_to.get(n) in options[n]}
    after, converged = network.monitor(evidence, [n for n in names if set_to.get(n) == FIXED])
    before, _ = network.monitor({})
    if not converged:
        st.error("These distributions cannot all be held at once. Free some of them.")
    for first in range(0, len(names), 3):
        for name, column in zip(names[first : first + 3], st.columns(3), strict=False):
            with column.container(border=True, height="stretch"):
                choices = {option: option for option in (FREE, FIXED, *options[name])}
                form.pick(("set", name), show.literal(name), choices)
                colour = driver_colours(result).get(name, style.MUTED)
                monitor(network.states[name], after[name], before[name], colour)


show.heading(
    "Response curves",
    "What happens to the result as one driver rises?",
    workspace.source("drivers"),
)
found = drivers.result()
first_tab, second_tab = st.tabs(["Curves", "Monitors"], key="curves tab", on_change="rerun")
with first_tab if first_tab.open else second_tab:
    (curves_tab if first_tab.open else monitors_tab)(found)
