"""A randomised experiment."""

from apportion.analyses import Analysis
from apportion.impact import ExperimentSettings, analyse_experiment
from apportion.report.experiment import section

ANALYSIS = Analysis(
    key="experiment",
    title="Experiment",
    start_page="pages/experiment.py",
    settings=ExperimentSettings,
    run=analyse_experiment,
    section=section,
)
