"""The smooth driver model: curves, carry-over and interactions, with their uncertainty."""

from apportion.drivers.smooth.fitting import fit_smooth
from apportion.drivers.smooth.model import SmoothModel

__all__ = ["SmoothModel", "fit_smooth"]
