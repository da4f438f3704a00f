import streamlit as st

from apportion.analyses.cohort import ANALYSIS
from apportion.dashboard.impact import choosing
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, truth
from apportion.impact.columns import labels
from apportion.report import cohort as blocks
from apportion.tables.kinds import impact_roles
from apportion.tables.kinds.treatments import holds_groups

WANTED = (
    "One row a unit and period, with the metric and the date on which the unit was treated. "
    "Or one row a period, with the metric and any control series."
)

show.heading("Cohort", "Did the treatment change the path that its units were already on?")
with choosing.panel(ANALYSIS, wanted=WANTED) as form:
    first, second, third, fourth = st.columns(4)
    with first:
        period = form.period()
    several = bool(period) and not form.table[period].is_unique
    with second:
        about = "Customers, stores or regions. Leave it empty for a single series."
        unit = form.column("unit", "Unit", impact_roles.units(form) if several else (), about)
    with third:
        about = (
            "Each unit's date, blank or 0 for the never treated. Or a yes or no on each row. "
            "Or one for each unit, together with one start for all."
        )
        guesses = (
            (impact_roles.starts(form, unit, period, may_end=True) or impact_roles.marks(form))
            if unit
            else []
        )
        treated_at = form.column("treated_at", "Treated at", guesses, about)
    with fourth:
        metric = form.metric()
    is_dated = bool(treated_at) and not holds_groups(form.table[treated_at])
    periods = [] if is_dated else form.periods(period)
    first, groups, second, third = st.columns(4, vertical_alignment="bottom")
    with first:
        start = form.select(
            "start",
            "One start for all",
            periods,
            disabled=is_dated,
            placeholder="Each unit has its own" if is_dated else None,
        )
    with groups:
        found = labels(form.table, treated_at).with_blanks().names if treated_at and start else []
        form.several(
            "treated_groups",
            "Treated groups",
            found,
            help="With one start for all: the labels of the units that were treated.",
            disabled=not found,
            placeholder="From their names",
        )
    with second:
        about = "For a single series: columns that move with it and were not treated."
        form.taken += form.several(
            "controls",
            "Control series",
            [] if unit else form.names,
            help=about,
            disabled=bool(unit),
            placeholder="Only for a single series" if unit else None,
        )
    with third:
        about = "Where all have one start, a column such as “Pilot” otherwise says which were."
        form.toggle("all_treated", "All units were treated", help=about, disabled=not unit)
    dates = form.names if treated_at and not start else periods
    timing, forecast, worth = st.tabs(["Dates", "Forecast", "Cost"])
    with timing:
        first, second, third, fourth = st.columns(4)
        with fourth:
            about = "The last treated period, where the treatment ended. Later ones are left out."
            form.select("end", "End", form.periods(period), help=about)
        with first:
            about = "Such as signing against first use. They are compared with the date above."
            form.taken += form.several("other_dates", "Other event dates", dates, help=about)
        with second:
            about = "Periods to leave out while the treatment takes hold."
            form.number("ramp_up", "Ramp-up", 0, min_value=0, help=about)
        with third:
            about = "A pretend date this many periods before the real one should show no impact."
            form.number("placebo", "Placebo lead", None, min_value=1, step=1, help=about)
    with forecast:
        form.forecasting()
    with worth:
        form.worth()
choosing.need(period=period, metric=metric, treatment_date=treated_at or start)

result = workspace.result(ANALYSIS)
show.answer(result)
show.blocks(*blocks.headline(result))
show.tabs(blocks.details(result))
show.blocks(*truth.beside(ANALYSIS, result, "metric", "treated_at", "start", "end", "ramp_up"))
