import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from apportion.errors import InputError
from apportion.report.spreadsheets import csv_bytes
from apportion.tables import (
    AmbiguousColumnError,
    ReadOptions,
    as_dates,
    as_numbers,
    as_yes_no,
    detect_layout,
    read_table,
)


def read(text, **options):
    return read_table(text.encode(), ReadOptions(**options)).table


def column(*values, name="x", **options):
    rows = "".join(f"r{row};{value}\n" for row, value in enumerate(values))
    return read(f"row;{name}\n{rows}", **options)[name].tolist()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["12%", "0", "7.5 %"], [0.12, 0, 0.075]),
        (["(12)", "5-", "−3", "+4"], [-12, -5, -3, 4]),
        (["-$1,200.50", "$(3.00)", "$ -", "#DIV/0!"], [-1200.5, -3, 0, np.nan]),
        (["1,50 €", "-   €", "--", "-- €"], [1.5, 0, np.nan, np.nan]),
        (["\u200e-1.5", "2\u200b"], [-1.5, 2]),
        (["1,5E+03", "2,25"], [1500, 2.25]),
        (["1,234", "1,234,567"], [1234, 1_234_567]),
        (["1,234", "0,500"], [1.234, 0.5]),
        (["12,34,567.50 INR", "5"], [1_234_567.5, 5]),
        (["１２．５", "3"], [12.5, 3]),
    ],
)
def test_numbers(written, meant):
    np.testing.assert_array_equal(column(*written), meant)


@pytest.mark.parametrize(
    "values",
    [
        ["NA", "null", "na x", "21", "007"],
        ["007", "7", "21"],
        ["12345678901234567890", "12345678901234567891"],
        ["0x1A", "0x2B"],
        ["$5", "€5"],
        ["12%", "0.5"],
        ["1.2.3", "1.2.10"],
        ["May", "June"],
        ["F", "F"],
    ],
)
def test_text_stays_text(values):
    assert column(*values) == values


def test_words_for_no_value_are_names_in_a_column_of_names():
    assert column("NA", "null", "21", name="Channel") == ["NA", "null", "21"]


def test_a_stray_word_after_an_empty_row_is_not_the_header():
    reading = read_table(b"a,b\nx,1\n\ny,soon\nz,3\nw,4\nv,5\nu,6\n")
    assert reading.table.shape == (6, 2)
    assert "row 2 holds “soon”" in reading.notes[-1]


def test_long_identifiers_beside_a_blank_keep_their_digits():
    assert column("9007199254740993", "", "5")[0] == "9007199254740993"
    assert column("21", "NA", "1.50", text_columns=["X"]) == ["21", "NA", "1.50"]


@pytest.mark.parametrize(
    ("values", "option", "meant"),
    [
        (["1,234", "5,678"], {"decimal": "point"}, 1234),
        (["1,234", "5,678"], {"decimal": "comma"}, 1.234),
        (["1.234", "5.678"], {"decimal": "comma"}, 1234),
        (["03/04/2026", "05/04/2026"], {"date_order": "day-first"}, pd.Timestamp("2026-04-03")),
        (["03/04/2026", "05/04/2026"], {"date_order": "month-first"}, pd.Timestamp("2026-03-04")),
    ],
)
def test_an_ambiguous_column_is_named_with_the_option_that_settles_it(values, option, meant):
    ((name, answer),) = option.items()
    with pytest.raises(AmbiguousColumnError, match=f"“x”.* to .*{answer}") as refusal:
        column(*values)
    assert refusal.value.setting == name
    assert column(*values, **option)[0] == meant


def test_three_decimals_among_commas_are_decimals_unless_they_look_like_thousands():
    assert read("a,b\nx,1.234\ny,5.600\n")["b"].tolist() == [1.234, 5.6]
    with pytest.raises(AmbiguousColumnError):
        read("a,b\nx,12.500\ny,980\n")


