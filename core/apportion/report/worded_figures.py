"""A Plotly figure in the user's words."""

import html
import re
from typing import Any

import numpy as np
import plotly.graph_objects as go

from apportion.charts import style
from apportion.report.words import Words, affixes
from apportion.tables.kinds.units import is_currency

# The attributes, at any depth, that hold text for people; x and y may hold categories.
_TEXTS = {"text", "name", "ticktext", "hovertext", "label", "labels", "categoryarray", "x", "y"}


def worded_figure(figure: go.Figure, words: Words) -> go.Figure:
    traces = [trace.to_plotly_json() for trace in figure.data]
    drawn = {"data": traces, "layout": figure.layout.to_plotly_json()}
    kinds = drawn["layout"].pop("meta", {})
    for key, axis in drawn["layout"].items():
        if found := re.fullmatch(r"([xy])axis\d*", key):
            title = plain_text(axis.get("title", {}).get("text", ""))
            kind = kinds.get(found[1])
            _give_unit(axis, words.unit(kind) if kind else words.units.get(title, ""), words)
    return go.Figure(_worded(drawn, words))


def plain_text(label: object) -> str:
    """A label without Plotly's tags and escapes."""
    return html.unescape(re.sub(r"<[^<>]*>", "", str(label).replace("<br>", " "))).strip()


def _give_unit(axis: dict[str, Any], unit: str, words: Words) -> None:
    title = axis.get("title", {}).get("text", "")
    if is_currency(unit):
        axis["tickprefix"], axis["ticksuffix"] = map(style.literal, affixes(unit))
    elif title and unit and unit.casefold() not in words.text(plain_text(title)).casefold():
        axis["title"]["text"] = f"{_label(title, words)} ({style.literal(unit)})"


def _worded(part: Any, words: Words, *, is_text: bool = False) -> Any:
    if isinstance(part, dict):
        return {key: _worded(value, words, is_text=key in _TEXTS) for key, value in part.items()}
    if isinstance(part, list | tuple) or (isinstance(part, np.ndarray) and part.dtype.kind in "OU"):
        return [_worded(item, words, is_text=is_text) for item in part]
    return _label(part, words) if is_text and isinstance(part, str) else part


def _label(label: str, words: Words) -> str:
    if words.names and (column := _column_named(plain_text(label), words)):
        return style.short(words.name(column), 36)
    lines = re.split(r"(<[^<>]*>)", label)
    lines[::2] = [style.literal(words.text(html.unescape(line))) for line in lines[::2]]
    return "".join(lines)


def _column_named(label: str, words: Words) -> str | None:
    """The renamed column that a label stands for, even where it was wrapped or cut to fit."""
    if "…" in label:
        whole = re.compile(".*".join(map(re.escape, label.split("…"))), re.DOTALL)
        fitting = [column for column in words.names if whole.fullmatch(column)]
        label = fitting[0] if len(fitting) == 1 else label
    return label if words.name(label) != label else None
