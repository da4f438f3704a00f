"""The parts of the impact pages."""
