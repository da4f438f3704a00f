import streamlit as st

from apportion.analyses import geo_design, geo_test
from apportion.dashboard.impact import choosing, geo, mix_model
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import guesses, show, truth
from apportion.report import geo_design as design_blocks
from apportion.report import geo_test as blocks

TASKS = {"geo_test": "Read a test", "geo_design": "Design a test"}

show.heading("Geo test", "Advertising changed in some regions, and not in others. What did it do?")
if choosing.task("geo_page", TASKS) == "geo_test":
    geo.readout_settings()
    result = workspace.result(geo_test.ANALYSIS)
    show.answer(result)
    show.blocks(*blocks.headline(result))
    mix_model.offer_geo_test(result)
    show.tabs(blocks.details(result))
    same = ("metric", "treated", "start", "end", "cooldown", "value")
    show.blocks(*truth.beside(geo_test.ANALYSIS, result, *same))
else:
    geo.design_settings()
    design = workspace.result(geo_design.ANALYSIS)
    guesses.draw(design.guesses)
    show.sentence(design.summary)
    show.checks(design.checks)
    show.blocks(*design_blocks.headline(design))
    show.tabs(design_blocks.details(design))
    st.page_link(
        "pages/calibration.py", label="Which channel should be tested?", icon=":material/help:"
    )
