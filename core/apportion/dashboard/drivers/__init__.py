"""The parts of the driver pages."""
