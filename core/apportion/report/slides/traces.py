"""A Plotly figure taken apart: its panels, and each panel's axes and traces as plain arrays."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.arrays import Floats
from apportion.charts import style

Attributes = Mapping[str, Any]
EXCEL_DAY_ZERO = pd.Timestamp("1899-12-30")
_WATERFALL_COLOURS = {
    "increasing": style.ACCENT,
    "decreasing": style.PALETTE[5],
    "totals": style.BASE,
}


def lines_of(label: object) -> str:
    """A label as plain text, with its line breaks."""
    lines = re.sub(r"<[^<>]*>", "", re.sub(r"<br ?/?>", "\n", "" if label is None else str(label)))
    return html.unescape(lines).strip()


def is_many(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


@dataclass
class PlotlyAxis:
    given: Attributes
    names: dict[float, str] = field(default_factory=dict)
    """By position, where the axis holds categories."""
    is_dated: bool = False

    def __post_init__(self) -> None:
        named = zip(self.given.get("tickvals", ()), self.given.get("ticktext", ()), strict=False)
        self.names = {self.position(at): lines_of(name) for at, name in named}

    @property
    def title(self) -> str:
        return lines_of(self.given.get("title", {}).get("text")).replace("\n", " ")

    @property
    def is_reversed(self) -> bool:
        ends = self.positions(self.given.get("range", (0, 1)))
        return self.given.get("autorange") == "reversed" or bool(ends[0] > ends[1])

    def positions(self, values: Any) -> Floats:
        """Numbers as they are, dates as Excel's days, and names by their order."""
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            return values.astype(float)
        return np.array([self.position(value) for value in values], float)

    def position(self, value: Any) -> float:
        if pd.isna(value):
            return np.nan
        is_text, is_named = isinstance(value, str), self.given.get("type") == "category"
        is_date = isinstance(value, date | np.datetime64) or (
            is_text and not is_named and re.fullmatch(r"\d{4}-\d\d-\d\d([T ][\d:.+]+)?", value)
        )
        if is_date:
            self.is_dated = True
            since = pd.Timestamp(value).tz_localize(None) - EXCEL_DAY_ZERO
            return float(since / pd.Timedelta(days=1))
        if not (is_text or is_named):
            return float(value)
        known = {name: at for at, name in self.names.items()}
        at = known.get(lines_of(value), float(len(known)))
        self.names[at] = lines_of(value)
        return at


@dataclass(frozen=True, eq=False)
class Trace:
    """Bars or points. In a horizontal panel, `at` is y and `value` is x."""

    given: Attributes
    at: Floats
    value: Floats
    """Where each point lies, or each bar ends."""
    base: Floats

    @property
    def name(self) -> str:
        return lines_of(self.given.get("name")).replace("\n", " ")

    @property
    def is_bar(self) -> bool:
        return bool(self.given["type"] == "bar")

    @property
    def is_band(self) -> bool:
        return self.given.get("fill") == "toself"

    @property
    def in_legend(self) -> bool:
        return bool(self.name) and self.given.get("showlegend") is not False

    def draws(self, part: str) -> bool:
        """Whether it has "lines", "markers" or "text"."""
        usual = "lines+markers" if len(self.at) < 20 else "lines"  # Plotly's own default.
        return not self.is_bar and part in self.given.get("mode", usual)

    def each(self, value: Any, default: Any = None) -> list[Any]:
        """An attribute that is given once or for each point, for each point."""
        if not is_many(value):
            return [default if value is None else value] * len(self.at)
        return [*value, *[default] * len(self.at)][: len(self.at)]

    def marker(self, attribute: str, default: Any = None) -> list[Any]:
        return self.each(self.given.get("marker", {}).get(attribute), default)

    @property
    def colours(self) -> list[str]:
        usual = self.given.get("fillcolor") or self.given.get("line", {}).get("color", style.ACCENT)
        return [each if isinstance(each, str) else usual for each in self.marker("color")]

    @property
    def line(self) -> tuple[str, float, str]:
        """Colour, width in points, and dash."""
        line = self.given.get("line", {})
        return line.get("color", self.colours[0]), 0.8 * line.get("width", 2), line.get("dash", "")

    @property
    def texts(self) -> list[str]:
        is_shown = self.draws("text") or (self.is_bar and self.given.get("textposition") != "none")
        return [lines_of(text) for text in self.each(self.given.get("text") if is_shown else "")]

    def without_text(self) -> "Trace":
        return replace(self, given={**self.given, "text": ""})

    def whiskers(self, axis: str) -> tuple[Floats, Floats] | None:
        """How far each reaches below and above its point, along "x" or "y"."""
        given = self.given.get(f"error_{axis}", {})
        if "array" not in given:
            return None
        ends = (given.get("arrayminus", given["array"]), given["array"])
        below, above = (np.nan_to_num(np.array(end, float), posinf=0, neginf=0) for end in ends)
        return (below, above) if below.any() or above.any() else None