def test_nothing_in_an_unused_column_matters():
    text = 'y,x,when,list,when\n1.234,2,03/04/2026,"1,2",a\n5.678,3,,"1,234",\n'
    assert read(text, columns=["Y ", "x"]).to_dict("list") == {"y": [1.234, 5.678], "x": [2, 3]}
    with pytest.raises(InputError, match="More than one column"):
        read(text, columns=["when"])


def test_spellings_of_a_category_merge_and_identifiers_do_not():
    assert column("Paid Search", "paid  search", "Paid Search", "TV") == [
        *["Paid Search"] * 3,
        "TV",
    ]
    assert "“EMAIL” as “Email”" in read_table(b"a,b\nEmail,1\nEMAIL,2\n").notes[0]
    assert column("ab", "AB", name="user_id") == ["ab", "AB"]
    assert column("x9aQ2", "x9Aq2", "p1kL0") == ["x9aQ2", "x9Aq2", "p1kL0"]
    assert column("ab", "AB", keep_case=True) == ["ab", "AB"]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("firm,sales\nShell,5\nBP,7\nTotal,12\n", 2),
        ("firm,sales\nShell,5\nBP,7\nTotal,6\n", 3),
        ("firm,sales,rate\n,12,0.3\nShell,5,0.2\nBP,7,0.4\n", 2),
        ("firm,sales,staff\nShell,5,2\nBP,7,3\n,12,90\n", 3),
        ("day,sales\n2025-01-01,5\n2025-01-02,7\nTotal,99\n", 2),
        ("day,sales\n2025-01-01,5.5\n2025-01-02,7\n,12.5\n", 2),
        ("year,sales\n2024,5\n2025,7\n,12\n", 2),
        ("a,b\n1,x\n2,y\n3,\n", 3),
        ("a,b\n1,1\n2,2\n3,3\n", 3),
        ("a,b\nx,1\nx,1\nx,1\n", 3),
        ("a,b\nN,1\nN,2\nN Total,3\nS,4\nS,5\nS Total,9\nTotal,12\n", 4),
        ("d;a;b\n1.2.2025;Total;3,5\n;x;1\n;y;2,5\n2.2.2025;Total;9\n;x;4\n;y;5\n", 4),
        ("a,b\nShell,1\nBP,2\nTotal,3\nShell,4\nBP,5\nTotal,8\nShell,2\n", 7),
        ("a,b\nx,1\ny,2\nSubtotal,3\nz,4\nGrand total,7\n", 3),
        ("day,sales\n,(EUR)\n2025-01-01,5\n2025-01-02,7\nSource: the till\n", 2),
        ("day,sales\n\n,(EUR)\n2025-01-01,5\n2025-01-02,7\n", 2),
        ("who,day,won\nu1,2025-01-01,0\nu2,2025-01-02,1\nTotal,,1\n", 2),
        ("a,b\nNone,None\nSome,Many\nMany,None\n", 3),
        ("a,b\nx,1\n# checked\na,b\n#1 offer,2\n", 2),
    ],
)
def test_only_records_remain_and_any_other_row_is_reported(text, rows):
    reading = read_table(text.encode())
    assert len(reading.table) == rows
    assert any("Skipped" in note for note in reading.notes) == (rows < text.count("\n") - 1)


