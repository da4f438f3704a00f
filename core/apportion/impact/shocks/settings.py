"""The choices of an analysis of a recommender's log."""

from pydantic import Field

from apportion.settings import Column, Settings

SHORTEST_WINDOW = 6
"""Periods. This leaves four degrees of freedom for the test of direct visits."""


class ShocksSettings(Settings):
    """The columns of a recommender's log, and what counts as a shock.

    >>> pair = {"product": "viewed", "recommended": "shown"}
    >>> ShocksSettings(period="day", **pair, visits="all", referred="clicks", direct="other").window
    15
    """

    period: Column
    product: Column
    recommended: Column
    visits: Column
    """All visits to the product."""
    referred: Column
    """Visits to the recommended product that came from the product's page."""
    direct: Column
    """All other visits to the recommended product."""
    window: int = Field(default=15, ge=SHORTEST_WINDOW)
    shock_size: float = Field(default=3.0, gt=1)
    """A shock is at least this many times the window's median visits."""
    screen: float = Field(default=0.3, gt=0, lt=1)
    """A shock is set aside when the p-value of its link with direct visits is below this."""
