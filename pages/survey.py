from apportion.analyses.survey import ANALYSIS
from apportion.dashboard.impact import survey
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, truth
from apportion.report import survey as blocks

show.heading("Survey", "Which kinds of engagement go with a high score?")
survey.settings()
result = workspace.result(ANALYSIS)
show.answer(result)
show.blocks(blocks.shares(result), blocks.scorers(result), blocks.priorities(result))
show.blocks(blocks.figures(result), *truth.beside(ANALYSIS, result, "outcome", "drivers"))
