import pandas as pd
import pytest

from apportion import analyses
from apportion.report.blocks import Chart
from apportion.report.slides.deck import leading_blocks
from apportion.results import no_progress
from apportion.samples import cohort, experiment, geo, instrument, programmes, shocks, survey

MODULES = (cohort, experiment, instrument, programmes, shocks, survey)
SAMPLES = [*(sample for module in MODULES for sample in module.SAMPLES), geo.SAMPLES[0]]


def marked_up(choice, names):
    if isinstance(choice, list):
        return [marked_up(each, names) for each in choice]
    return names.get(choice, choice)


def flat(choices):
    for choice in choices.values():
        yield from choice if isinstance(choice, list) else [choice]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.key)
def test_each_sample_has_a_section_in_which_names_stay_text(sample):
    made, analysis = sample.simulate(), analyses.load(sample.analysis)
    names = {name: f"<i>{name}" for name in made.table.columns}
    table = made.table.rename(columns=names)
    untouched = table.copy()
    choices = {field: marked_up(choice, names) for field, choice in made.choices.items()}
    result = analysis.run(table, analysis.settings.parse(choices), no_progress)
    pd.testing.assert_frame_equal(table, untouched)
    assert "95% interval" in result.summary
    assert set(result.table["measure"]) <= {measure.key for measure in result.MEASURES}
    assert set(result.settings.named_columns) == set(table.columns) & {*flat(choices)}
    blocks = (section := analysis.section(result)).blocks
    assert len({block.title for block in blocks}) == len(blocks)
    leading = leading_blocks(section)
    assert {b.title for b in blocks if b.has_slide and not b.finding} <= {b.title for b in leading}
    charts = [block for block in blocks if isinstance(block, Chart)]
    assert charts
    for chart in charts:
        assert "<i>" not in str(chart.figure.to_plotly_json())
