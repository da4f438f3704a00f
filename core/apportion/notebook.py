"""A result as a notebook shows it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from plotly.graph_objects import Figure

from apportion import analyses, wording
from apportion.report.blocks import Chart
from apportion.report.document import template
from apportion.results import CLAIMS, Measure, Result

_MOST_ITEMS = 20  # Of one measure: about a screenful. A hundred drivers have 4,950 synergies.
_WRITERS: dict[str, Callable[[float], str]] = {
    "share": wording.percent,
    "probability": wording.probability,
}


class _ShownMeasure(NamedTuple):
    measure: Measure
    rows: list[tuple[str, str, str]]
    """Each item, estimate and interval."""
    left_out: int


def html(result: Result) -> str:
    return template("notebook.html").render(
        result=result, claim=CLAIMS[result.claim], measures=_shown_measures(result)
    )


def charts(result: Result) -> dict[str, Figure]:
    for each in (analysis.implementation for analysis in analyses.every()):
        if section := {each.result: each.section, **each.other_sections}.get(type(result)):
            blocks = section(result).shown.blocks
            return {block.title: block.figure for block in blocks if isinstance(block, Chart)}
    return {}


def _shown_measures(result: Result) -> Iterator[_ShownMeasure]:
    declared = {measure.key: measure for measure in result.declared_measures()}
    for key in result.table["measure"].unique():
        measure = declared.get(key, Measure(key, key))  # A saved result keeps no titles.
        write = _WRITERS.get(measure.unit, wording.number)
        table = result.measure(key)
        rows = [
            (item, write(estimate), wording.interval(lower, upper, write))
            for item, estimate, lower, upper in table.head(_MOST_ITEMS).itertuples()
        ]
        yield _ShownMeasure(measure, rows, len(table) - len(rows))
