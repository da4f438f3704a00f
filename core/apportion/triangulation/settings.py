"""How other analyses' channels and outcomes relate to the mix model's."""

from pydantic import NonNegativeFloat

from apportion.settings import Options


class TriangulationSettings(Options):
    """What is not given here is guessed from the names, or asked for in a check.

    >>> TriangulationSettings(channels={"Paid search": "SEM"}, values={"converted": 80}).channels
    {'Paid search': 'SEM'}
    """

    channels: dict[str, str | None] = {}
    """The driver for a journey channel, an experiment's arm or "Geo test". "" says it has none."""
    values: dict[str, NonNegativeFloat | None] = {}
    """By an outcome's column, what one unit of it is worth: in money if the mix model's target has
    a value, and otherwise in that target."""
