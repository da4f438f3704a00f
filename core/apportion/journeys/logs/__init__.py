"""From a log of touches to journeys: one Ibis query, on DuckDB or on Spark."""
