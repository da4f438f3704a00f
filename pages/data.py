from contextlib import suppress
from typing import Any, get_args

import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.data import uploads
from apportion.dashboard.drivers import channel_groups, groups, links, roles
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.widgets import setting_links, show, words
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.checks.data import data_checks
from apportion.drivers.countries import countries
from apportion.drivers.settings import MOST_VARIABLES
from apportion.errors import InputError
from apportion.tables.kinds.period_names import Period
from apportion.wording import count, listing

show.heading("Data", "Bring a table, and say what part each column plays.")
wanted = "One row a day, week or customer, with the result to explain and whatever may drive it."
data = uploads.dataset(ANALYSIS, wanted=wanted, prepare=True)
table = data.table
roles.fit_to(data)

st.subheader("Roles", anchor=False)
st.caption(
    "The **target** is the result to explain. A **driver** gets credit for it. A **confounder**, "
    "such as a holiday, comes before the drivers: it is held fixed and stays in the base. "
    "A **non-confounder**, such as web visits, is caused by the drivers, so it is never held. "
    "A **date** brings carry-over and seasons, and a **group**, such as the region, makes a panel."
)
roles.changes(table)
kinds, is_numbered = {}, False
with suppress(InputError):  # The roles must show, for that is where most errors are mended.
    kinds, is_numbered = drivers.records().settings.kinds, bool(drivers.records().numbering)
roles.editor(table, kinds)
roles.bulk_editor(table)
roles.blank_controls(table)
links.editor()
with st.expander("Channel groups", setting_links.is_sought(), icon=":material/account_tree:"):
    channel_groups.editor()
form = Form(ANALYSIS.key)
date = form.values.get("date")
if date and (is_numbered or (not kinds and table[date].dtype.kind != "M")):
    lengths = {period: f"{period.title()}s" for period in get_args(Period)}
    more: dict[str, Any] = {"format_func": lengths.get, "placeholder": "As the table suggests"}
    form.select("period_length", "Numbered periods are", list(lengths), width=280, **more)
if date and not is_numbered:
    form.select(
        "country",
        "Holidays of",
        sorted(names := countries(), key=names.__getitem__),
        format_func=names.get,
        placeholder="No country",
        width=280,
        help="The smooth model then weighs that country's public holidays and shopping days. "
        "Without one, it still learns peaks that come back every year.",
    )
else:
    form.set_aside("country")
groups.size_control(table)

records = drivers.records()
with st.expander("Currency, units and names", icon=":material/label:"):
    words.editor(ANALYSIS.key)
settings = records.settings
named = listing(settings.drivers)
held = f", holding {count(len(settings.confounders), 'confounder')}" * bool(settings.confounders)
show.sentence(
    f"Explain {settings.target} by "
    f"{named if len(named) < 150 else count(len(settings.drivers), 'driver')}, "
    f"over {count(len(records), 'record')}{held}."
)
if records.unused:
    st.caption(show.literal(f"Not used: {listing(records.unused, most=MOST_VARIABLES)}."))
show.checks(data_checks(records))
confirmed = roles.are_confirmed(table)
if not confirmed:
    st.caption("These roles are first guesses. The data cannot settle them, so please check each.")
label = "See the overview" if confirmed else "Confirm roles and see the overview"
if st.button(label, type="primary"):
    roles.current().confirm(list(table.columns))
    st.switch_page("pages/overview.py")
