"""An instrument's blocks."""

import pandas as pd

from apportion import wording
from apportion.charts import instrument as charts
from apportion.charts import style
from apportion.charts.impact import intervals
from apportion.impact import InstrumentResult
from apportion.impact.instrument.analysis import WEAK_F
from apportion.impact.instrument.measures import EFFECT, NAIVE_EFFECT
from apportion.report import impact
from apportion.report.blocks import Chart, Section, Table, first_sentence, titled


def effects(result: InstrumentResult) -> Chart:
    settings = result.settings
    frame = impact.by_title(result, NAIVE_EFFECT, EFFECT)
    axis = f"Change in {settings.outcome} for one more unit of {settings.treatment}"
    caption = (
        "The plain slope includes what hidden causes do to both. The instrument leaves that out."
    )
    return Chart(
        "Plain against instrumented",
        style.amounts(intervals({"Effect": frame}, axis), x="outcome"),
        caption,
    )


def diagram(result: InstrumentResult) -> Chart:
    caption = (
        "The instrument must move the treatment, be unrelated to the hidden causes, and reach the "
        "outcome by no other path. The last is the exclusion restriction."
    )
    settings = result.settings
    finding = f"The answer holds if {settings.outcome} is reached only through {settings.treatment}"
    return Chart("The causal diagram", charts.diagram(result), caption, finding)


def slopes(result: InstrumentResult) -> Chart:
    caption = "The points differ only by the instruments, so the line through them is the effect."
    return Chart(
        "Where the effect comes from",
        charts.slopes(result),
        caption,
        first_sentence(result.summary),
    )


def leaks(result: InstrumentResult) -> Chart:
    caption = "The effect and its interval if the exclusion restriction fails by so much."
    caption += _if_weak(result)
    return Chart("How far the restriction may fail", charts.leaks(result), caption, _room(result))


def tables(result: InstrumentResult) -> tuple[Table, Table]:
    level = result.settings.level
    kinds: pd.DataFrame = impact.with_bounds(result.by_errors.rename(index=str.title), "Effect")
    errors = Table(
        "Under each kind of errors",
        kinds.rename(columns={"standard_error": "Standard error"}).reset_index(names="Errors"),
        "Robust errors let the noise differ between rows; clustered ones let groups share it."
        + _if_weak(result),
        dict.fromkeys(("Effect", "From", "To", "Standard error"), "outcome"),
        terms=impact.interval_terms(level),
    )
    finding = first_sentence(result.summary)
    return titled(impact.figures("The figures", result, level), finding), titled(errors, finding)


def _if_weak(result: InstrumentResult) -> str:
    weak = min(result.measure(f)["estimate"].item() for f in ("first_stage_f", "robust_f")) < WEAK_F
    return " With an instrument this weak, these intervals are too narrow." if weak else ""


def _room(result: InstrumentResult) -> str:
    settings = result.settings
    leak = result.row(settings.treatment, "tolerable_leak").estimate
    return (
        f"The conclusion holds unless over {wording.percent(leak)} of the instruments' link with "
        f"{settings.outcome} takes another path."
    ) * bool(leak)


def section(result: InstrumentResult) -> Section:
    settings, room = result.settings, _room(result)
    return Section(
        "Instrument",
        result,
        (effects(result), diagram(result), slopes(result), leaks(result), *tables(result)),
        (room,) if room else (),
        (
            f"{wording.listing(settings.instruments)}: as good as random given the controls, "
            f"and reaching {settings.outcome} only through {settings.treatment}.",
            "The effect is that among the cases which the instruments move.",
        ),
    )
