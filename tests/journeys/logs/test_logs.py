import os
import shutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from apportion.errors import InputError
from apportion.journeys import JourneySettings, LogFile, analyse_journeys, prepare_journeys
from apportion.journeys.logs import engines, prepare, sources
from apportion.journeys.settings import METHODS
from apportion.samples.journey_streams import simulate_stream
from apportion.samples.journeys import COLUMNS, simulate_journeys

DESCRIPTIVE = tuple(method for method in METHODS if method != "incremental")
EVERYTHING = JourneySettings(
    **COLUMNS,
    traits=("tier", "score"),
    value="revenue",
    look_back_days=6,
    repeats="collapse",
    groups={"Email": "Direct"},
    methods=DESCRIPTIVE,
)
SHORT_LIVED_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
FOR_TINY_DATA = {
    "shuffle.partitions": 1,
    "adaptive.enabled": "false",
    "codegen.wholeStage": "false",
    "codegen.factoryMode": "NO_CODEGEN",
    "constraintPropagation.enabled": "false",
    "ui.explainMode": "simple",
}
"""On so few rows, Spark's time goes on planning and compiling."""


def prepared(rows, **more):
    log = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, columns=list(COLUMNS))
    return prepare_journeys(log, JourneySettings(**COLUMNS | more))


def never_load():
    raise AssertionError("the file was not streamed")


@pytest.fixture(scope="module")
def log():
    return simulate_journeys(users=1500).table


@pytest.fixture(scope="module")
def busy_log(log):
    """Repeat conversions, ties in time, late conversions in rows of their own, and blanks."""
    busy = log.assign(user=[f"u{n % 700}" for n in log["user"]], time=log["time"].dt.floor("6h"))
    busy = busy.astype({"channel": str, "tier": str})
    own = (busy["converted"] == 1) & (busy.index % 2 == 0)
    busy.loc[own, "channel"] = None
    busy.loc[own, "time"] += pd.Timedelta(days=3, microseconds=1)
    busy.loc[::97, "user"] = None
    busy.loc[::89, "time"] = None
    return busy


def assert_same_journeys(one, other):
    assert one.written() == other.written()
    np.testing.assert_array_equal(one.ages, other.ages)
    np.testing.assert_array_equal(one.conversions, other.conversions)
    if one.traits is not None or other.traits is not None:
        pd.testing.assert_frame_equal(one.traits, other.traits)


def test_a_conversion_starts_a_new_journey_and_its_own_row_is_no_touch():
    found = prepared(
        [
            *(("u", 1, "a", 0), ("u", 3, "b", 0), ("u", 9, None, 1)),
            *(("u", 10, "c", 1), ("u", 11, None, 1), ("u", 12, "a", 0)),
            *((None, 1, "a", 0), (None, 2, "b", 1)),
        ]
    )
    assert found.journeys.written() == ["a > b", "c", "a"]
    assert found.journeys.ages.tolist() == [2, 0, 0, 0]
    assert found.journeys.conversions.tolist() == [1, 1, 0]
    assert found.conversions == 3
    assert "2 rows with no user (1 conversion)" in found.checks[0].seen


def test_models_measure_the_window_from_the_last_touch_and_rules_from_the_conversion():
    rows = [("u", 0, "a", 0), ("u", 10, "b", 0), ("u", 15, "c", 0), ("u", 20, None, 1)]
    found = prepared(rows, look_back_days=5)
    assert found.journeys.written() == ["b > c"]
    assert found.converters.written() == ["c"]


def test_ties_favour_no_channel_and_the_conversion_comes_last():
    rows = [(day, day, name, int(name == "c")) for day in range(600) for name in "cab"]
    paths = prepared(rows, conversion_row="touch").paths
    assert sorted(paths.written()) == ["a > b > c", "b > a > c"]
    assert paths.conversions.min() > 260


def test_ties_are_fair_where_every_user_has_the_same_date():
    rows = [(user, "2026-03-01", name, 0) for user in range(3000) for name in "abc"]
    paths = prepared(rows).paths
    assert paths.weights == pytest.approx([500] * 6, rel=0.15)


def test_lots_do_not_depend_on_how_users_and_channels_are_written():
    dated = simulate_journeys("dates_going_on", 1500).table.astype({"channel": str})

    def credit(table):
        found = analyse_journeys(table, JourneySettings(**COLUMNS, methods=("markov",)))
        return found.measure("markov")["estimate"].to_dict()

    assert credit(dated.assign(user=dated["user"].astype(str) + ".0")) == credit(dated)
    renamed = credit(dated.assign(channel=dated["channel"].str[::-1]))
    assert {name[::-1]: renamed[name] for name in renamed} == credit(dated)


