"""A Plotly figure in the user's words."""

import html
import math
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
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
    worded = _worded(drawn, words)
    for key, axis in worded["layout"].items():
        if re.fullmatch(r"[xy]axis\d*", key) and axis.get("tickprefix"):
            axis["labelalias"] = _sign_first(axis["tickprefix"], _lowest(figure, key[0]))
    return go.Figure(worded)


def plain_text(label: object) -> str:
    """A label without Plotly's tags and escapes."""
    return html.unescape(re.sub(r"<[^<>]*>", "", str(label).replace("<br>", " "))).strip()


def _give_unit(axis: dict[str, Any], unit: str, words: Words) -> None:
    title = axis.get("title", {}).get("text", "")
    if is_currency(unit):
        axis["tickprefix"], axis["ticksuffix"] = map(style.literal, affixes(unit))
    elif title and unit and unit.casefold() not in words.text(plain_text(title)).casefold():
        axis["title"]["text"] = f"{_label(title, words)} ({style.literal(unit)})"


def _lowest(figure: go.Figure, letter: str) -> float:
    """How far any trace reaches below zero along "x" or "y", on its own."""
    lowest = 0.0
    for trace in (each.to_plotly_json() for each in figure.data):
        whiskers = trace.get(f"error_{letter}", {})
        parts = (
            trace.get(letter),
            trace.get("base"),
            whiskers.get("arrayminus", whiskers.get("array")),
        )
        value, base, below = (
            pd.to_numeric(np.ravel(0 if part is None else part), errors="coerce") for part in parts
        )
        with suppress(TypeError, ValueError):  # It holds no numbers, or not one for each point.
            ends = np.fmin(value, value + base - np.nan_to_num(below))
            lowest = ends.min(initial=lowest, where=np.isfinite(ends))
    return float(lowest)


def _sign_first(currency: str, lowest: float) -> dict[str, str]:
    """Plotly writes £−350k, and can only be told each tick that should read −£350k.

    These are the numbers of two digits within some powers of ten of `lowest`, as it spells them.
    """
    if not lowest:
        return {}
    power = math.floor(math.log10(-lowest))
    ticks = (digits * 10.0**p for p in range(power - 2, power + 1) for digits in range(10, 100))
    spelled = {
        f"{tick / unit:.10g}{suffix}"
        for tick in ticks
        for unit, suffix in ((1, ""), (1e3, "k"), (1e6, "M"), (1e9, "B"))
        if tick / unit < 1e4 and (tick / unit >= 0.01 or not suffix)
    }
    return {f"{currency}−{text}": f"−{currency}{text}" for text in sorted(spelled)}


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
