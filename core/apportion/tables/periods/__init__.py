"""Days, weeks, months and numbered periods, read in one way for every analysis."""
