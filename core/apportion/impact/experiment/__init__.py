"""Randomised experiments: planning them, checking them and reading them."""
