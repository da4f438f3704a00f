"""No output replaces an input or another output, and the refusal comes before any work."""

import re
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from apportion.cli import _parser
from apportion.commands._paths import OutputPath

ROLES = "--target y --driver x"
LOG = "--user u --time t --channel c --converted k"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Inputs that cannot be analysed, so that any work would end in another message."""
    monkeypatch.chdir(tmp_path)
    Path("log/2026").mkdir(parents=True)
    for name in ("may.csv", "april.csv", "mix", "log/2026/part.parquet", "outside.parquet"):
        Path(name).write_text(name)
    Path("link.csv").symlink_to("may.csv")
    Path("twin.csv").hardlink_to("may.csv")
    Path("door").symlink_to("log")
    Path("log/linked.parquet").symlink_to("../outside.parquet")
    Path("dangling").symlink_to("x")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run mix --data may.csv --save may.csv", "is the file being read"),
        ("run mix --data april.csv may.csv --save log/../may.csv", "is the file being read"),
        ("run mix --workbook mix", "is the file being read"),
        ("run mix --save x --report x", "would both write"),
        ("run log --report log/project.json", "is in the folder being read"),
        (f"contributions may.csv {ROLES} --xmlbif link.csv", "is the file being read"),
        (f"contributions link.csv {ROLES} --per-record may.csv", "is the file being read"),
        (f"contributions may.csv {ROLES} --report twin.csv", "is the file being read"),
        (f"contributions may.csv {ROLES} --report x --per-record x", "--report and --per-record"),
        (f"contributions may.csv {ROLES} --report x --workbook dangling", "would both write"),
        (f"budget may.csv {ROLES} --frontier Plan.csv --projection plan.csv", "would both write"),
        (f"budget may.csv {ROLES} --frontier absent/x", "Its folder does not exist"),
        (f"budget may.csv {ROLES} --projection log", "It is a folder"),
        (f"journeys log {LOG} --by-journey log/2026/part.parquet", "is in the folder being read"),
        (f"journeys log {LOG} --by-journey door/new.csv", "is in the folder being read"),
        (f"journeys log {LOG} --by-journey outside.parquet", "is in the folder being read"),
    ],
)
def test_a_harmful_output_is_refused_first(files, command, line, cause):
    before = files()
    run = command(*line.split())
    assert (run.status, run.out, cause in run.err) == (2, "", True), run.err
    assert files() == before


def test_an_output_may_not_be_where_the_result_is_printed(files, command):
    with Path("out.csv").open("w") as out, redirect_stdout(out):
        run = command(*f"contributions may.csv {ROLES} --per-record out.csv".split())
    assert (run.status, "also takes what the command prints" in run.err) == (2, True)


def test_every_option_for_a_file_is_an_input_or_a_checked_output():
    (commands,) = (action.choices for action in _parser()._actions if action.metavar == "COMMAND")
    for name, parser in commands.items():
        for action in parser._actions:
            saves = re.match(r"(save|write)\b", action.help or "")
            is_output = action.type is OutputPath
            if saves or action.metavar in ("CSV", "FILE", "HTML", "PROJECT", "XLSX"):
                assert is_output or (action.type is Path and not saves), (name, action.dest)
