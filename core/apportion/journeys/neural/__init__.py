"""Sequence networks: five models of conversion, their credit, and a comparison of them.

JAX is imported when training or prediction starts, and no sooner.
"""

from apportion.journeys.neural.analysis import analyse_sequences, train_networks
from apportion.journeys.neural.result import SequenceResult
from apportion.journeys.neural.settings import NETWORKS, SequenceSettings

__all__ = ["NETWORKS", "SequenceResult", "SequenceSettings", "analyse_sequences", "train_networks"]
