"""A Sankey diagram as shapes, since PowerPoint has no such chart."""

import networkx as nx
import numpy as np

from apportion.charts import style
from apportion.report.slides.canvas import Box, Canvas
from apportion.report.slides.traces import Attributes, is_many, lines_of

_NODE_WIDTH = 10
_CURVE = np.linspace(0, 1, 17)


def draw_sankey(slide: Canvas, box: Box, trace: Attributes) -> None:
    node, link = trace["node"], trace["link"]
    sources, targets, values = (np.asarray(link[part]) for part in ("source", "target", "value"))
    count = len(node["label"])
    sizes = np.maximum(np.bincount(sources, values, count), np.bincount(targets, values, count))
    columns = _columns(nx.DiGraph(zip(sources.tolist(), targets.tolist(), strict=True)))
    pad = min(1.3 * slide.size, box.height / 2 / max(map(len, columns)))
    scale = min((box.height - pad * len(column)) / sizes[column].sum() for column in columns)
    lefts, tops = np.zeros(count), np.zeros(count)
    for place, column in enumerate(columns):
        column.sort(key=lambda at: -sizes[at])
        heights = scale * sizes[column] + pad
        lefts[column] = box.left + (box.width - _NODE_WIDTH) * place / (len(columns) - 1)
        tops[column] = box.top + (box.height - heights.sum()) / 2 + np.cumsum(heights) - heights
    starts, ends = (
        _stacked(own, tops[other], scale * values, tops)
        for own, other in ((sources, targets), (targets, sources))
    )
    for place, (source, target) in enumerate(zip(sources, targets, strict=True)):
        x = np.interp(_CURVE, (0, 1), (lefts[source] + _NODE_WIDTH, lefts[target]))
        y = starts[place] + (ends[place] - starts[place]) * (3 * _CURVE**2 - 2 * _CURVE**3)
        outline = zip(np.r_[x, x[::-1]], np.r_[y, y[::-1] + scale * values[place]], strict=True)
        slide.polygon(outline, _colour(link, place, style.translucent(style.MUTED, 0.3)))
    for at in (at for column in columns for at in column):
        height, is_last = scale * sizes[at], at in columns[-1]
        slide.rectangle(
            Box(lefts[at], tops[at], _NODE_WIDTH, height), _colour(node, at, style.MUTED)
        )
        x = lefts[at] - 4 if is_last else lefts[at] + _NODE_WIDTH + 4
        label = lines_of(node["label"][at])
        slide.label((x, tops[at] + height / 2), label, "right" if is_last else "left")


def _columns(flows: nx.DiGraph) -> list[list[int]]:
    """Nodes that lead nowhere stand in the last column."""
    ends = [node for node, onward in flows.out_degree if not onward]
    steps = nx.topological_generations(flows.subgraph(set(flows) - set(ends)))
    return [*map(list, steps), ends]


def _stacked(
    nodes: np.ndarray, order: np.ndarray, widths: np.ndarray, tops: np.ndarray
) -> np.ndarray:
    """Where each link meets its node, in the order of their other ends so that few cross."""
    reached, found = tops.copy(), np.zeros(len(nodes))
    for place in np.argsort(order, kind="stable"):
        found[place] = reached[nodes[place]]
        reached[nodes[place]] += widths[place]
    return found


def _colour(part: Attributes, place: int, default: str) -> str:
    colour = part.get("color", default)
    return str(colour[place] if is_many(colour) else colour)
