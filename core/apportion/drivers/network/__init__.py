"""A discrete Bayesian network over the states."""

from apportion.drivers.network.model import BayesianNetwork, fit_network

__all__ = ["BayesianNetwork", "fit_network"]
