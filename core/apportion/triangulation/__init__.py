"""One channel's ROI from the mix model, journeys and experiments, on one scale."""

from apportion.triangulation.analysis import TriangulationResult, triangulate
from apportion.triangulation.settings import TriangulationSettings

__all__ = ["TriangulationResult", "TriangulationSettings", "triangulate"]
