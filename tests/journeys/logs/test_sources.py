"""A file gives the same journeys whether it is streamed or goes through the reader."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from apportion.journeys import JourneySettings, LogFile, prepare_journeys
from apportion.journeys.logs import sources
from apportion.samples.journeys import COLUMNS

OPTIONS = ("--user", "user", "--time", "time", "--converted", "converted", "--method", "linear")
LOG = pd.DataFrame(
    {
        "user": ["a", "a", "b", "c"],
        "time": pd.to_datetime([f"2026-03-0{day} 10:15:30" for day in (1, 2, 2, 3)]),
        "channel": ["Search", "Email", "Email", "Search"],
        "converted": [0, 1, 1, 0],
    }
)
LINEAR = {"Email": 1.5, "Search": 0.5}


def never_load(*_):
    raise AssertionError("the file was not streamed")


def credit(run, measure="linear"):
    assert run.status == 0, run.err
    return run.table.loc[measure, "estimate"].to_dict()


@pytest.fixture(autouse=True)
def every_file_is_long(monkeypatch):
    monkeypatch.setattr(sources, "STREAMED_BYTES", 0)


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_nested_field_is_streamed_by_the_command(command, tmp_path, monkeypatch, is_folder):
    nested = [{"source": name, "campaign": {"medium": name}} for name in LOG["channel"]]
    table = pa.Table.from_pandas(LOG.drop(columns="channel"))
    (folder := tmp_path / "log").mkdir()
    pq.write_table(table.append_column("traffic_source", pa.array(nested)), folder / "a.parquet")
    monkeypatch.setattr(LogFile, "load", never_load)
    for field in ("traffic_source.source", "traffic_source.campaign.medium"):
        file = folder if is_folder else folder / "a.parquet"
        assert credit(command("journeys", file, *OPTIONS, "--channel", field)) == LINEAR


def test_a_field_among_keys_and_values_goes_to_the_reader(command, tmp_path):
    pairs = [[{"key": "source", "value": name}] for name in LOG["channel"]]
    LOG.assign(params=pairs).to_parquet(file := tmp_path / "log.parquet")
    assert credit(command("journeys", file, *OPTIONS, "--channel", "params.source")) == LINEAR


@pytest.mark.parametrize("packing", ["zip", "gzip"])
def test_a_packed_log_goes_to_the_reader(command, tmp_path, packing):
    LOG.to_csv(file := tmp_path / "log.csv", index=False, compression=packing)
    assert credit(command("journeys", file, *OPTIONS, "--channel", "channel")) == LINEAR


@pytest.mark.parametrize("name", ["revenue_micros", "revenue"])
def test_value_in_micros_is_credited_in_whole_units(command, tmp_path, name):
    LOG.assign(revenue_micros=LOG["converted"] * 8_000_000).to_parquet(file := tmp_path / "a.pq")
    run = command("journeys", file, *OPTIONS, "--channel", "channel", "--value", name)
    assert credit(run, "linear_value") == {"Email": 12, "Search": 4}


def written(instants, zones):
    pairs = zip(instants, np.resize(zones, len(instants)), strict=True)
    return [instant.tz_convert(str(zone)).isoformat() for instant, zone in pairs]


@pytest.mark.parametrize(
    ("start", "step", "zones"),
    [
        ("2026-03-28 20:00", "131s", ["Europe/Berlin"]),
        ("2026-10-24 20:00", "131s", ["Europe/Berlin"]),
        ("2026-01-01 00:00", "1777min", ["Europe/London"]),
        ("2026-10-24 20:00", "131s", ["Europe/Berlin", "America/New_York"]),
        ("2026-06-01 00:00", "1h", ["Asia/Kolkata"]),
    ],
)
def test_offsets_that_change_with_the_clocks_are_read_alike(tmp_path, start, step, zones):
    rng, instants = np.random.default_rng(0), pd.date_range(start, periods=300, freq=step, tz="UTC")
    log = pd.DataFrame(
        {
            "user": rng.integers(20, size=300),
            "time": written(instants, zones),
            "channel": rng.choice(["a", "b", "c"], 300),
            "converted": rng.random(300) < 0.1,
        }
    )
    log.to_csv(file := tmp_path / "log.csv", index=False)
    streamed, read = (
        prepare_journeys(source, JourneySettings(**COLUMNS)).journeys
        for source in (LogFile(file, read=never_load), LogFile(file, may_stream=False))
    )
    assert streamed.written() == read.written()
    np.testing.assert_array_equal(streamed.ages, read.ages)
