"""Geo tests: choosing test regions, and reading the lift against a synthetic control."""