def test_a_flag_on_every_row_of_a_converter_is_one_conversion(log):
    users = log.groupby("user")
    flagged = log.assign(
        **{name: users[name].transform("max") for name in ("converted", "revenue")}
    )
    found, expected = (prepared(each, traits=("tier",), value="revenue") for each in (flagged, log))
    assert_same_journeys(found.journeys, expected.journeys)
    assert (found.conversions, found.value) == pytest.approx((expected.conversions, expected.value))
    each_row = prepared(flagged, conversion_row="touch", order_rows="keep")
    assert each_row.conversions == flagged["converted"].sum()


def test_the_order_of_rows_changes_nothing_and_the_frame_is_left_alone(busy_log):
    shuffled = busy_log.sample(frac=1, random_state=0).iloc[:, ::-1]
    before = shuffled.copy()
    one, other = (analyse_journeys(each, EVERYTHING) for each in (busy_log, shuffled))
    pd.testing.assert_frame_equal(one.table, other.table, rtol=1e-12)
    assert_same_journeys(one.journeys, other.journeys)
    pd.testing.assert_frame_equal(shuffled, before)
    totals = one.by_journey().sum(numeric_only=True)
    for measure in ("linear", "time_decay_value", "shapley"):
        assert totals[measure] == pytest.approx(one.measure(measure)["estimate"].sum())


def test_journeys_are_the_same_with_or_without_traits(busy_log):
    """Without traits, DuckDB sorts only the rows from each user's first conversion on."""
    plain, with_traits = (prepared(busy_log, traits=t, value="revenue") for t in ((), ("tier",)))
    assert plain.journeys.written() == with_traits.journeys.written()
    np.testing.assert_allclose(plain.journeys.value, with_traits.journeys.value)
    pd.testing.assert_frame_equal(plain.details, with_traits.details)


@pytest.mark.parametrize("label", [None, "Purchase", "/thanks", "Direct", "the one before"])
def test_a_conversion_in_a_row_of_its_own_leaks_nothing(log, label):
    log = log.astype({"channel": str})
    sales = log[log["converted"] == 1]
    channel = sales["channel"] if label == "the one before" else label
    own = sales.assign(time=sales["time"] + pd.Timedelta(hours=5), channel=channel)
    found = prepared(pd.concat([log.assign(converted=0), own]), traits=("tier",))
    assert_same_journeys(found.journeys, prepared(log, traits=("tier",)).journeys)


@pytest.mark.parametrize(
    ("labels", "delay"),
    [
        (["Email", "Direct", "Paid search"], "1min"),
        ([None, "Direct"], "2D"),
        (["(not set)", "same"], "2D"),
        (["Email", *["same"] * 5], "2D"),
    ],
)
def test_nor_does_one_whose_channel_is_filled_in_unevenly(labels, delay):
    log = simulate_journeys(users=3000).table.astype({"channel": str})
    sales = log[log["converted"] == 1]
    channel = pd.Series(np.resize(np.array(labels, object), len(sales)), sales.index)
    channel = channel.mask(channel == "same", sales["channel"])
    own = sales.assign(time=sales["time"] + pd.Timedelta(delay), channel=channel)
    found = prepared(pd.concat([log.assign(converted=0), own]))
    assert found.journeys.written() == prepared(log).journeys.written()


def as_events(log):
    """Each visit has a few rows, and one that converts has three more."""
    rows = np.random.default_rng(0).integers(1, 5, len(log)) + 3 * log["converted"]
    events = log.loc[log.index.repeat(rows)]
    left = events.groupby(level=0).cumcount(ascending=False)
    time = events["time"] - pd.to_timedelta(left, "ms")
    return events.assign(time=time, converted=events["converted"] * (left == 0))


def test_the_events_of_a_visit_are_one_touch_where_converting_adds_to_them(log):
    found = prepared(as_events(log), traits=("tier",))
    assert_same_journeys(found.journeys, prepared(log, traits=("tier",), repeats="visits").journeys)
    assert 0.99 * len(log) < len(found.journeys.codes) < len(log)
    kept = prepared(as_events(log), repeats="keep", conversion_row="touch")
    assert len(kept.journeys.codes) == len(as_events(log))


def test_bursts_that_say_nothing_of_converting_all_count(log):
    echoes = log.assign(time=log["time"] - pd.Timedelta("1ms"), converted=0)
    assert len(prepared(pd.concat([log, echoes])).journeys.codes) == 2 * len(log)


def test_converters_whose_journeys_are_merely_longer_keep_their_last_touch():
    rng = np.random.default_rng(0)
    lengths = [3] * 100 + [1] * 600 + [3] * 100
    rows = [
        (user, step, rng.choice(list("abcd")), int(user < 100 and step == 2))
        for user, length in enumerate(lengths)
        for step in range(length)
    ]
    assert prepared(rows).journeys.lengths.sum() == len(rows)


