"""A PowerPoint chart: its XML, and the sheet that "Edit Data" opens."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np
import xlsxwriter
from jinja2 import Template
from xlsxwriter.utility import xl_range_abs

from apportion.arrays import Floats
from apportion.report.document import template
from apportion.report.slides import canvas
from apportion.report.slides.canvas import Box, Canvas
from apportion.report.slides.scales import Scale


@dataclass(eq=False)
class Series:
    kind: Literal["area", "bar", "line", "scatter"]
    name: str
    values: Floats
    fills: Sequence[str | None] = (None,)
    """One for all points, or one for each. None is no fill."""
    line: tuple[str, float, str] | None = None
    markers: Sequence[tuple[str, float]] = ()
    """Each point's symbol and size."""
    x: Floats | None = None
    whiskers: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)
    labels: Sequence[str] = ()
    label_format: str = ""
    """Where it is given, each point is labelled with its value."""
    label_places: Sequence[str] = ("outEnd",)
    in_legend: bool = False

    @property
    def fill(self) -> str | None:
        return max(dict.fromkeys(self.fills), key=list(self.fills).count)


@dataclass(frozen=True, eq=False)
class CategoryAxis:
    labels: Sequence[str] | Floats
    """Names, or Excel's days."""
    title: str = ""
    date_format: str = ""
    skip: int = 1
    """From one label to the next, in categories or in `time_unit`s."""
    time_unit: str = ""
    is_slanted: bool = False
    is_reversed: bool = False
    has_slots: bool = True
    """Whether each has a slot, as bars need, or the first and last lie on the plot's edges."""


@dataclass(eq=False)
class NativeChart:
    """It has the two members through which python-pptx takes a chart's data."""

    series: list[Series]
    along: CategoryAxis | Scale
    measured: Scale
    frame: Box
    plot: Box
    """Fixed, so that shapes can be laid over it."""
    size: float
    is_horizontal: bool = False
    is_stacked: bool = False
    overlap: int = 0
    gap: int = 50
    legend: Box | None = None
    has_titles: bool = True
    _columns: list[tuple[str, Sequence[Any] | Floats, str]] = field(default_factory=list)

    def add_to(self, slide: Canvas, description: str) -> None:
        shape = slide.shapes.add_chart(None, *self.frame.lengths, self)
        shape._element.nvGraphicFramePr.cNvPr.set("descr", canvas.printable(description))

    def xml_bytes(self, _: object) -> bytes:
        self._columns.clear()
        ordered = sorted(self.series, key=lambda series: series.kind)  # Areas lie behind the rest.
        text = _template().render(chart=self, every=ordered, canvas=canvas, finite=np.isfinite)
        return canvas.printable(text).encode()

    def column(
        self, header: str, values: Sequence[Any] | Floats, form: str = ""
    ) -> tuple[str, str]:
        """Put values in the sheet, and give the addresses of their header and of them."""
        at = len(self._columns)
        self._columns.append((header, values, form))
        head, body = xl_range_abs(0, at, 0, at), xl_range_abs(1, at, len(values), at)
        return f"Sheet1!{head}", f"Sheet1!{body}"

    @property
    def xlsx_blob(self) -> bytes:
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            sheet.set_column(0, len(self._columns), 18)
            for at, (header, values, form) in enumerate(self._columns):
                look = book.add_format({"num_format": form or "General"})
                for row, value in enumerate([header, *values]):
                    if isinstance(value, str):  # So that no name becomes a formula.
                        sheet.write_string(row, at, value)
                    elif np.isfinite(value):
                        sheet.write_number(row, at, value, look)
        return file.getvalue()


@cache
def _template() -> Template:
    return template("chart.xml")
