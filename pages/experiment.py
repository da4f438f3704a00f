import streamlit as st

from apportion.analyses.experiment import ANALYSIS
from apportion.dashboard.impact import experiment, experiment_planning
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, truth
from apportion.dashboard.widgets.forms import Form
from apportion.report import experiment as blocks

TASKS = {"read": "Read a test", "size": "Sample size", "assign": "Random assignment"}

show.heading("Experiment", "Units were split at random. Did any arm beat the control?")
page = Form("experiment_page")
task = page.pick("task", "Task", TASKS, row=True, label_visibility="collapsed")
if task == "size":
    experiment_planning.sample_size_calculator()
elif task == "assign":
    experiment_planning.assignment()
else:
    experiment.settings()
    result = workspace.result(ANALYSIS)
    show.answer(result)
    metric = result.settings.metrics[0]
    if len(result.settings.metrics) > 1:
        metric = page.pick(
            "metric",
            "Metric in the charts",
            {name: name for name in result.settings.metrics},
            width=320,
        )
    show.blocks(*blocks.pictures(result, metric), blocks.comparisons(result))
    chances, returns, arms, send = st.tabs(["Chances", "ROI", "Arms and balance", "Lift test"])
    with chances:
        show.table(blocks.chances(result))
    with returns:
        show.table(blocks.returns(result))
    with arms:
        show.blocks(blocks.arms(result), *blocks.balance(result))
    show.blocks(*truth.beside(ANALYSIS, result, "arm", "control", "start", "per"))
    with send:
        experiment.lift_test(result)
