"""The checks of a driver analysis, before the fit and after it."""
