"""Incremental credit: the conversions that are lost when a channel's touches are deleted."""

from apportion.journeys.incremental.model import IncrementalModel, fit_incremental

__all__ = ["IncrementalModel", "fit_incremental"]
