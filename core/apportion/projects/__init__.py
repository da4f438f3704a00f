"""A user's work: its data, choices and results, in memory and on disk."""
