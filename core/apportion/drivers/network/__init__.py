"""A discrete Bayesian network over the states."""

from apportion.drivers.network.model import Network, fit_network

__all__ = ["Network", "fit_network"]
