import io
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import settings

from apportion.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("APPORTION_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared")
    return folder


@pytest.fixture
def command(capsys, tmp_path):
    """Runs `apportion ... --format csv`. A data frame among the arguments is saved as a CSV."""

    def saved(argument):
        if isinstance(argument, pd.DataFrame):
            argument.to_csv(tmp_path / "input.csv", index=False)
            return str(tmp_path / "input.csv")
        return str(argument)

    def run(*arguments):
        status = main([*map(saved, arguments), "--format", "csv"])
        out, err = capsys.readouterr()
        table = pd.read_csv(io.StringIO(out), converters={"item": str}) if out else None
        if table is not None:
            table = table.set_index(["measure", "item"]).sort_index()
        return SimpleNamespace(status=status, table=table, out=out, err=err)

    return run