def test_a_channel_that_only_ever_closes_is_still_a_channel():
    rows = [(u, t, c, t) for u in range(60) for t, c in enumerate(["Search", "Direct"])]
    rows += [(u, 0, "Search", 0) for u in range(60, 200)]
    assert sorted(prepared(rows).paths.written()) == ["Search", "Search > Direct"]


def test_traits_that_are_known_only_after_converting_are_set_aside(log):
    spent = log.groupby("user")["revenue"].transform("sum")
    late = {
        "plan": np.where(log["converted"], "gold", None),
        "status": np.where(log["converted"], "customer", "prospect"),
        "customer_number": log["user"].astype(str).radd("c").where(spent > 0),
        "lifetime_value": spent,
        "has_ever_bought": (spent > 0) | (log["user"] % 25 == 0),
    }
    found = prepared(log.assign(**late), traits=("tier", "score", *late))
    assert list(found.journeys.traits) == ["score", "tier"]
    assert sum(check.name == "Traits" for check in found.checks) == 5


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_streamed_in_shards_a_file_gives_what_its_frame_does(busy_log, kind, tmp_path, monkeypatch):
    file = tmp_path / f"log.{kind}"
    getattr(busy_log, f"to_{kind}")(file, index=False)
    expected = analyse_journeys(busy_log, EVERYTHING)
    monkeypatch.setattr(sources, "STREAMED_BYTES", 0)
    monkeypatch.setattr(prepare, "SHARD_ROWS", 3000)
    whole = analyse_journeys(LogFile(file, read=never_load), EVERYTHING)
    pd.testing.assert_frame_equal(whole.table, expected.table)
    assert_same_journeys(whole.journeys, expected.journeys)
    sampled = EVERYTHING.model_copy(update={"sample_rows": 2000})
    aggregated = analyse_journeys(LogFile(file, read=never_load), sampled)
    assert 0.25 < len(aggregated.journeys) / len(whole.journeys) < 0.5
    assert aggregated.table["estimate"].tolist() == pytest.approx(whole.table["estimate"].tolist())


@pytest.mark.parametrize(
    ("times", "streams"),
    [
        (["1773306000000000", "1773392400000000"], True),
        (["2026-03-28T10:00:00+01:00", "2026-03-29T10:00:00+02:00"], True),  # One local day.
        (["2026-03-28T10:00:00+01:00", "2026-03-29T04:00:00-05:00"], True),  # Two places: UTC.
        (["2026-03-12", "2026-03-13"], True),
        (["13/03/2026 10:00", "14/03/2026 10:00"], False),
        (["20260331", "20260401"], False),
        (["2026033110", "2026040110"], False),
        (["202603311030", "202604011030"], False),
        (["2026-03-12 12:00:00 AM", "2026-03-13 00:00:00 AM"], False),
    ],
)
def test_times_mean_the_same_on_every_route(times, streams, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "STREAMED_BYTES", 0)
    file = tmp_path / "log.csv"
    file.write_text("user,time,channel,converted\n u,{},a,No\nu,{},b,YES\n".format(*times))
    source = LogFile(file, read=never_load if streams else None)
    journeys = prepare_journeys(source, JourneySettings(**COLUMNS)).journeys
    assert (journeys.ages.tolist(), journeys.conversions.tolist()) == ([1, 0], [1])


def test_a_zone_that_first_shows_late_in_a_streamed_file_is_not_ignored(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "STREAMED_BYTES", 0)
    rows = "x,2026-03-01 01:00:00,a,0\n" * 5100
    late = "u,2026-03-01 10:00:00+05:00,a,0\nu,2026-03-01 06:00:00+00:00,b,1\n"
    (file := tmp_path / "log.csv").write_text(f"user,time,channel,converted\n{rows}{late}")
    assert prepare_journeys(file, JourneySettings(**COLUMNS)).converters.written() == ["a > b"]


def test_streamed_values_are_read_as_the_reader_would(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "STREAMED_BYTES", 0)
    file, settings = tmp_path / "log.csv", JourneySettings(**COLUMNS, value="revenue")
    text = "user;time;channel;converted;revenue\nu;2026-03-12;a;0;7\nu;2026-03-13;a;1;{}\n"
    for written, read in (("1200.5", never_load), ("1.200,5", None)):
        file.write_text(text.format(written))
        found = prepare_journeys(LogFile(file, read=read), settings)
        assert found.value == 1200.5
        assert any("value of 7" in check.seen for check in found.checks)
    file.write_text(text.format("1.200"))
    with pytest.raises(InputError, match="could mean"):
        prepare_journeys(file, settings)


