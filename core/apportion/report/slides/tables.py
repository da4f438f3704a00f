"""Tables and heat maps as native tables, cut into as many slides as they need."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from plotly.colors import sample_colorscale
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.util import Pt

from apportion import wording
from apportion.charts import style
from apportion.report.blocks import INDENT
from apportion.report.slides import canvas
from apportion.report.slides.canvas import Box, Canvas, text_height, text_width
from apportion.report.slides.traces import Attributes, PlotlyAxis, lines_of

_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # PowerPoint's "No Style, No Grid".
_SIDE, _TOP = 0.45, 0.28  # A cell's margins, as shares of its text's size.
_SIZES = (1.25, 1.1, 1.0, 0.9, 0.8, 0.72)  # Text shrinks so far to fit, and then the table is cut.
_BOLD = 1.08  # How much wider bold text is.
_WRAPPED_PAST = 24  # Letters: a cell with more may take several lines.


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of text, the first of which is the header."""

    rows: Sequence[Sequence[str]]
    alignments: Sequence[PP_ALIGN]
    fills: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """By row and column."""
    bold: Collection[int] = ()
    """The rows that are, besides the header."""

    def is_member(self, row: int) -> bool:
        """Of a subtotal above it, from which a new slide should not part it."""
        return self.rows[row][0].startswith(INDENT)


@dataclass(frozen=True, eq=False)
class TablePart:
    cells: Cells
    rows: Sequence[int]
    widths: Mapping[int, float]
    """By column."""
    size: float

    @property
    def wraps_figures(self) -> bool:
        """Whether the columns of figures stand so close that their headers take three lines."""
        return self.height(0) > 3.2 * self.size

    def height(self, row: int) -> float:
        texts, margins = self.cells.rows[row], 2 * _SIDE * self.size
        heights = (text_height(texts[at], self.size, w - margins) for at, w in self.widths.items())
        return max(heights) + 2 * _TOP * self.size

    def __call__(self, slide: Canvas, box: Box) -> None:
        rows = [0, *self.rows]
        heights = np.array([self.height(row) for row in rows])
        heights += np.clip((box.height - heights.sum()) / len(rows), 0, 0.7 * self.size)
        table = slide.shapes.add_table(len(rows), len(self.widths), *box.lengths).table
        table._tbl.tblPr[0].text, table.horz_banding = _NO_STYLE, False
        for column, width in zip(table.columns, self.widths.values(), strict=True):
            column.width = Pt(width)
        for drawn, row, height in zip(table.rows, rows, heights, strict=True):
            drawn.height = Pt(height)
            for cell, column in zip(drawn.cells, self.widths, strict=True):
                self._fill(cell, row, column)

    def _fill(self, cell: Any, row: int, column: int) -> None:
        cell.margin_left = cell.margin_right = Pt(_SIDE * self.size)
        cell.margin_top = cell.margin_bottom = Pt(_TOP * self.size)
        cell.vertical_anchor = MSO_ANCHOR.MIDDLE if row else MSO_ANCHOR.BOTTOM
        paragraph, fill = cell.text_frame.paragraphs[0], self.cells.fills.get((row, column))
        paragraph.alignment = self.cells.alignments[column]
        # An empty cell would be as tall as the template's own text.
        text = " ".join(self.cells.rows[row][column].splitlines()) or " "
        canvas.write(
            paragraph, text, self.size, _ink_on(fill), bold=not row or row in self.cells.bold
        )
        rule = (style.BASE, 0.5) if row else (style.ACCENT, 1.25)
        looks = canvas.line_xml(*rule, tag="lnB"), canvas.fill_xml(fill)
        cell._tc.get_or_add_tcPr().extend(map(parse_xml, looks))


def table_parts(cells: Cells, box: Box, size: float) -> list[TablePart]:
    """The fewest slides, and on them the largest text. Each repeats the header and first column."""
    tried = [list(_parts(cells, box, size * share)) for share in _SIZES]

    def faults(parts: Sequence[TablePart]) -> tuple[int, bool, int]:
        torn = sum(cells.is_member(part.rows[0]) for part in parts if part.rows)
        return len(parts), parts[0].wraps_figures, torn

    return min(tried, key=faults)


