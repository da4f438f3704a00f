"""The networks on logs that stop at the conversion, against the simulated truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from apportion.analyses._kept_networks import TrainedSettings, from_weights
from apportion.errors import DoesNotApplyError, InputError
from apportion.journeys import HoldoutTest, JourneySettings, analyse_journeys
from apportion.journeys.neural import SequenceSettings, analyse_sequences
from apportion.journeys.neural.credit import credit_channels
from apportion.journeys.neural.rows import moments_of
from apportion.projects.project import Project
from apportion.projects.reporting import project_report
from apportion.report.sequences import section, shaded_journey
from apportion.results import no_progress
from apportion.samples.journey_streams import StreamWorld, simulate_stream
from apportion.samples.journeys import COLUMNS, SimulatedChannel

CHANNELS = {
    "Brief": SimulatedChannel(1.2, 1.0),
    "Lasting": SimulatedChannel(0.6, 8.0),
    "Idle": SimulatedChannel(0.0, 1.0, chases=1.0),
}
LSTM = SequenceSettings(networks=("lstm",), most_rounds=5, level=0.99)


def prepared(log, **more):
    choices = {"traits": ["tier"], "methods": ["last_touch"]} | more
    return analyse_journeys(log, JourneySettings(**COLUMNS, **choices))


def check(result, name):
    return next(check for check in result.checks if check.name == name)


@pytest.fixture(scope="module")
def stream():
    return simulate_stream(StreamWorld(CHANNELS, hazard=0.005), 10_000, seed=100)


@pytest.fixture(scope="module")
def result(stream):
    return analyse_sequences(prepared(stream.table, value="revenue"), LSTM)


@pytest.fixture(scope="module")
def cut_short():
    """Most users convert, which stops their touches, and no channel does anything."""
    idle = dict.fromkeys(CHANNELS, SimulatedChannel(0.0, 1.0))
    return simulate_stream(StreamWorld(idle, hazard=0.04), 4000, seed=100).table


@pytest.fixture(scope="module")
def of_whole_journeys(cut_short):
    return analyse_sequences(prepared(cut_short, model="whole_journey"), LSTM)


def test_intervals_hold_the_truth_and_the_model_is_named(stream, result):
    for (channel, measure), true in stream.truth.items():
        row = result.row(channel, measure.replace("incremental", "lstm"))
        assert row.lower <= true <= row.upper
    assert result.row("Brief", "lstm").lower > result.row("Idle", "lstm").upper
    assert result.credits["lstm"].sum() == pytest.approx(sum(stream.effects.values()), rel=0.25)
    assert "hazard" in check(result, "Model").seen
    assert "fail" not in {check.verdict for check in result.checks}
    assert "How sure each network is" in [block.title for block in section(result).blocks]


def test_the_downloads_list_converters_and_add_up(result):
    listed, journeys = result.by_journey(), result.source.journeys
    totals = listed.groupby("channel")["lstm"].sum()[list(journeys.channels)]
    assert totals.to_numpy() == pytest.approx(result.credits["lstm"])
    assert not listed.loc[~listed["converted"], "lstm"].any()
    with pytest.raises(InputError, match="only journeys that converted"):
        result.by_touch("lstm", np.flatnonzero(journeys.nulls)[:1])


def test_a_touch_is_credited_at_the_moment_of_conversion(stream, result):
    touches, log = result.by_touch("lstm"), stream.table
    first = touches[touches["touch"] == 1].set_index("user")
    times = log.groupby("user")["time"].agg(np.ptp)[first.index.astype(int)]
    assert first["age_days"].to_numpy() == pytest.approx(times / pd.Timedelta("1D"), abs=1e-4)
    # The world's hazard with no touch is 0.005 a day for new customers, and 0.012 for loyal ones.
    assert 0.004 < first["base_chance"].median() < 0.014
    row = result.source.journeys.conversions.argmax()
    assert "in a day" in shaded_journey(result, row).caption


def test_wild_log_odds_overflow_nothing(result):
    moments, network = moments_of(result.source.prepared), result.entrants["lstm"].trained.final
    with np.errstate(over="raise", invalid="raise"):
        credit = credit_channels(replace(network, slope=2000.0), moments.rows, None, moments)
    assert np.isfinite(credit.removal.estimate).all()


def test_credit_that_cannot_be_believed_is_no_headline(of_whole_journeys):
    failed = check(of_whole_journeys, "Believable credit")
    assert failed.verdict == "fail"
    assert "touches stop at the conversion" in failed.seen
    assert "adds the most" not in of_whole_journeys.summary
    assert of_whole_journeys.claim == "descriptive"
    assert not section(of_whole_journeys).channels


def test_weights_from_whole_journeys_are_not_read_as_hazards(result, cut_short, of_whole_journeys):
    settings = TrainedSettings(**LSTM.model_dump(), trained=("lstm",))
    with pytest.raises(DoesNotApplyError, match="trained again"):
        from_weights(prepared(cut_short), settings, no_progress, of_whole_journeys.weights)
    both = settings.model_copy(update={"networks": ("lstm", "tcn"), "outdated": ("tcn",)})
    again = from_weights(result.source, both, no_progress, result.weights)
    assert "Temporal convolution" in check(again, "Outdated networks").seen
    pd.testing.assert_frame_equal(again.table, result.table)


def test_a_holdout_test_calibrates_removal_credit_and_its_download(stream, result):
    test = HoldoutTest(channel="Brief", lift=20, lower=15, upper=25)
    source = prepared(stream.table, value="revenue", holdouts=[test])
    tested = analyse_sequences(source, LSTM, weights=result.weights)
    assert tested.row("Brief", "lstm").estimate == pytest.approx(20, abs=1)
    assert tested.row("Lasting", "lstm") == result.row("Lasting", "lstm")
    assert check(tested, "Holdout test").verdict == "review"
    totals = tested.by_journey().groupby("channel")["lstm"].sum()
    assert totals["Brief"] == pytest.approx(tested.row("Brief", "lstm").estimate)


def test_the_report_names_networks_to_train_again_even_after_their_page_was_opened(cut_short):
    def page():
        from apportion.analyses.journeys import ANALYSIS
        from apportion.dashboard.journeys.sequences import trained_result
        from apportion.dashboard.shell import workspace

        trained_result(workspace.project().result(ANALYSIS))

    project = Project()
    project.load("journeys", cut_short)
    project.choices["journeys"] = COLUMNS | {"methods": ["last_touch"]}
    project.choices["sequences"] = {"trained": ["lstm"]}
    app = AppTest.from_function(page, default_timeout=120)
    app.session_state["project"] = project
    assert not app.run().run().exception
    assert app.button[0].label == "Train 5 networks"
    notes = project_report(project).notes
    assert any("“Sequence networks” is not in this report" in note for note in notes)
