"""What an analysis of overlapping programmes reports: the title and unit of each measure."""

from apportion.results import Measure

SHAPLEY = Measure(
    "shapley", "Shapley", "outcome", "What a programme adds when it joins the others."
)
MARKOV = Measure("markov", "Markov", "outcome", "The gain, shared by removal effect.")
TOTAL_IMPACT = Measure(
    "total_impact", "Total impact", "outcome", "Actual less baseline, over all treated periods."
)

MEASURES = (SHAPLEY, MARKOV, TOTAL_IMPACT)
