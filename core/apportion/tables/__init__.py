"""Files to typed tables: reading, reshaping, joining."""

from apportion.tables.columns import find_column
from apportion.tables.options import AmbiguousColumnError, Question, ReadOptions
from apportion.tables.parse.coercion import as_dates, as_numbers, as_yes_no
from apportion.tables.preparation.recipe import FileSteps, Recipe
from apportion.tables.preparation.steps import Prepared, prepare
from apportion.tables.read.layout import TextLayout, detect_layout
from apportion.tables.read.table import Reading, read_table

__all__ = [
    "AmbiguousColumnError",
    "FileSteps",
    "Prepared",
    "Question",
    "ReadOptions",
    "Reading",
    "Recipe",
    "TextLayout",
    "as_dates",
    "as_numbers",
    "as_yes_no",
    "detect_layout",
    "find_column",
    "prepare",
    "read_table",
]
