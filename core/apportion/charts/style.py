"""What all charts share: colours, layout and literal names."""

import html
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colours, then Paul Tol's: both sets are safe for colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#bbaa22"),
    *("#6655bb", "#882255", "#44aa99", "#117733", "#ddcc77", "#cc6677", "#aa4499", "#999933"),
    *("#77aadd", "#ee8866", "#99ddff", "#ffaabb", "#bbcc33", "#225555", "#997700", "#994455"),
    *("#004488", "#44bb99"),
)
ACCENT, CONTRAST = PALETTE[:2]
BASE = "#aab4c0"
MUTED = "#7b8794"
"""For lines and text that must show on both a light and a dark page."""
DIVERGING = ((0.0, "#d55e00"), (0.5, "#f1f1f1"), (1.0, "#0072b2"))
MOST_POINTS = 2000
"""More points than this in one trace cannot be told apart, and slow the browser."""


def colours(names: Iterable[str]) -> dict[str, str]:
    """One colour a name. Pass all the names, in one order, even to draw a few."""
    return dict(zip(names, cycle(PALETTE), strict=False))


def translucent(colour: str, opacity: float = 0.18) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object) -> str:
    """A user's text, safe from Plotly's tags and hover templates."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def figure(*traces: Any, x: str = "", y: str = "", height: int = 380) -> go.Figure:
    """A figure in the house style. The page or the report gives it its theme and title."""
    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "xaxis": {"title": {"text": literal(x)}, "automargin": True},
        "yaxis": {"title": {"text": literal(y)}, "automargin": True},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        "hoverlabel": {"namelength": -1},
    }
    return go.Figure(list(traces), layout)


def band(x: Any, lower: Any, upper: Any, colour: str) -> go.Scatter:
    """The shaded interval around a line."""
    return go.Scatter(
        x=[*x, *list(x)[::-1]],
        y=[*upper, *list(lower)[::-1]],
        mode="none",
        fill="toself",
        fillcolor=translucent(colour),
        hoverinfo="skip",
        showlegend=False,
    )


def short(name: object, most: int = 28) -> str:
    """A name that fits an axis or a legend. Both ends stay, as either may tell names apart."""
    text = str(name)
    return literal(text if len(text) <= most else f"{text[: most - 11]}…{text[-10:]}")


def named_ticks(names: Iterable[object]) -> dict[str, Any]:
    """An axis with these names at 0, 1, 2…, so that none is merged or read as a number."""
    labels = [short(name) for name in names]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "showgrid": False,
        "zeroline": False,
    }
