"""What all charts share: colours, layout and literal names."""

import html
import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from itertools import cycle
from typing import Any, Literal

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
DIVERGING = ((0.0, "#d55e00"), (0.5, "#e4e7eb"), (1.0, "#0072b2"))
MOST_POINTS = 2000
"""More points than this in one trace cannot be told apart, and slow the browser."""
HOVER_DIGITS = ",.4~r"
"""Four significant digits, as Plotly spells that."""
_MOST_ENTRIES_ABOVE = 8
_WORD = re.compile(r"[^\W_]+")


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


def wrapped(text: str, width: int) -> str:
    """A title on as many as three lines."""
    return "<br>".join(map(literal, textwrap.wrap(text, width, max_lines=3, placeholder="…")))


def figure(*traces: Any, x: str = "", y: str = "", height: int = 380) -> go.Figure:
    """A figure in the house style. The page or the report gives it its theme and title."""
    layout = {
        "template": "none",
        "height": height,
        "margin": {"l": 10, "r": 36, "t": 30, "b": 10},
        "modebar": {"orientation": "v"},  # Beside the plot, so that it covers no legend or title.
        "xaxis": {"title": {"text": wrapped(x, 60)}, "automargin": True},
        "yaxis": {"title": {"text": wrapped(y, 42)}, "automargin": True},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        "hoverlabel": {"namelength": -1},
    }
    return go.Figure(list(traces), layout)


def amounts(figure: go.Figure, **axes: Literal["money", "outcome"]) -> go.Figure:
    """Say what `x` or `y` measures, so that it gets the user's currency or unit.

    An axis whose title is the name of a column gets that column's unit without this.
    """
    return figure.update_layout(meta=axes)


def legend_beside(figure: go.Figure, entries: int, order: str = "normal") -> go.Figure:
    """A long legend stands beside the plot, where its order can tell like colours apart."""
    if entries <= _MOST_ENTRIES_ABOVE:
        return figure
    legend = {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top", "tracegroupgap": 0}
    return figure.update_layout(legend=legend, legend_traceorder=order, modebar_orientation="h")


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


def short_names(names: Iterable[object], most: int = 36) -> list[str]:
    """Names that fit an axis or a legend, and still differ wherever the whole names do."""
    texts = [str(name) for name in names]
    labels, uses = {}, Counter[str]()
    for text, telling in _without_shared_words(texts, most).items():
        uses[label := _cut(telling, most)] += 1
        labels[text] = label + f" ({uses[label]})" * (uses[label] > 1)
    return [literal(labels[text]) for text in texts]


def named_ticks(names: Iterable[object], most: int = 36) -> dict[str, Any]:
    """An axis with these names at 0, 1, 2…, so that none is merged or read as a number."""
    labels = short_names(names, most)
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "showgrid": False,
        "zeroline": False,
    }


def _cut(text: str, most: int) -> str:
    tail = min(most // 3, 10)
    return text if len(text) <= most else f"{text[: most - tail - 1].rstrip('…')}…{text[-tail:]}"


def _without_shared_words(texts: Iterable[str], most: int) -> dict[str, str]:
    """Long names lose the commonest words first, but none that is needed to tell two apart."""
    labels = {text: text for text in texts}
    uses = Counter(word for text in labels for word in dict.fromkeys(_WORD.findall(text)))
    for word in (word for word, names in uses.most_common() if names > 1):
        gap = re.compile(rf"[\W_]{{0,3}}(?<![^\W_]){word}(?![^\W_])[\W_]{{0,3}}")
        shorter = {
            text: gap.sub("…", label) if len(label) > most else label
            for text, label in labels.items()
        }
        if len(set(shorter.values())) == len(labels):
            labels = shorter
    return labels
