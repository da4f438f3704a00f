"""The regions, length and spend of a geo test that is still to be run."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation, geo_test
from apportion.analyses.navigation import DID_IT_WORK

if TYPE_CHECKING:
    from apportion.impact import GeoDesignResult, GeoDesignSettings


def _implementation() -> "Implementation[GeoDesignSettings, GeoDesignResult]":
    from apportion.impact import GeoDesignResult, GeoDesignSettings, analyse_geo_design
    from apportion.report.geo_design import section

    return Implementation(GeoDesignSettings, analyse_geo_design, GeoDesignResult, section)


ANALYSIS = Analysis(
    key="geo_design",
    title="Design of a geo test",
    topic=DID_IT_WORK,
    pages=geo_test.ANALYSIS.pages,
    import_implementation=_implementation,
)
