"""Tables inside zips, gzip and nested Parquet; and tables handed back as they were written."""

import csv
import gzip
import io
import zipfile
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from apportion.cli import main
from apportion.errors import InputError, TooLargeError
from apportion.tables import ReadOptions, limits, read_table

ORDERS = b"day,total\n2025-01-01,5\n2025-01-02,7\n"
AS_WRITTEN = ReadOptions(as_written=True)


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(ORDERS, mtime=0),
        zipped({"orders.csv": ORDERS}),
        zipped({"a/": "", "a/o.CSV": ORDERS, "__MACOSX/a/._o.CSV": bytes(99), "a/.DS_Store": "x"}),
    ],
    ids=["gzip", "zip", "macOS"],
)
def test_a_compressed_table_reads_as_the_plain_one(content):
    reading = read_table(content)
    assert reading.table.equals(read_table(ORDERS).table)
    assert not reading.notes


def test_numbered_files_make_one_table_without_their_totals():
    later = b"day,total\n,200.5\n2025-01-03,100\n2025-01-04,100.5\n"
    content = zipped({"orders_10.csv": later, "orders_9.csv": ORDERS})
    whole = read_table(content)
    assert whole.table["total"].tolist() == [5, 7, 100, 100.5]
    part = read_table(content, ReadOptions(sheet=whole.sheets[1]))
    assert (part.table["total"].tolist(), part.sheets) == ([5, 7], whole.sheets)
    assert read_table(content, ReadOptions(sheet=whole.sheet)).table.equals(whole.table)


def test_other_files_are_named_and_can_be_chosen_down_to_a_sheet():
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        for name, value in {"May": 1, "June": 2}.items():
            pd.DataFrame({"a": ["x"], "b": value}).to_excel(writer, sheet_name=name, index=False)
    content = zipped({"orders.csv": ORDERS, "plan.xlsx": book.getvalue()})
    first = read_table(content)
    assert first.sheets == ("orders.csv", "plan.xlsx / May", "plan.xlsx / June")
    assert "not “orders.csv”" in first.notes[0]
    assert read_table(content, ReadOptions(sheet="plan.xlsx / June")).table["b"].tolist() == [2]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(ORDERS)[:-12], "damaged"),
        (zipped({"photo.png": "x"}), "holds no CSV"),
        (zipped({"a.csv": ORDERS}).replace(b"a.csv", b"b.csv", 1), "damaged"),
    ],
    ids=["cut short", "no table", "altered"],
)
def test_a_bad_archive_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.csv": content})])
def test_an_archive_past_the_limit_is_refused(pack, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PACKED_BYTES", len(ORDERS) - 1)
    with pytest.raises(TooLargeError):
        read_table(pack(ORDERS))


def test_a_command_chooses_a_file_in_a_zip(tmp_path, capsys):
    (path := tmp_path / "all.zip").write_bytes(zipped({"a.csv": ORDERS, "b.csv": "id\nu1\nu2\n"}))
    assert main(["prepare", str(path), "--sheet", "a.csv"]) == 0
    assert capsys.readouterr().out.startswith("day,total")


def test_nested_fields_are_columns():
    def pair(key, text=None, number=None):
        return {"key": key, "value": {"string_value": text, "int_value": number}}

    stored = {
        "origin": [{"source": "mail", "ad": {"id": 4}}, None, {"source": "web", "ad": {"id": 6}}],
        "params": [[pair("page", "Home"), pair("secs", None, 3)], None, [pair("secs", None, 9)]],
        "tags": pa.array([[("a", 1)], [("a", 2)], []], pa.map_(pa.string(), pa.int8())),
    }
    assert read_table(parquet(stored)).table.fillna({"tags.a": 0}).iloc[2].dropna().to_dict() == {
        "origin.source": "web",
        "origin.ad.id": 6,
        "params.secs": 9,
        "tags.a": 0,
    }


def test_text_comes_back_as_written_with_the_same_rows():
    rows = [
        ["1", "+44 20 7946", "03/04/2026", " padded ", "1.50", "5000000"],
        ["2", "007", "4 May 2026", "NA", "", "6000000"],
        ["3", "=1+1", "--", "e\u0301", "1e3", "7000000"],
    ]
    header, total = ["", "phone", "joined", "note", "x", "cost_micros"], ["Grand total", "", "3"]
    csv.writer(text := io.StringIO()).writerows([header, *rows, [], total])
    table = read_table(text.getvalue().encode(), AS_WRITTEN).table
    assert table.fillna("").to_numpy().tolist() == rows


def test_stored_values_come_back_as_they_show():
    stored = {"id": [7, None], "x": [1.234, 2.0], "day": [date(2025, 1, 2)] * 2, "s": [" a", "b"]}
    pd.DataFrame(stored).to_excel(book := io.BytesIO(), index=False, engine="xlsxwriter")
    for content in (parquet(stored), book.getvalue()):
        assert read_table(content, AS_WRITTEN).table.fillna("").to_numpy().tolist() == [
            ["7", "1.234", "2025-01-02", " a"],
            ["", "2", "2025-01-02", "b"],
        ]


def test_uneven_rows_keep_their_places_across_blocks(monkeypatch):
    monkeypatch.setattr("apportion.tables.read.delimited.BLOCK_BYTES", 100)
    ends = ["", ',"two\nlines"', ",x,,", ",x"]
    text = "Title\n\nn,m,note\n" + "".join(f"{n},{n}{ends[n % 7 % 4]}\n" for n in range(900))
    assert read_table(text.encode()).table["n"].tolist() == list(range(900))


def test_spaces_before_quotes():
    table = read_table(b'a, b, c\n1, "x, y", "say, "\n2, "z", "w, ""v"""\n').table
    assert table.to_numpy().tolist() == [[1, "x, y", "say,"], [2, "z", 'w, "v"']]


def test_accents_are_composed_however_they_were_written():
    table = read_table("channel,n\nTe\u0301le\u0301,1\nTélé,2\nCiné,3\n,4\n".encode()).table
    assert table["channel"].dropna().tolist() == ["Télé", "Télé", "Ciné"]
