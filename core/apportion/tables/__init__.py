"""Files to typed tables: reading, reshaping, joining."""

from apportion.tables.coercion import as_dates, as_numbers, as_yes_no
from apportion.tables.columns import find_column
from apportion.tables.layout import Layout, detect_layout
from apportion.tables.options import AmbiguousColumnError, Question, ReadOptions
from apportion.tables.preparing import Prepared, prepare
from apportion.tables.reading import Reading, read_table
from apportion.tables.recipe import FileSteps, Recipe

__all__ = [
    "AmbiguousColumnError",
    "FileSteps",
    "Layout",
    "Prepared",
    "Question",
    "ReadOptions",
    "Reading",
    "Recipe",
    "as_dates",
    "as_numbers",
    "as_yes_no",
    "detect_layout",
    "find_column",
    "prepare",
    "read_table",
]
