"""Text, lines and polygons on a slide, measured in points and coloured by the deck's theme."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from apportion.charts import style

Point = tuple[float, float]
LINE_HEIGHT = 1.2
INK, QUIET, FAINT = "ink", "quiet", "faint"
"""Three strengths of the theme's text colour, so that they show on a light or a dark slide."""
DASHES = {"dot": "sysDot", "dash": "dash", "longdash": "lgDash", "dashdot": "dashDot"}
_THEME_COLOURS = {
    **{colour: (f"accent{n}", 1.0) for n, colour in enumerate(style.PALETTE[:6], 1)},
    **{INK: ("tx1", 1.0), QUIET: ("tx1", 0.7), FAINT: ("tx1", 0.14)},
}
_ALIGN = {"left": PP_ALIGN.LEFT, "center": PP_ALIGN.CENTER, "right": PP_ALIGN.RIGHT}
_ANCHOR = {"top": MSO_ANCHOR.TOP, "middle": MSO_ANCHOR.MIDDLE, "bottom": MSO_ANCHOR.BOTTOM}
_SHIFT = {"left": 0, "top": 0, "center": 0.5, "middle": 0.5, "right": 1, "bottom": 1}


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        width, height = self.width - left - right, self.height - top - bottom
        return Box(self.left + left, self.top + top, max(width, 1), max(height, 1))

    def at(self, across: float, up: float) -> Point:
        """The point at these fractions, from the lower left corner."""
        return self.left + across * self.width, self.top + (1 - up) * self.height

    @property
    def lengths(self) -> list[Any]:
        return [Pt(length) for length in self]


def printable(text: object) -> str:
    """Without the control characters that XML cannot hold."""
    return re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", " ", str(text))


def text_width(text: str, size: float) -> float:
    """An estimate: the fonts are on the reader's machine."""
    return size * max(sum(map(_letter_width, line)) for line in text.split("\n"))


@cache
def _letter_width(letter: str) -> float:
    """As a share of the font's size: near Arial's, with a little to spare for wider fonts."""
    if east_asian_width(letter) in "WF" or letter in "mwMW%@\u2003":
        return 1.0
    return 0.34 if letter in " iljtfrI.,:;'()-" else 0.74 if letter.isupper() else 0.6


def text_height(text: str, size: float, width: float) -> float:
    lines = 0
    for line in text.split("\n"):
        letters = int(len(line) * width / (text_width(line, size) or 1) + 1e-6)
        lines += len(textwrap.wrap(line, max(letters, 1))) or 1
    return LINE_HEIGHT * size * lines


def red_green_blue(colour: str) -> tuple[str, float]:
    """A Plotly colour as #rrggbb, and its opacity. One that has only a name is grey."""
    if colour.startswith("rgb"):
        parts = [float(part) for part in re.findall(r"[\d.]+", colour)]
        return "#" + bytes(map(round, parts[:3])).hex(), (*parts, 1.0)[3]
    digits = "".join(2 * digit for digit in colour[1:]) if len(colour) == 4 else colour[1:]
    return f"#{digits.lower()}" if colour.startswith("#") else style.MUTED, 1.0


def fill_xml(colour: str | None) -> str:
    """The first six colours of our charts become the six accents of the deck's theme."""
    if not colour:
        return f"<a:noFill {nsdecls('a')}/>"
    code, opacity = (colour, 1.0) if colour in _THEME_COLOURS else red_green_blue(colour)
    name, strength = _THEME_COLOURS.get(code, (code[1:], 1.0))
    tag = "a:schemeClr" if code in _THEME_COLOURS else "a:srgbClr"
    alpha = f'<a:alpha val="{round(1e5 * opacity * strength)}"/>' * (opacity * strength < 1)
    return f'<a:solidFill {nsdecls("a")}><{tag} val="{name}">{alpha}</{tag}></a:solidFill>'


