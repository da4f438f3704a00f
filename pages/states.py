import pandas as pd
import streamlit as st

from apportion.charts.curves import histogram
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers.states import neutral_controls, state_controls
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.network.states import Intervals, states_of
from apportion.errors import InputError
from apportion.projects.roles import role_of
from apportion.report.blocks import Chart
from apportion.report.driver_model import neutral_table, states_table
from apportion.wording import in_full, listing

drivers.heading("States", "Choose what each driver is compared with, and how values become states.")
drivers.require_roles()
form, table = Form("drivers"), workspace.project().datasets["drivers"].table
roles = role_of(form.values)
names = {
    name: f"{name} ({role.lower()})"
    for name, role in roles.items()
    if role not in ("Date", "Group")
}
drivers_first = dict(sorted(names.items(), key=lambda item: roles[item[0]] != "Driver"))
name = Form("states").pick("variable", "Variable", drivers_first, width=560)
controls, picture = st.columns([1, 2], gap="medium")

with controls:
    neutral_place = st.container()
    if pd.api.types.is_numeric_dtype(table[name]) and not table[name].dropna().isin([0, 1]).all():
        st.markdown(
            "**States**", help="The network and the monitors use states. The smooth model does not."
        )
        state_controls(form, name)

with picture:
    try:
        records = drivers.records()
    except InputError as error:
        if form.values.get("neutral"):
            st.button("Use the default neutral levels", on_click=form.values["neutral"].clear)
        show.refusal(error, "pages/data.py")
    if name not in records.kinds:
        show.first_step(f"{name} is set aside: the Data page says why.", "pages/data.py")
    states = states_of(records, name)
    caption = "Dashed lines are cuts. A state with under 1% of the records joins a neighbour."
    is_numeric = records.kinds[name] == "numeric"
    show.chart(
        Chart("Its records", histogram(records, name, states), caption if is_numeric else "")
    )
    options = records.settings.states.get(name)
    typed = options.cuts if options and options.method == "manual" else ()
    made = states.cuts if isinstance(states, Intervals) else ()
    if idle := [in_full(cut) for cut in typed if cut not in made]:
        st.warning(f"Too few records lie beside these cuts to use them: {listing(idle)}.")
    show.table(states_table(records, name, states))

if name in records.neutral:
    with neutral_place:
        st.markdown("**Neutral**", help="What the driver would have been had nobody acted.")
        neutral_controls(form, records, name, states)
show.table(neutral_table(records))
