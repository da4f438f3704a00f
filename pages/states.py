import streamlit as st

from apportion.charts.curves import histogram
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers import states as controls
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.errors import InputError
from apportion.projects.roles import role_of
from apportion.report.blocks import Chart
from apportion.report.driver_model import states_table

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
left, picture = st.columns([1, 2], gap="medium")

with left:
    neutral_place = st.container()
    if name in (numbers := controls.cut_into_states(table, drivers_first)):
        controls.state_controls(form, name, numbers)

with picture:
    try:
        records = drivers.records()
    except InputError as error:
        if form.values.get("neutral"):
            st.button("Use the default neutral levels", on_click=form.values["neutral"].clear)
        show.refusal(error, "pages/data.py")
    if name not in records.kinds:
        show.first_step(f"{name} is set aside: the Data page says why.", "pages/data.py")
    try:
        preview = controls.preview(records)
    except InputError as error:
        show.refusal(error, "pages/model.py")
    states = preview.network.states[name]
    if name in records.neutral:
        controls.contributions(preview, name)
    if name in (*records.settings.drivers, *records.settings.confounders):
        show.chart(preview.chart(name))
    controls.unused_cuts(records, name, states)
    caption = controls.what_is_cut(preview.network, name)
    show.chart(Chart("Its records", histogram(preview.records, name, states), caption))

with left:
    show.table(states_table(preview.records, name, states))
if name in records.neutral:
    with neutral_place:
        controls.neutral_controls(form, preview.network, name)
if (check := preview.check).verdict != "pass":
    st.warning(show.literal(f"{check.seen} {check.next_step}"))
show.table(preview.table())