def line_xml(
    colour: str | None, width: float = 1, dash: str = "", *, arrow: bool = False, tag: str = "ln"
) -> str:
    dashed = f'<a:prstDash val="{DASHES[dash]}"/>' if dash in DASHES else ""
    head = '<a:tailEnd type="triangle"/>' * arrow
    return f'<a:{tag} {nsdecls("a")} w="{Pt(width)}">{fill_xml(colour)}{dashed}{head}</a:{tag}>'


def write(
    paragraph: Any, text: str, size: float, colour: str | None = None, *, bold: bool | None = None
) -> None:
    run = paragraph.add_run()
    run.text, run.font.size, run.font.bold = printable(text), Pt(size), bold
    if colour:
        run.font._element.insert(0, parse_xml(fill_xml(colour)))


@dataclass(frozen=True)
class Canvas:
    shapes: Any
    size: float
    """Of ordinary text in a chart or table."""

    def text(
        self,
        box: Box,
        text: str,
        *,
        size: float | None = None,
        colour: str = INK,
        align: str = "left",
        anchor: str = "top",
        bold: bool = False,
    ) -> Any:
        shape = self.shapes.add_textbox(*box.lengths)
        frame = shape.text_frame
        frame.word_wrap, frame.vertical_anchor = True, _ANCHOR[anchor]
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        for place, line in enumerate(text.split("\n")):
            paragraph = frame.add_paragraph() if place else frame.paragraphs[0]
            paragraph.alignment = _ALIGN[align]
            write(paragraph, line, size or self.size, colour, bold=bold)
        return shape

    def label(
        self,
        at: Point,
        text: str,
        align: str = "center",
        anchor: str = "middle",
        *,
        colour: str = INK,
        border: str | None = None,
        fill: str | None = None,
    ) -> None:
        """Text whose `align` side and `anchor` edge are at a point."""
        padding = self.size * bool(border or fill)
        width = text_width(text, self.size) + self.size + padding
        height = LINE_HEIGHT * self.size * (1 + text.count("\n")) + padding
        box = Box(at[0] - _SHIFT[align] * width, at[1] - _SHIFT[anchor] * height, width, height)
        shape = self.text(box, text, colour=colour, align=align, anchor="middle")
        if padding:
            shape._element.spPr.remove_all("a:noFill")
            _paint(shape, fill_xml(fill), line_xml(border))

    def line(self, points: Sequence[Point], colour: str, *look: Any, arrow: bool = False) -> None:
        """`look` is a width, and then a Plotly dash."""
        if len(points) == 2:
            ends = (Pt(length) for point in points for length in point)
            shape = self.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *ends)
        else:
            shape = self._outline(points, closed=False)
        _paint(shape, fill_xml(None), line_xml(colour, *look, arrow=arrow))

    def polygon(self, points: Iterable[Point], colour: str) -> None:
        _paint(self._outline(list(points), closed=True), fill_xml(colour), line_xml(None))

    def rectangle(self, box: Box, colour: str | None, border: str | None = None) -> None:
        shape = self.shapes.add_shape(MSO_SHAPE.RECTANGLE, *box.lengths)
        _paint(shape, fill_xml(colour), line_xml(border))

    def dot(self, at: Point, size: float, colour: str) -> None:
        box = Box(at[0] - size / 2, at[1] - size / 2, size, size)
        _paint(
            self.shapes.add_shape(MSO_SHAPE.OVAL, *box.lengths), fill_xml(colour), line_xml(None)
        )

    def _outline(self, points: Sequence[Point], *, closed: bool) -> Any:
        first, *rest = [(Pt(x), Pt(y)) for x, y in points]
        return self.shapes.build_freeform(*first).add_line_segments(rest, closed).convert_to_shape()


def _paint(shape: Any, fill: str, line: str) -> None:
    """A shape's own style would add the theme's shadow."""
    shape._element.remove_all("p:style")
    shape._element.spPr.extend(map(parse_xml, (fill, line)))
