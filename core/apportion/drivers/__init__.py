"""What drove a target: roles, states, models, effects, contributions, budgets."""

from apportion.drivers.analysis import DriverResult, analyse_drivers
from apportion.drivers.lift_tests import LiftTest
from apportion.drivers.settings import DriverSettings, NetworkOptions, StateOptions

__all__ = [
    "DriverResult",
    "DriverSettings",
    "LiftTest",
    "NetworkOptions",
    "StateOptions",
    "analyse_drivers",
]
