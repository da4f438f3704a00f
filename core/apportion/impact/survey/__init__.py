"""The drivers of a survey score."""
