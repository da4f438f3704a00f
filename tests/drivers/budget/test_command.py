import pandas as pd
import pytest

ROLES = ["--target", "sales", "--driver", "a=b:c", "--driver", "video", "--driver", "fee"]
ROLES += ["--confounder", "weather", "--cost", "video=video cost", "--model", "network"]


@pytest.fixture
def file(table):
    return table.rename(columns={"tv": "a=b:c"}).assign(fee=25)


def test_the_csv_holds_the_agreed_measures(command, file, tmp_path):
    options = ["--bounds", "a=b:c=50:90", "--total", "150", "--what-if", "video=0"]
    done = command("budget", file, *ROLES, *options, "--frontier", tmp_path / "frontier.csv")
    found = done.table["estimate"]
    assert found.index.is_unique
    for measure in ("spend_now", "spend_planned", "roi", "marginal_roi"):
        assert set(found[measure].index) == {"a=b:c", "video", "fee"}
    assert found["spend_now"].to_dict() == pytest.approx(
        {"a=b:c": file["a=b:c"].mean(), "video": file["video cost"].mean(), "fee": 25}
    )
    assert found["spend_planned"].sum() == pytest.approx(150)
    assert 50 <= found["spend_planned", "a=b:c"] <= 90
    assert found["expected_what_if", "(target)"] < found["expected_now", "(target)"]
    assert "Limits that bind" in done.err
    frontier = pd.read_csv(tmp_path / "frontier.csv").set_index(["total"])["expected"]
    assert found["expected_planned", "(target)"] in frontier.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--total", "1e6"], "feasible range"),
        (["--total", "-5"], "total"),
        (["--bounds", "nobody=1:2"], "nobody"),
        (["--free", "video"], "more than one cost"),
    ],
)
def test_bad_input_gets_its_cause_and_status_two(command, file, options, message):
    done = command("budget", file, *ROLES, *options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_a_horizon_gives_totals_and_a_schedule_that_reads_back(command, file, tmp_path):
    dated = file.head(60).assign(week=pd.date_range("2024-01-01", periods=60, freq="7D"))
    pd.DataFrame({"week": ["2025-02-24"], "weather": [30]}).to_csv(tmp_path / "f.csv", index=False)
    options = [*ROLES, "--date", "week", "--horizon", "4", "--total", "500"]
    options += ["--future", tmp_path / "f.csv", "--dark", "2025-03-03", "2025-03-03", "video"]
    options += ["--weekly-bounds", "(all)=:200", "--bounds", "a=b:c=250:"]
    saved = ["--schedule", tmp_path / "s.csv", "--calendar", tmp_path / "c.xlsx"]
    found = command("budget", dated, *options, *saved).table["estimate"]
    schedule = pd.read_csv(tmp_path / "s.csv", index_col="week")
    assert schedule.sum().to_dict() == pytest.approx(found["spend_planned"].to_dict())
    assert schedule.sum(axis=None) == pytest.approx(500)
    assert schedule.loc["2025-03-03", "video"] == 0
    assert schedule.sum(axis=1).max() <= 200 + 1e-6
    again = command("budget", dated, *options, "--scenario", tmp_path / "c.xlsx").table["estimate"]
    assert again["gain_what_if", "(target)"] == pytest.approx(found["gain", "(target)"])