@pytest.mark.parametrize("last_row", ['u,2026-03-13,b,1,"$1,200.50"', "u,2026-03-13,b,1,1,200.5"])
def test_a_file_that_turns_untidy_goes_to_the_reader(last_row, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "STREAMED_BYTES", 0)
    file = tmp_path / "log.csv"
    rows = "u,2026-03-12,a,0,0\n" * 6000
    file.write_text(f"user,time,channel,converted,revenue\n{rows}{last_row}\n")
    settings = JourneySettings(**COLUMNS, value="revenue")
    if "$" in last_row:
        assert prepare_journeys(file, settings).value == 1200.5
    else:
        with pytest.raises(InputError, match=r"6,?002"):
            prepare_journeys(file, settings)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("u", "soon", "a", 1), "not a date"),
        (("u", 1, "a", "click"), "Name the events"),
        ((None, 1, "a", 1), "no journeys"),
        (("u", None, "a", 1), "no journeys"),
    ],
)
def test_bad_logs_are_refused_with_their_cause(row, cause):
    with pytest.raises(InputError, match=cause):
        prepared([row])


def untidy_folder(log, folder):
    """Parts of the log as jobs leave them. Returns the frame that they add up to."""
    parts = [log.iloc[n::3].astype({"channel": str, "tier": str}) for n in range(3)]
    parts[0] = parts[0].assign(revenue=parts[0]["revenue"].astype(int))
    saved = {
        "day=1/a.parquet": parts[0],
        "day=1/b.parquet": parts[1].iloc[:, ::-1].astype({"user": str, "converted": bool}),
        "day=2/000000_0": parts[2].rename(columns={"channel": "Channel"}),
        "_temporary/0/part-0.parquet": log.assign(user=log["user"] + 10**6),
        "day=2/.c.parquet": log.assign(user=log["user"] + 10**7),
    }
    for name, part in saved.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        part.to_parquet(folder / name, index=False, coerce_timestamps="us")
    for name in ("_SUCCESS", "notes.txt"):
        (folder / name).touch()
    return pd.concat(parts)


def test_a_folder_is_its_finished_files_whatever_their_types(log, tmp_path):
    whole = untidy_folder(log, folder := tmp_path / "touches [new]")
    found, expected = (analyse_journeys(source, EVERYTHING) for source in (folder, whole))
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert found.prepared.value == pytest.approx(whole["revenue"].sum())
    assert sorted(found.journeys.written()) == sorted(expected.journeys.written())
    assert "_temporary/0/part-0.parquet, day=2/.c.parquet and notes.txt" in found.checks[0].seen


def test_spark_agrees_with_duckdb(log, busy_log, tmp_path, monkeypatch):
    if not (find_spec("pyspark") and shutil.which("java")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs pyspark and Java")
    monkeypatch.setattr(sources, "STREAMED_BYTES", 0)
    whole = untidy_folder(log, folder := tmp_path / "touches [new]")
    crawled = log.assign(user="robot", time=log["time"].min() + pd.to_timedelta(log.index, "s"))
    rare = busy_log.iloc[1:3].assign(channel=["Print", "Radio"])
    busy_log = pd.concat([busy_log, crawled, rare], ignore_index=True)
    busy_log.to_parquet(parquet := tmp_path / "log.parquet", index=False)
    busy_log.to_csv(csv := tmp_path / "log.csv", index=False)
    dated = busy_log.assign(time=busy_log["time"].dt.floor("7D"))
    assert "Going on after converting" in [check.name for check in prepared(dated).checks]
    stream = simulate_stream("most_convert", 500).table
    stream = pd.concat([stream, stream[stream["converted"] == 1].assign(revenue=1.0)])
    stream.to_parquet(streamed := tmp_path / "stream.parquet", index=False)
    of_orders = JourneySettings(**COLUMNS, value="revenue", methods=["incremental"])
    sampled = EVERYTHING.model_copy(update={"sample_rows": 2000})
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", SHORT_LIVED_JAVA)
    with engines.spark("local[2]") as connection:  # One session serves all runs.
        for name, value in FOR_TINY_DATA.items():
            connection.raw_sql(f"SET spark.sql.{name} = {value}")
        by_visit = EVERYTHING.model_copy(update={"repeats": "visits"})
        for file, settings, read, frame in (
            (folder, EVERYTHING, never_load, whole),
            (parquet, sampled, never_load, busy_log),
            (csv, by_visit, never_load, busy_log),
            (csv, EVERYTHING, dated.copy, dated),
            (streamed, of_orders, never_load, stream),
        ):
            on_spark = LogFile(file, "spark", "local[2]", read, may_stream=read is never_load)
            found, expected = (analyse_journeys(s, settings) for s in (on_spark, frame))
            pd.testing.assert_frame_equal(found.table, expected.table, rtol=1e-9)
            assert_same_journeys(found.journeys, expected.journeys)
