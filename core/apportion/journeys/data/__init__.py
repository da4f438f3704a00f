"""Journeys as the methods read them, from a touch log or from a table of paths."""
