"""A user's own arcs, from an XMLBIF or BIF file or from a pgmpy graph."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from apportion.drivers.network.export import identifiers
from apportion.drivers.network.fit import TIME
from apportion.drivers.network.written_out import HIDDEN_NODE
from apportion.drivers.settings import DriverSettings, NetworkOptions
from apportion.errors import InputError
from apportion.wording import listing

Arcs = list[tuple[str, str]]


def with_structure(settings: DriverSettings, source: Any) -> DriverSettings:
    """Settings whose network has the arcs of a file, of its bytes, or of a pgmpy graph.

    Only the arcs are taken. The states and the tables are fitted to your records.

    >>> from pgmpy.base import DAG
    >>> settings = DriverSettings(target="Sales", drivers=["TV", "Radio"], model="network")
    >>> with_structure(settings, DAG([("tv", "sales")])).network.required_arcs
    (('TV', 'Sales'),)
    """
    if isinstance(source, str | Path):
        try:
            source = Path(source).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read “{source}”: {error.strerror}.") from error
    arcs = _read_arcs(source) if isinstance(source, bytes) else list(source.edges())
    columns = [name for name in settings.columns if name != settings.date]
    options = NetworkOptions(learner="given", required_arcs=tuple(_among(columns, arcs)))
    return settings.model_copy(update={"network": options})


def _read_arcs(content: bytes) -> Arcs:
    from bs4.dammit import UnicodeDammit
    from pgmpy.readwrite import BIFReader, XMLBIFReader

    text = (
        UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    ).strip()
    try:
        if text.startswith("<"):
            edges = XMLBIFReader(string=text).edge_list
        else:
            if text.count("{") > text.count("}"):  # The reader would drop the last block's arcs.
                raise ValueError("cut short")
            # The reader overlooks a block whose closing brace is not right before a line feed.
            edges = BIFReader(string=re.sub(r"}(?!\s*;)", "}\n", text)).variable_edges
    except Exception as error:  # pgmpy's readers raise whatever their parsers meet.
        raise InputError("This is not a network in XMLBIF or BIF, or it is damaged.") from error
    return [(str(parent).strip(), str(child).strip()) for parent, child in edges]


def _among(columns: Sequence[str], arcs: Iterable[tuple[Any, Any]]) -> Arcs:
    """The arcs between the columns. One through the hidden nodes of an export is made direct."""
    import networkx as nx

    graph = nx.DiGraph([(str(parent), str(child)) for parent, child in arcs])
    if not graph.edges:
        raise InputError("The structure has no arcs. It must be a network in XMLBIF or BIF.")
    if not nx.is_directed_acyclic_graph(graph):
        loop = " → ".join(parent for parent, _ in nx.find_cycle(graph))
        raise InputError(f"The structure's arcs form a loop: {loop}, and back.")
    known = {node: _column_for(node, columns) for node in graph}
    ours = tuple(map(_plain, (HIDDEN_NODE, TIME)))
    for node in [n for n in known if known[n] is None and _plain(n).startswith(ours)]:
        if _plain(node).startswith(ours[0]):
            graph.add_edges_from([(a, b) for a in graph.pred[node] for b in graph.succ[node]])
        graph.remove_node(node)
    if unknown := [node for node in graph if known[node] is None]:
        raise InputError(
            f"The structure names {listing(unknown)}, but the variables are "
            f"{listing(columns, most=20)}. Give each node's column a role, or rename the node."
        )
    return sorted((str(known[parent]), str(known[child])) for parent, child in graph.edges)


def _column_for(node: str, columns: Sequence[str]) -> str | None:
    """By its name, by its name in an export, or else whatever the case and punctuation."""
    for spellings in (columns, identifiers(columns)):
        if node in spellings:
            return columns[spellings.index(node)]
    alike = [name for name in columns if _plain(name) == _plain(node)]
    return alike[0] if len(alike) == 1 else None


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
