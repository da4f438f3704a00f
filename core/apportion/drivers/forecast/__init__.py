"""The target in periods to come, given what their drivers will be."""

from apportion.drivers.forecast.analysis import ForecastResult, forecast

__all__ = ["ForecastResult", "forecast"]
