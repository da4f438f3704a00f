from dataclasses import replace

from apportion import Project
from apportion.analyses import budget, drivers, experiment
from apportion.dashboard.shell.visit import Visit


def test_data_of_no_analysis_neither_owns_a_setting_nor_takes_a_pages_choices():
    tested, users = experiment.ANALYSIS, replace(experiment.ANALYSIS, key="users")
    visit = Visit(Project(), {"experiment": tested, "users": users}, {"experiment", "view"})
    visit.tie_choices_to_data()
    assert visit.project.about == {"view": "experiment"}
    assert visit.owner_of("arm") is tested


def test_a_pages_choices_are_about_the_data_that_its_analyses_build_on():
    visit = Visit(Project(), {"drivers": drivers.ANALYSIS, "budget": budget.ANALYSIS}, {"view"})
    visit.tie_choices_to_data()
    assert visit.project.about == {"view": "drivers"}