def test_short_rows_end_in_blanks_and_empty_extra_cells_do_no_harm():
    table = read("a,b,c\n1,2,3\n4,5\n6,7,8,,\n")
    assert table.fillna(0).to_numpy().tolist() == [[1, 2, 3], [4, 5, 0], [6, 7, 8]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n" + b"1,2\n" * 300 + b"1,2,3\n", "Line 302 has 3 values"),
        (b'a,b,c\n1,"x,2\n3,y,4\n5,z,6\n7,w,8\n', "not closed"),
        (b'a,b,c\n1,2,"x\n3,4,y\n5,6,z\n', "not closed"),
        (b"2025-01-01,1.5\n2025-01-02,2.5\n", "header row to 1"),
        (b"a,b\n", "no rows"),
        (b"\n\n", "empty"),
        (b"", "empty"),
        (b'{"a": [1, 2]}', "not a table"),
        (bytes(1000), "not a table"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (b"PAR1\x15 cut short", "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content)


def test_a_quoted_value_may_look_like_rows():
    assert read('a,b\n1,"x\ny,2\nz,3"\n4,w\n')["b"].tolist() == ["x\ny,2\nz,3", "w"]


def test_an_accent_far_down_the_file_decides_the_encoding():
    content = ("Title\nname;n\n" + "plain;1\n" * 200_000 + "Télé;2\n").encode("cp1252")
    layout = detect_layout(content)
    assert (layout.encoding, layout.delimiter, layout.data_line) == ("windows-1252", ";", 2)
    assert read_table(content).table["name"].iloc[-1] == "Télé"


def test_any_sheet_of_a_workbook():
    with pd.ExcelWriter(file := io.BytesIO(), engine="xlsxwriter") as book:
        pd.DataFrame({"About this book": ["Made by hand"]}).to_excel(book, sheet_name="Cover")
        for name, values in {"Sales": [1.234, 5.678], "Costs": [3, 4]}.items():
            frame = pd.DataFrame({"a": ["x", "y"], "b": values, "c": 0})
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    first = read_table(file.getvalue())
    assert (first.sheet, first.table["b"].tolist()) == ("Sales", [1.234, 5.678])
    for options in ({"sheet": "costs"}, {"sheet": "3", "header_row": 3}):
        assert read_table(file.getvalue(), ReadOptions(**options)).table["b"].tolist() == [3, 4]
    with pytest.raises(InputError, match="“Cover”, “Sales” and “Costs”"):
        read_table(file.getvalue(), ReadOptions(sheet="Profit"))


def test_a_merged_label_holds_for_its_rows_and_a_merged_amount_counts_once():
    with pd.ExcelWriter(file := io.BytesIO(), engine="xlsxwriter") as book:
        frame = pd.DataFrame({"region": [*"NNSS"], "budget": [9, 9, 8, 7], "week": [1, 2, 1, 2]})
        frame = frame.assign(sales=[5, 6, 7, 8]).set_index(["region", "budget", "week"])
        frame.to_excel(book, startrow=2, startcol=1)
    table = read_table(file.getvalue()).table
    assert table["region"].tolist() == [*"NNSS"]
    assert table["budget"].sum() == 24


def test_a_missing_column_of_names_is_refused_with_all_the_files_columns():
    with pytest.raises(InputError, match="a, b and c"):
        read("a,b,c\nx,1,2\n", columns=["b"], text_columns=["z"])


def test_parquet_types():
    stored = {
        "money": [Decimal("1.250"), Decimal("2.500")],
        "day": [date(2025, 1, 2), None],
        "local": pd.to_datetime(["2025-01-02", "2025-07-02"]).tz_localize("Europe/Paris"),
        "path": [["a", "b"], ["c"]],
        "kind": pa.array(["u", "v"]).dictionary_encode(),
        "flag": [True, None],
    }
    pq.write_table(pa.table(stored), file := io.BytesIO())
    day = pd.Timestamp("2025-01-02")
    first = read_table(file.getvalue()).table.iloc[0].tolist()
    assert first == [1.25, day, day, '["a", "b"]', "u", True]


def test_times_keep_their_order_across_zones_and_days_keep_their_date():
    early, late = column("2025-10-26T02:30:00+02:00", "2025-10-26T02:10:00+01:00")
    assert late - early == pd.Timedelta(minutes=40)
    days = column("2025-01-02T00:00:00+01:00", "2025-07-02T00:00:00+02:00")
    assert days == [pd.Timestamp("2025-01-02"), pd.Timestamp("2025-07-02")]


@pytest.mark.parametrize(
    "value",
    [
        *(2024, 202401, 20240101, "20240101", 45292, 1704067200, 1704067200e3, 1704067200_000_000),
        *("2024-01", "Jan 2024", "2024-Q1", "Q1 2024", "2024-W01", "1 janvier 2024"),
        *(date(2024, 1, 1), pd.Period("2024-01"), pd.Timestamp("2024-01-01", tz="Asia/Tokyo")),
    ],
)
def test_as_dates(value):
    dates = as_dates(pd.Series([value, None], index=[5, 9]))
    assert (dates[5], dates[9]) == (pd.Timestamp("2024-01-01"), pd.NaT)


@pytest.mark.parametrize(
    ("name", "codes", "last"),
    [
        ("x", [202112, 202113], "2021-03-29"),
        ("x", ["202052", "202053", "202101"], "2021-01-04"),
        ("week", [202012, 202101], "2021-01-01"),
        ("x", [202101, 202102], "2021-02-01"),
        ("Year week", [202101, 202102], "2021-01-11"),
        ("x", [2024031423, 2024031513], "2024-03-15 13:00"),
        ("x", [202403151359.0], "2024-03-15 13:59"),
        ("x", [20240315135901], "2024-03-15 13:59:01"),
        ("x", [2024031513, 2024999999, 2024999998], "2034-03-03 11:59:58"),
    ],
)
def test_codes_for_weeks_months_and_hours_are_told_apart(name, codes, last):
    assert as_dates(pd.Series(codes, name=name)).iloc[-1] == pd.Timestamp(last)


@pytest.mark.parametrize(
    ("helper", "values"),
    [
        (as_numbers, ["1", "about 2"]),
        (as_numbers, [1.0, np.inf]),
        (as_numbers, ["1,5", "2.5"]),
        (as_dates, ["2024-01-01", "soon"]),
        (as_dates, [20240101, 20241301]),
        (as_dates, [202352, 202353, 202401]),
        (as_dates, [202312, 202413, 202401]),
        (as_dates, [2024031513, 2024031525, 2024031514]),
        (as_dates, ["13/01/2024", "01/14/2024"]),
        (as_yes_no, ["Yes", "maybe"]),
        (as_yes_no, [1, 2]),
    ],
)
def test_a_value_that_does_not_fit_is_named(helper, values):
    with pytest.raises(InputError, match=f"Row 2 of column “x” holds “{values[1]}”"):
        helper(pd.Series(values, name="x"))


def test_helpers_take_columns_from_pandas():
    assert as_numbers(pd.Series(["$1,200.50", 3, "n/a"])).fillna(0).tolist() == [1200.5, 3, 0]
    assert as_numbers(pd.Series([True, False], dtype="category")).tolist() == [1, 0]
    assert as_yes_no(pd.Series([" YES", "0", None])).tolist() == [True, False, pd.NA]


def test_a_download_holds_no_live_formula():
    names = ["=1+1", " @x", "+a", "-b", "a;=2"]
    frame = pd.DataFrame({"=head": names, "kind": pd.Categorical(names), "n": -1})
    header, *rows = csv_bytes(frame).decode("utf-8-sig").splitlines()
    assert header == "'=head,kind,n"
    assert rows == [f"{name},{name},-1" for name in ("'=1+1", "' @x", "'+a", "'-b", "a;'=2")]


def test_a_file_of_many_blocks_is_tidied_to_its_last_row(monkeypatch):
    monkeypatch.setattr("apportion.tables.read.delimited.BLOCK_BYTES", 1000)
    rows = "Email,7,1.5\nRadio,0,2.5\n" * 1500
    table = read(f"channel,code,cost\n{rows} email ,7,1\n--,07,1\nRadio,0,1\nGrand total,0,1\n")
    assert table["channel"].value_counts().to_dict() == {"Email": 1501, "Radio": 1501}
    assert table["code"].iloc[-2] == "07"
