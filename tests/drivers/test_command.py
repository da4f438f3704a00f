import subprocess
import sys

import pandas as pd
import pytest

from apportion.cli import main
from apportion.samples.drivers import marketing_mix, synergy

ROLES = ["--target", "Y", "--driver", "X2", "--driver", "=a,b", "--neutral", "=a,b=0"]


@pytest.fixture
def table():
    return synergy(rows=400).table.rename(columns={"X1": "=a,b"})


def test_the_csv_holds_each_item_and_measure_once_with_names_verbatim(command, table):
    done = command("contributions", table, *ROLES, "--level", "0.9")
    each = "type1_data type1_model type2_data type2_model shapley final_share contribution_share"
    expected = {
        (m, d) for m in f"{each} direct_effect total_effect".split() for d in ("X2", "=a,b")
    }
    expected |= {(measure, "(base)") for measure in ("base_data", "base_model", "final_share")}
    expected |= {("contribution_share", item) for item in ("(base)", "(overlap)")}
    expected |= {("overlap", "(overlap)")}
    expected |= {(f"synergy_{basis}", "X2 × =a,b") for basis in ("data", "model")}
    assert sorted(done.table.index) == sorted(expected)
    assert done.out.startswith("item,measure,estimate,lower,upper\n")
    assert done.table.eval("lower <= estimate <= upper").all()
    assert "Held-out fit" in done.err


def test_the_readable_table_and_the_saved_files(table, tmp_path, capsys):
    table.to_csv(tmp_path / "in.csv", index=False)
    saved = ["--per-record", str(tmp_path / "out.csv"), "--model", "network"]
    assert main(["contributions", str(tmp_path / "in.csv"), *ROLES, *saved]) == 0
    assert "matters most" in capsys.readouterr().out
    each = pd.read_csv(tmp_path / "out.csv")
    assert len(each) == 400
    assert "'=a,b: final" in each


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--driver", "X9"], "X9"),
        (["--confounder", "X2"], "one role"),
        (["--neutral", "X2=low"], "must be a number"),
        (["--positive", "X2", "--negative", "X2"], "more than one sign"),
        (["--neutral", "=a,b=1"], "more than one neutral"),
        (["--level", "95"], "level"),
    ],
)
def test_bad_input_gets_its_cause_and_status_two(command, table, options, message):
    done = command("contributions", table, *ROLES, *options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_help_imports_nothing_heavy():
    script = (
        "import sys, apportion.cli as c; c._parser(); print({'numpy', 'pydantic'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_lift_test_on_the_command_line_is_followed(command):
    table = marketing_mix(days=120).table
    roles = ["--target", "Sales", "--driver", "Search", "--date", "Date"]
    test = [
        "--lift-test",
        "Search",
        "2023-02-01",
        "2023-02-28",
        "-20000",
        "-2000",
        "-2200",
        "-1800",
    ]
    plain, tested = (command("contributions", table, *roles, *more) for more in ([], test))
    assert "Lift test" in tested.err
    assert (
        tested.table.estimate["type1_data", "Search"] < plain.table.estimate["type1_data", "Search"]
    )
