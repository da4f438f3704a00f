"""The effect of a treatment that was not randomised, by instrumental variables."""
