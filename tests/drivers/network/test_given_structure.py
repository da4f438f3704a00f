import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.estimators import TreeSearch

from apportion.drivers import DriverSettings
from apportion.drivers.network import fit_network, written_out
from apportion.drivers.network.export import xmlbif
from apportion.drivers.network.given_structure import with_structure
from apportion.drivers.records import prepare
from apportion.errors import InputError

SETTINGS = DriverSettings(
    target="Sales (€)", drivers=["TV spend", "広告", "Radio"], model="network"
)
BIF = """network mine { }
variable tv_spend { type discrete [ 2 ] { low, high }; }
variable Sales { type discrete [ 2 ] { low, high }; }
probability ( tv_spend ) { table 0.5, 0.5; }
probability ( Sales | tv_spend ) { (low) 0.9, 0.1; (high) 0.2, 0.8; }
"""


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    tv, radio = rng.integers(0, 4, (2, 900))
    ads = (tv + rng.integers(0, 2, 900)) // 2
    sales = 5 + tv + ads + radio + rng.normal(size=900)
    return pd.DataFrame(dict(zip(SETTINGS.columns, (sales, tv, ads, radio), strict=True)))


@pytest.mark.parametrize("most_cells", [10, 10**6])
@pytest.mark.parametrize("learner", ["structured", "tree_augmented"])
def test_an_export_comes_back_with_its_arcs_and_answers(table, monkeypatch, learner, most_cells):
    monkeypatch.setattr(written_out, "MOST_WRITTEN_CELLS", most_cells)
    settings = DriverSettings.parse(SETTINGS.model_dump() | {"network": {"learner": learner}})
    first = fit_network(prepare(table, settings))
    again = fit_network(prepare(table, with_structure(SETTINGS, xmlbif(first))))
    assert set(again.arcs) == set(first.arcs)
    assert again.predict([{}]) == pytest.approx(first.predict([{}]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bif_file_names_columns_loosely_and_leaves_out_the_rest(table, tmp_path, encoding):
    (path := tmp_path / "mine.bif").write_bytes(BIF.replace("\n", "\r\n").encode(encoding))
    network = fit_network(prepare(table, with_structure(SETTINGS, path)))
    assert network.arcs == [("TV spend", "Sales (€)")]
    assert network.left_out == ["広告", "Radio"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (BIF.replace("tv_spend", "Print").encode(), "names Print"),
        (b"<BIF><NETWORK>", "damaged"),
        (b"network n {\n}\nprobability ( b | a ) {\n  (x) 0.5,", "damaged"),
        (b"week,sales\n1,2\n", "XMLBIF or BIF"),
        (b"", "XMLBIF or BIF"),
        ("no such file.bif", "Cannot read"),
        (DAG(), "no arcs"),
    ],
)
def test_a_structure_that_does_not_fit_is_refused(source, reason):
    with pytest.raises(InputError, match=reason):
        with_structure(SETTINGS, source)


def test_the_command_takes_a_structure(command, table, tmp_path):
    (path := tmp_path / "mine.bif").write_text(BIF)
    roles = ["--target", SETTINGS.target, "--driver", "TV spend", "--driver", "Radio"]
    done = command("contributions", table, *roles, "--model", "network", "--structure", str(path))
    assert done.table.loc[("type1_data", "TV spend"), "lower"] > 0
    assert "does not link Radio" in done.err


def test_the_tree_is_the_one_that_pgmpy_learns(table):
    settings = DriverSettings.parse(
        SETTINGS.model_dump() | {"network": {"learner": "tree_augmented"}}
    )
    network = fit_network(prepare(table, settings))
    codes = pd.DataFrame({name: network.coded.codes(name) for name in network.names})
    search = TreeSearch(codes, root_node="Radio", n_jobs=1)
    theirs = search.estimate("tan", class_node=settings.target, show_progress=False)
    assert set(map(frozenset, theirs.edges())) == set(map(frozenset, network.arcs))
