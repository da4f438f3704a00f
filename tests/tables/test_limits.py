"""Small files that would unpack to huge ones are refused within a cap on memory and time."""

import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from apportion.errors import InputError
from apportion.projects import Project
from apportion.tables import read_table
for path in sys.argv[1:]:
    try:
        Project.open(path) if path.endswith(".apportion") else read_table(path)
    except InputError as error:
        print(error)
"""


def claiming_5_gb(path, member):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, bytes(1000))
        archive.getinfo(member).file_size = 5 * 10**9


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_input_past_a_limit_is_refused_before_the_work(tmp_path, monkeypatch):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(2_100_000_000)
    (tmp_path / "wide.csv").write_text(",".join(f"c{n}" for n in range(50_000)) + "\n1\n")
    (tmp_path / "blank.csv").write_text(",".join(f"c{n}" for n in range(4000)) + "\n" * 10**6)
    claiming_5_gb(tmp_path / "packed.xlsx", "xl/worksheets/sheet1.xml")
    claiming_5_gb(tmp_path / "packed.apportion", "project.json")
    with xlsxwriter.Workbook(tmp_path / "sparse.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(100_000, 4000, 1)
    repeated = pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int32), ["x" * 10**5])
    pq.write_table(pa.table({"a": repeated}), tmp_path / "repeated.parquet", store_schema=False)
    files = sorted(tmp_path.glob("*.*"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    run = subprocess.run([sys.executable, "-c", CAPPED, *files], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert ["past the limit" in line for line in run.stdout.splitlines()] == [True] * len(files)
