from contextlib import suppress

import streamlit as st

from apportion.dashboard.budget import costs, lift_tests
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers import window
from apportion.dashboard.widgets import guesses, show
from apportion.drivers.measures.catalogue import CONTRIBUTION
from apportion.errors import InputError
from apportion.report import calibration as blocks
from apportion.report.breakdown import USUAL

drivers.heading("Lift tests", "Did an experiment measure a driver? Let it correct the model.")
window.control()
answer = st.container()
lift_tests.listed()
records = drivers.records()
if records.calendar is None or records.numbering:
    show.first_step(
        "A lift test is placed by its dates. First choose a column of real dates.", "pages/data.py"
    )
with st.expander("Add a lift test", expanded=not lift_tests.stored(), icon=":material/add:"):
    lift_tests.adder(records, records.calendar)

if not blocks.tested(records):
    with answer:
        show.sentence(
            "There is no lift test yet. Records can credit a driver with demand that it merely "
            "follows; an experiment cannot be fooled that way."
        )
    lift_tests.what_to_test(budget.fitted())
    st.stop()

with answer:
    after = budget.fitted()
    if not after.model.takes_lift_tests:
        show.first_step(
            "Only the smooth model takes lift tests. Choose it first.", "pages/model.py"
        )
    before = lift_tests.without_tests()
    guesses.draw(after.guesses)
    show.sentence(after.about_window(blocks.calibration_sentence(before, after)))
    if checks := [check for check in after.checks if check.name.startswith("Lift test")]:
        show.checks(checks, expanded=True)

show.chart(blocks.contributions_compared(before, after))
if not costs.unconfirmed(after):
    with suppress(InputError):  # Without costs there are no returns, and the rest still holds.
        show.table(blocks.returns_compared(budget.returns_of(before), budget.returns_of(after)))
lift_tests.what_to_test(after)
truth = drivers.true_curves(after)
show.blocks(*(blocks.curve_compared(before, after, name, truth) for name in blocks.tested(records)))
show.blocks(*drivers.beside_truth(after, [CONTRIBUTION], shown=USUAL))
