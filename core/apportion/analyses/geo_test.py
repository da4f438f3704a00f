"""Treated regions against a synthetic control."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import DID_IT_WORK, Page

if TYPE_CHECKING:
    from apportion.impact import GeoTestResult, GeoTestSettings


def _implementation() -> "Implementation[GeoTestSettings, GeoTestResult]":
    from apportion.impact import GeoTestResult, GeoTestSettings, analyse_geo_test
    from apportion.report.geo_test import section

    return Implementation(GeoTestSettings, analyse_geo_test, GeoTestResult, section)


ANALYSIS = Analysis(
    key="geo_test",
    title="Geo test",
    topic=DID_IT_WORK,
    pages=(Page("geo_test", "Geo test", "map"),),
    import_implementation=_implementation,
)
