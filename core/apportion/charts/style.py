"""What all charts share: colours, layout and literal names."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import cycle
from os.path import commonprefix
from typing import Any

import plotly.graph_objects as go

# Six of Okabe and Ito's colours. Each later one is, of those that show on a light and a dark page,
# the farthest from all before it as red-blind, green-blind and other readers see them.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#aadd88"),
    *("#0077ee", "#aa4433", "#116666", "#66ddaa", "#ccdd66", "#aa9955", "#2299ee", "#006688"),
    *("#3355bb", "#aa4400", "#ddccff", "#ee6677", "#dd9944", "#cc6633", "#eecc44", "#55bb99"),
    *("#aa5555", "#dd77cc"),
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


def under_whiskers(colour: str) -> str:
    """A bar's fill, faint enough for a whisker of the same colour to show inside it."""
    return translucent(colour, 0.45)


def literal(text: object) -> str:
    """A user's text, safe from Plotly's tags and hover templates."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def figure(*traces: Any, x: str = "", y: str = "", height: int = 380) -> go.Figure:
    """A figure in the house style. The page or the report gives it its theme and title."""
    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 10, "r": 36, "t": 30, "b": 10},
        "modebar": {"orientation": "v"},  # Beside the plot, so that it covers no legend or title.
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
    """A name that fits an axis or a legend. For one of several, use `short_names`."""
    return literal(_cut(str(name), most))


def short_names(names: Iterable[object], most: int = 28) -> list[str]:
    """Names that fit an axis or a legend, and still differ wherever the whole names do."""
    texts = [str(name) for name in names]
    labels = _told_apart(set(texts), most)
    return [literal(labels[text]) for text in texts]


def named_ticks(names: Iterable[object]) -> dict[str, Any]:
    """An axis with these names at 0, 1, 2…, so that none is merged or read as a number."""
    labels = short_names(names)
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "showgrid": False,
        "zeroline": False,
    }


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 11]}…{text[-10:]}"


def _told_apart(texts: Iterable[str], most: int) -> dict[str, str]:
    alike = defaultdict(list)
    for text in texts:
        alike[_cut(text, most)].append(text)
    labels = {group[0]: label for label, group in alike.items()}
    for group in (group for group in alike.values() if len(group) > 1):
        # After the usual head, go on from a word before the first difference.
        head = group[0][: most - 11]
        shared = commonprefix(group)  # noqa: RUF071
        skipped = re.sub(r"[^\W_]{0,7}[\W_]?[^\W_]{0,3}$", "", shared[len(head) :])
        start = len(head) + len(skipped)
        rests = _told_apart((text[start:] for text in group), 20)
        labels |= {text: head + "…" * bool(skipped) + rests[text[start:]] for text in group}
    return labels
