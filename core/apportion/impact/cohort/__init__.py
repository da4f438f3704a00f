"""Treated units against their own forecast, and against the untreated."""
