"""The blocks of a recommender's log."""

from apportion.charts import shocks as charts
from apportion.charts.impact import intervals
from apportion.impact import ShocksResult
from apportion.impact.shocks.analysis import BROKEN, VALID
from apportion.impact.shocks.measures import CAUSAL_RATE, PLAIN_RATE, PLAIN_RATE_IN_VALID_SHOCKS
from apportion.report import impact
from apportion.report.blocks import Chart, Section, Table

_EXAMPLES = {
    VALID: ("A valid shock", "Direct visits to “{1}” stay flat while “{0}” surges."),
    BROKEN: (
        "A shock that is set aside",
        "Direct visits to “{1}” move with “{0}”: demand is shared.",
    ),
}


def rates(result: ShocksResult) -> Chart:
    frame = impact.by_title(result, PLAIN_RATE, PLAIN_RATE_IN_VALID_SHOCKS, CAUSAL_RATE)
    figure = intervals({"Rate": frame}, "Click-through rate", percent=True, bars=True)
    caption = "The plain rate includes visitors who would have found the other product anyway."
    return Chart(
        "Causal against plain click-through", figure.update_xaxes(tickformat=".1%"), caption
    )


def examples(result: ShocksResult) -> tuple[Chart, ...]:
    return tuple(
        Chart(title, charts.window(rows), seen, seen)
        for verdict, (title, caption) in _EXAMPLES.items()
        if (rows := result.examples.get(verdict)) is not None
        for seen in [caption.format(*rows[["product", "recommended"]].iloc[0])]
    )


def found(result: ShocksResult) -> Table:
    names = {
        "product": "Product",
        "recommended": "Recommended",
        "period": "Peak",
        "verdict": "Verdict",
        "p_value": "p",
        "extra_visits": "Extra visits",
        "rate": "Rate",
    }
    frame = result.shocks[list(names)].astype(dict.fromkeys(list(names)[:3], str))
    terms = {
        "p": "Small where direct visits moved with the shock.",
        "Rate": "Extra referred visits ÷ extra visits.",
    }
    return Table(
        "Every shock",
        frame.rename(columns=names),
        formats={"Rate": "percent", "p": "probability"},
        terms=terms,
        finding=f"{(frame['verdict'] == VALID).sum():,} of {len(frame):,} shocks are valid",
    )


def section(result: ShocksResult) -> Section:
    return Section(
        "Recommendations",
        result,
        (rates(result), *examples(result), found(result)),
        assumptions=(
            "Any demand that the two products share shows in the recommended one's direct visits.",
            "Visitors who come in a shock click as other visitors do.",
        ),
    )
