"""Files to typed tables: reading, reshaping, joining."""

from apportion.tables.columns import find_column
from apportion.tables.reading import Reading, ReadOptions, read_table

__all__ = ["ReadOptions", "Reading", "find_column", "read_table"]