@dataclass(frozen=True, eq=False)
class Subplot:
    keys: tuple[str, str]
    """Of its axes, such as ("x2", "y2")."""
    x: PlotlyAxis
    y: PlotlyAxis
    traces: list[Trace]
    is_horizontal: bool

    @property
    def along(self) -> PlotlyAxis:
        return self.y if self.is_horizontal else self.x

    @property
    def measured(self) -> PlotlyAxis:
        return self.x if self.is_horizontal else self.y

    @property
    def measured_letter(self) -> str:
        return "x" if self.is_horizontal else "y"


def shown_traces(figure: go.Figure) -> list[Attributes]:
    traces = (trace.to_plotly_json() for trace in figure.data)
    return [trace for trace in traces if trace.get("visible", True) is True]


def panels(traces: list[Attributes], layout: Attributes) -> list[Subplot]:
    by_axes: dict[tuple[str, str], list[Attributes]] = {}
    for trace in (bars for each in traces for bars in _as_bars(each)):
        by_axes.setdefault((trace.get("xaxis", "x"), trace.get("yaxis", "y")), []).append(trace)
    return [_panel(keys, given, layout) for keys, given in (by_axes or {("x", "y"): []}).items()]


def _panel(keys: tuple[str, str], given: list[Attributes], layout: Attributes) -> Subplot:
    x, y = (PlotlyAxis(layout.get(f"{key[0]}axis{key[1:]}", {})) for key in keys)
    placed = []
    for trace in given:
        counted = range(len(trace.get("x", trace.get("y", ()))))
        xs, ys = x.positions(trace.get("x", counted)), y.positions(trace.get("y", counted))
        placed.append((trace, xs[: len(ys)], ys[: len(xs)]))
    is_horizontal = any(t.get("orientation") == "h" for t in given) or bool(y.names and not x.names)
    traces = []
    for trace, xs, ys in placed:
        at, size = (ys, xs) if is_horizontal else (xs, ys)
        base = np.nan_to_num(np.broadcast_to(np.array(trace.get("base", 0), float), at.shape))
        if np.isfinite(at + size).any():
            traces.append(Trace(trace, at, np.where(np.isfinite(size), base + size, np.nan), base))
    return Subplot(keys, x, y, traces, is_horizontal)


def _as_bars(trace: Attributes) -> Iterator[Attributes]:
    """A waterfall is bars that float."""
    if trace["type"] != "waterfall":
        yield trace
        return
    letter = "x" if trace.get("orientation") == "h" else "y"
    floor = total = trace.get("base", 0)
    bases, sizes, colours = [], [], []
    for size, measure in zip(
        trace[letter], trace.get("measure", ["relative"] * len(trace[letter])), strict=True
    ):
        start = total if measure == "relative" else floor
        total = total if measure == "total" else start + size
        kind = "totals" if measure != "relative" else "increasing" if size >= 0 else "decreasing"
        bases.append(start)
        sizes.append(total - start)
        colours.append(trace.get(kind, {}).get("marker", {}).get("color", _WATERFALL_COLOURS[kind]))
    yield {**trace, "type": "bar", letter: sizes, "base": bases, "marker": {"color": colours}}
