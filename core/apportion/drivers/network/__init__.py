"""A discrete Bayesian network over the states."""

from apportion.drivers.network.fit import fit_network
from apportion.drivers.network.model import BayesianNetwork

__all__ = ["BayesianNetwork", "fit_network"]
