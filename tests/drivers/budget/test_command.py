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