def _parts(cells: Cells, box: Box, size: float) -> Iterator[TablePart]:
    columns, margins = list(zip(*cells.rows, strict=True)), (2 * _SIDE + 0.3) * size
    most = np.array([max(text_width(text, size) for text in column) for column in columns])
    most *= _BOLD if cells.bold else 1
    least = np.array([_least_width(column, size) for column in columns])
    least, most = np.minimum(least + margins, box.width / 2), np.maximum(most, least) + margins
    groups = [[0]]
    for column in range(1, len(columns)):
        if least[[*groups[-1], column]].sum() > box.width:
            groups.append([0])
        groups[-1].append(column)
    for group in groups:
        wanted = (most - least)[group]
        widths = least[group] + wanted * min(
            1, (box.width - least[group].sum()) / (wanted.sum() or 1)
        )
        spare = min(box.width - widths.sum(), 1.5 * widths.sum())
        widths += spare / len(widths)
        by_column = dict(zip(group, widths, strict=True))
        whole = TablePart(cells, range(1, len(cells.rows)), by_column, size)
        heights = [whole.height(row) for row in whole.rows]
        members = {row - 1 for row in whole.rows if cells.is_member(row)}
        for rows in evenly_cut(heights, box.height - whole.height(0), members):
            yield TablePart(cells, [row + 1 for row in rows], by_column, size)


def evenly_cut(
    heights: Sequence[float], room: float, bad_starts: Collection[int] = ()
) -> list[list[int]]:
    """The places of the items on each of the fewest slides, with no last slide nearly empty."""

    def cut(limit: float) -> list[list[int]]:
        parts: list[list[int]] = [[]]
        for place, height in enumerate(heights):
            if parts[-1] and sum(heights[at] for at in parts[-1]) + height > limit:
                parts.append([])
            parts[-1].append(place)
        return parts

    def faults(parts: list[list[int]]) -> tuple[int, int]:
        return len(parts), sum(part[0] in bad_starts for part in parts[1:])

    return min((cut(room * share) for share in np.linspace(0.6, 1, 9)), key=faults)


def _least_width(column: Sequence[str], size: float) -> float:
    """A header wraps between its words, and so does a long text. An interval may go below."""
    header, *texts = column
    words = [1.1 * text_width(word, size) for word in header.split()]
    body = max((text_width(text.replace(" (", "\n("), size) for text in texts), default=0)
    return max(
        *words, text_width(header, size) / 2.5, min(body, text_width("0" * _WRAPPED_PAST, size))
    )


def heat_map_cells(trace: Attributes, layout: Attributes) -> Cells:
    values = np.array(trace["z"], float)
    x, y = PlotlyAxis(layout.get("xaxis", {})), PlotlyAxis(layout.get("yaxis", {}))
    across, down = (
        [axis.names.get(at, f"{at:g}") for at in axis.positions(trace.get(letter, range(count)))]
        for axis, letter, count in ((x, "x", values.shape[1]), (y, "y", values.shape[0]))
    )
    write = wording.percent if trace.get("texttemplate", "").endswith("%}") else wording.number
    texts = trace.get("text", [[write(z) if np.isfinite(z) else "" for z in row] for row in values])
    known = values[np.isfinite(values)]
    low, high = known.min(initial=0), known.max(initial=0)
    if "zmid" in trace:
        reach = np.abs(known - trace["zmid"]).max(initial=0)
        low, high = trace["zmid"] - reach, trace["zmid"] + reach
    low, high = trace.get("zmin", low), trace.get("zmax", high)
    shades = ((known - low) / ((high - low) or 1)).clip(0, 1).tolist()
    colours = sample_colorscale([*map(list, trace.get("colorscale", style.DIVERGING))], shades)
    places = ((row + 1, column + 1) for row, column in np.argwhere(np.isfinite(values)).tolist())
    rows = [[name, *map(lines_of, row)] for name, row in zip(down, texts, strict=True)]
    header = [" → ".join(filter(None, (y.title, x.title))), *across]
    alignments = [PP_ALIGN.LEFT, *[PP_ALIGN.CENTER] * len(across)]
    return Cells([header, *rows], alignments, dict(zip(places, colours, strict=True)))


def _ink_on(fill: str | None) -> str:
    if fill is None:
        return canvas.INK
    red, green, blue = bytes.fromhex(canvas.red_green_blue(fill)[0][1:])
    is_dark = 0.299 * red + 0.587 * green + 0.114 * blue < 128  # Luma, as in ITU-R BT.601.
    return "#ffffff" if is_dark else "#1b2733"
