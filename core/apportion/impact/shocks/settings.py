"""The choices of an analysis of a recommender's log."""

from pydantic import Field

from apportion.settings import Settings

SHORTEST_WINDOW = 6
"""Periods. This leaves four degrees of freedom for the test of direct visits."""


class ShocksSettings(Settings):
    period: str
    product: str
    recommended: str
    visits: str
    """All visits to the product."""
    referred: str
    """Visits to the recommended product that came from the product's page."""
    direct: str
    """All other visits to the recommended product."""
    window: int = Field(default=15, ge=SHORTEST_WINDOW)
    shock_size: float = Field(default=3.0, gt=1)
    """A shock is at least this many times the window's median visits."""
    screen: float = Field(default=0.3, gt=0, lt=1)
    """A shock is set aside when the p-value of its link with direct visits is below this."""
