"""Reasons to trust or doubt a driver analysis, before the fit and after it."""
