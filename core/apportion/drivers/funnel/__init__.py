"""Variables that feed each other: a model of the target, with one equation for each that is fed."""

from apportion.drivers.funnel.fit import fit_funnel
from apportion.drivers.funnel.model import FunnelModel, with_induced

__all__ = ["FunnelModel", "fit_funnel", "with_induced"]
