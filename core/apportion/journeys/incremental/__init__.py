"""Incremental credit: the conversions that are lost when a channel's touches are deleted."""

from apportion.journeys.incremental.fitting import fit_incremental
from apportion.journeys.incremental.model import IncrementalModel

__all__ = ["IncrementalModel", "fit_incremental"]
