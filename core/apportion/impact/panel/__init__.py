"""A metric by unit and period, as cohorts and programmes read it."""
