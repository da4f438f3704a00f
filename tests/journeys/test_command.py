import sys

import pandas as pd
import pytest

from apportion.errors import InputError
from apportion.journeys import JourneySettings, analyse_journeys

PATHS = pd.DataFrame({"path": ["a > b", "=b"], "won": [4, 2], "lost": [4, 10]})
OPTIONS = ("--path", "path", "--conversions", "won", "--non-conversions", "lost")


def estimates(run, measure):
    assert run.status == 0, run.err
    return run.table.loc[measure, "estimate"].to_dict()


def test_the_published_figures_of_channel_attribution(command, shared):
    run = command(
        *("journeys", shared / "data/channelattribution_Data.csv", "--path", "path"),
        *("--conversions", "total_conversions", "--non-conversions", "total_null", "--order", 1),
    )
    alpha = [estimates(run, rule)["alpha"] for rule in ("first_touch", "last_touch", "linear")]
    assert alpha == pytest.approx([6308, 8447, 7574.7186], abs=5e-5)
    markov = [estimates(run, "markov")[name] for name in ("alpha", "iota", "eta", "mi")]
    assert markov == pytest.approx([5344.9477, 3884.6147, 3340.8474, 1.7224], abs=5e-5)


def test_google_analytics_exports(command, shared):
    run = command(
        *("journeys", shared / "exports/ga4_paths.csv"),
        *("--path", "Primary channel group path", "--conversions", "Key events"),
    )
    linear = {"Organic Search": 15, "Direct": 65 / 3, "Paid Search": 40 / 3, "Email": 10}
    assert estimates(run, "linear") == pytest.approx(linear)
    assert "does not apply" in run.err
    run = command(
        *("journeys", shared / "exports/ua_paths.csv", "--path", "MCF Channel Grouping Path"),
        *("--conversions", "Conversions", "--value", "Conversion Value"),
    )
    assert sum(estimates(run, "markov").values()) == pytest.approx(1230)
    assert sum(estimates(run, "shapley_value").values()) == pytest.approx(13_700.75)
    for converted in ("event_name", "purchase_revenue"):
        run = command(
            *("journeys", shared / "exports/ga4_events.csv", "--user", "user_pseudo_id"),
            *("--time", "event_timestamp", "--channel", "manual_source", "--converted", converted),
        )
        assert estimates(run, "linear") == {"facebook": 0, "google": 1.5, "newsletter": 0.5}
        assert "2 rows with no user" in run.err


def test_a_log_in_which_one_user_converts_twice(command, shared):
    run = command(
        *("journeys", shared / "data/dp6_test_dataset.csv", "--user", "user_pseudo_id"),
        *("--time", "event_time", "--channel", "source_medium"),
        *("--converted", "is_conversion_purchase"),
    )
    assert estimates(run, "last_touch") == {"crm": 0, "direct": 4, "google_ads": 0, "seo": 0}


def test_extras_are_printed_and_each_journey_is_saved(command, tmp_path):
    saved = tmp_path / "credit.csv"
    extras = ("--cost", "=b=4", "--overlap", "--visitors", "--by-journey", saved)
    run = command("journeys", PATHS, *OPTIONS, "--method", "linear", *extras)
    assert estimates(run, "linear_roi") == {"=b": 0.5}
    assert estimates(run, "overlap")["a × b"] == 1
    assert estimates(run, "visitor_rate")["a"] == 0.5
    by_channel = pd.read_csv(saved).set_index("channel")["linear"].to_dict()
    assert by_channel == {"a": 2, "b": 2, "'=b": 2}


def test_costs_are_read_as_a_files_numbers_are(command):
    run = command("journeys", PATHS, *OPTIONS, "--method", "linear", "--cost", "a=$1,000")
    assert estimates(run, "linear_roi") == {"a": 0.002}


def test_without_jax_only_the_networks_are_refused(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    assert estimates(command("journeys", PATHS, *OPTIONS), "last_touch")["b"] == 4
    run = command("journeys", PATHS, *OPTIONS, "--method", "lstm")
    assert (run.status, "need JAX" in run.err) == (2, True)


def test_messages_name_options_only_on_the_command_line(command):
    table = PATHS.assign(path=["a, b", "b"])
    assert "(Option: --separator)" in command("journeys", table, *OPTIONS).err
    with pytest.raises(InputError, match=r"Give it as the separator\.$"):
        analyse_journeys(table, JourneySettings(path="path", conversions="won"))


def test_the_reference_logs_with_faults(command, shared):
    columns = [f"--{name}={name}" for name in ("user", "time", "channel", "converted")]
    for name, measure, total in (
        ("touches_dup.csv", "linear", 166),
        ("parquet_temporary", "linear", 314),
        ("parquet_types", "linear_value", 219.8),
    ):
        more = ["--value=value"] * measure.endswith("value")
        run = command("journeys", shared / "faults" / name, *columns, *more, "--method=linear")
        assert sum(estimates(run, measure).values()) == pytest.approx(total)


def test_a_report_is_saved(command, tmp_path):
    assert command("journeys", PATHS, *OPTIONS, "--report", tmp_path / "report.html").status == 0
    assert "The methods side by side" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "Choose the user column"),
        (("--path", "path"), "Choose the conversions column"),
        (("--path", "route", "--conversions", "won"), "no column “route”"),
        ((*OPTIONS, "--user", "won"), "Choose one shape"),
        ((*OPTIONS, "--order", 0), "order"),
        ((*OPTIONS, "--cost", "a=much"), "not a number. (Option: --cost)"),
        ((*OPTIONS, "--method", "incremental"), "does not apply"),
    ],
)
def test_bad_calls_exit_with_the_cause(command, options, cause):
    run = command("journeys", PATHS, *options)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err


def test_a_holdout_test_calibrates_its_channel_and_a_bad_one_is_refused(command, tmp_path):
    table = pd.DataFrame({"path": ["a > b", "b", "a"], "won": [90, 30, 50], "lost": 400})
    table.to_csv(file := tmp_path / "paths.csv", index=False)
    options = "journeys", file, *OPTIONS, "--method", "incremental", "--holdout", "a"
    halved = command(*options, "470", "10", "9.9", "10.1")  # The table has 940 touches of a.
    assert estimates(halved, "incremental")["a"] == pytest.approx(20, abs=0.1)
    assert "interval must lie around" in command(*options, "all", "10", "11", "12").err
