import streamlit as st

from apportion.analyses import instrument, shocks
from apportion.dashboard.impact import choosing
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, truth
from apportion.impact.shocks.settings import SHORTEST_WINDOW
from apportion.report import instrument as blocks
from apportion.report import shocks as shock_blocks
from apportion.tables.kinds.impact_roles import named_like

MODES = {"instrument": "I have an instrument", "shocks": "Find shocks in a recommender's log"}
ERRORS = {"robust": "Robust", "classical": "Classical"}
LOG_COLUMNS = {
    "product": ("Product", ""),
    "recommended": ("Recommended product", ""),
    "direct": ("Direct visits", "To the recommended product, by any other way."),
    "referred": ("Referred visits", "To the recommended product, from it."),
    "visits": ("Visits to the product", ""),
}


def given_instrument() -> None:
    wanted = "One row a case, with the outcome, the treatment and what nudged it at random."
    with choosing.panel(instrument.ANALYSIS, wanted=wanted) as form:
        first, second, third = st.columns(3)
        with first:
            outcome = form.column("outcome", "Outcome", named_like(form, "outcome"))
            form.pick("errors", "Errors", ERRORS, help="Robust ones allow the noise to vary.")
        with second:
            treatment = form.column("treatment", "Treatment", named_like(form, "treatment"))
            form.column("cluster", "Clusters", help="Groups whose rows are not independent.")
        with third:
            about = "What moved the treatment, and reaches the outcome by no other path."
            instruments = form.columns(
                "instruments", "Instruments", named_like(form, "instruments"), about
            )
            form.level()
        form.columns("controls", "Controls", help="Known causes to hold fixed.")
    choosing.need(outcome=outcome, treatment=treatment, instruments=instruments)
    result = workspace.result(instrument.ANALYSIS)
    show.answer(result)
    show.blocks(blocks.effects(result), blocks.diagram(result))
    show.tabs(
        {
            "If the restriction fails": [blocks.leaks(result)],
            "The two slopes": [blocks.slopes(result)],
            "Figures": blocks.tables(result),
        }
    )
    show.blocks(*truth.beside(instrument.ANALYSIS, result, "outcome", "treatment"))


def recommender_log() -> None:
    wanted = (
        "One row a day, product and product that it recommends: visits to the first, and referred "
        "and direct visits to the second."
    )
    with choosing.panel(shocks.ANALYSIS, wanted=wanted) as form:
        places = st.columns(3)
        with places[0]:
            chosen = {"period": form.column("period", "Period", named_like(form, "period"))}
        for place, (field, (label, about)) in enumerate(LOG_COLUMNS.items(), 1):
            with places[place % 3]:
                chosen[field] = form.column(field, label, named_like(form, field), about)
        first, second, third, fourth = st.columns(4)
        with first:
            form.number("window", "Periods in a window", 15, min_value=SHORTEST_WINDOW)
        with second:
            form.number(
                "shock_size", "Size of a shock", 3.0, help="Times the window's median visits."
            )
        with third:
            about = "The p-value below which direct visits count as moved. Higher is stricter."
            form.number("screen", "Screen", 0.3, help=about)
        with fourth:
            form.level()
    choosing.need(**chosen)
    result = workspace.result(shocks.ANALYSIS)
    show.answer(result)
    show.chart(shock_blocks.rates(result))
    for side, example in zip(st.columns(2), shock_blocks.examples(result), strict=False):
        with side:
            show.chart(example)
    show.table(shock_blocks.found(result))
    show.blocks(*truth.beside(shocks.ANALYSIS, result, *LOG_COLUMNS))


show.heading("Instrument", "The treatment was not random, but something nudged it. What did it do?")
if choosing.task("instrument_page", MODES) == "instrument":
    given_instrument()
else:
    recommender_log()
