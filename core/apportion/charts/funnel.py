"""Pictures of what feeds what: the causal diagram, and the flow of the effects."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.drivers import DriverResult, DriverSettings
from apportion.drivers.data.causal_graph import CausalGraph, Feed
from apportion.drivers.funnel.paths import EffectPaths
from apportion.wording import count

_MOST_UNLINKED = 6  # Of one role. More would bury the links, so they share one mark.
_MOST_STREAMS = 12  # As many ribbons as can be told apart.


def causal_diagram(settings: DriverSettings, proposed: Collection[Feed] = ()) -> go.Figure:
    """A row for each variable. Each stands to the right of its feeders, and the target last."""
    graph = CausalGraph.of(settings) if settings.feeds else None
    linked = list(dict.fromkeys(name for link in settings.feeds for name in link))
    depths = dict.fromkeys(linked, 0)
    for name in graph.fed if graph else ():
        depths[name] = 1 + max(depths[feeder] for feeder, fed in settings.feeds if fed == name)
    roles = {
        "Driver": (settings.drivers, "circle", style.ACCENT),
        "Confounder": (settings.confounders, "square", style.MUTED),
        "Non-confounder": (settings.non_confounders, "diamond", style.BASE),
    }
    members = {role: _marks(role, names, linked) for role, (names, *_) in roles.items()}
    rows = sorted(linked, key=depths.__getitem__)
    rows += [name for names in members.values() for name in names if name not in linked]
    # The links step down. Other variables start below the last, so no arrow runs through a mark.
    last = max(depths.values(), default=0) + 1
    places = {name: complex(depths.get(name, last - 1), -row) for row, name in enumerate(rows)}
    places[settings.target] = complex(last + 0.3, -(len(linked or rows) - 1) / 2)

    causes = [(name, settings.target) for name in (*members["Driver"], *members["Confounder"])]
    said = [link for link in settings.feeds if link not in proposed]
    traces = [
        _arrows(places, causes, "", style.translucent(style.MUTED, 0.5), width=1.2),
        _arrows(places, said, "Feeds", style.CONTRAST),
        _arrows(places, list(proposed), "Seems to feed", style.CONTRAST, dash="dot"),
    ]
    labels = dict(zip(places, style.short_names(places, 28), strict=True))
    marks = {role: (members[role], symbol, colour) for role, (_, symbol, colour) in roles.items()}
    marks["Target"] = ([settings.target], "star", style.PALETTE[2])
    for role, (names, symbol, colour) in marks.items():
        spots = np.array([places[name] for name in names], complex)
        side = "middle right" if role == "Target" else "middle left"
        traces.append(
            go.Scatter(
                x=spots.real,
                y=spots.imag,
                name=role,
                mode="markers+text",
                marker={"symbol": symbol, "color": colour, "size": 18},
                text=[labels[name] for name in names],
                textposition=["bottom left" if depths.get(name) else side for name in names],
                hovertext=[style.literal(name) for name in names],
                hoverinfo="text",
            )
        )
    figure = style.figure(*(t for t in traces if len(t.x)), height=110 + 40 * max(len(rows), 3))
    margin = (last + 1) * (0.08 + max(map(len, labels.values())) / 110)
    return figure.update_layout(
        xaxis={"visible": False, "range": [-margin, last + 0.3 + margin]},
        yaxis={"visible": False, "range": [0.1 - len(rows), 0.6]},
    )


def flow(result: DriverResult, paths: EffectPaths, factor: int) -> go.Figure:
    """What passes through a driver leaves it as part of that driver's own, so it counts once."""
    drivers, target = result.settings.drivers, result.settings.target
    linked, sizes = {name for link in result.settings.feeds for name in link}, paths.direct[0]
    ranked = sorted(range(len(drivers)), key=lambda j: (drivers[j] not in linked, -abs(sizes[j])))
    ribbons = defaultdict[tuple[str, str, str], float](float)
    for j in ranked[: max(_MOST_STREAMS, len(linked))]:
        ribbons[drivers[j], drivers[j], target] += sizes[j]
    for (driver, cause), amount in paths.through.items():
        stops = [*_route(paths.graph, driver, cause), *([] if cause in drivers else [target])]
        for start, end in pairwise(stops):
            ribbons[driver, start, end] += amount
    drawn = [(*ribbon, amount) for ribbon, amount in ribbons.items() if abs(amount) > 0]
    nodes = list(dict.fromkeys(name for _, start, end, _ in drawn for name in (start, end)))
    colours = driver_colours(result)
    trace = go.Sankey(
        valueformat=style.HOVER_DIGITS,
        textfont={"shadow": "none", "size": 13},
        node={
            "label": style.short_names(nodes, 28),
            "color": [colours.get(name, style.MUTED) for name in nodes],
            "pad": 18,
            "thickness": 14,
            "line": {"width": 0},
        },
        link={
            "source": [nodes.index(start) for _, start, _, _ in drawn],
            "target": [nodes.index(end) for _, _, end, _ in drawn],
            "value": [factor * abs(amount) for *_, amount in drawn],
            "label": [f"{'From' if a > 0 else 'Lost to'} {style.literal(d)}" for d, *_, a in drawn],
            "color": [
                style.translucent(colours[driver] if amount > 0 else style.MUTED, 0.35)
                for driver, _, _, amount in drawn
            ],
        },
    )
    return style.figure(trace, height=int(np.clip(60 * len(nodes), 320, 640)))


def _marks(role: str, names: Sequence[str], linked: Collection[str]) -> list[str]:
    own = [name for name in names if name in linked]
    if (others := len(names) - len(own)) <= _MOST_UNLINKED:
        return list(names)
    return [*own, count(others, f"{'other ' * bool(own)}{role.lower()}")]


def _arrows(
    places: dict[str, complex],
    arrows: Sequence[Feed],
    name: str,
    colour: str,
    width: float = 2.5,
    dash: str = "solid",
) -> go.Scatter:
    gap = complex(np.nan, np.nan)
    path = np.array([(places[start], places[end], gap) for start, end in arrows], complex).ravel()
    heads = {"symbol": "arrow", "angleref": "previous", "standoff": 12, "color": colour}
    return go.Scatter(
        x=path.real,
        y=path.imag,
        name=name,
        mode="lines+markers",
        line={"color": colour, "width": width, "dash": dash},
        marker=heads | {"size": [0, 12, 0] * len(arrows)},
        hoverinfo="skip",
        showlegend=bool(name),
    )


def _route(graph: CausalGraph, driver: str, name: str) -> Iterator[str]:
    """From a driver to a variable, by way of any that all of the effect must pass."""
    moved = {driver, *graph.followers(driver)}
    first, *others = (feeder for feeder in graph.feeders(name) if feeder in moved)
    if others or first in graph.settings.drivers:
        yield driver
    else:
        yield from _route(graph, driver, first)
    yield name
