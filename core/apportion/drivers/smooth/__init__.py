"""The smooth driver model: curves, carry-over and interactions, with their uncertainty."""

from apportion.drivers.smooth.inference.fit import fit_smooth
from apportion.drivers.smooth.prediction.fitted import SmoothModel

__all__ = ["SmoothModel", "fit_smooth"]
