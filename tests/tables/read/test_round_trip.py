"""Any table, written in any of the forms, reads back the same."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from apportion.tables import AmbiguousColumnError, ReadOptions, read_table
from apportion.tables.read import delimited

NAMES = ["start", "null", "NA", "21", "a#b", "(direct) / (none)", "<b>x</b>", "=1+1", "Télé", "a;b"]
NAMES += ['say "hi"', "x, y", "007"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]
DATES += ["%d-%b-%y", "%Y-%m-%dT%H:%M:%SZ", "%a, %d %b %Y", "%m/%d/%y %I:%M %p"]
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), ("\xa0", ","), ("'", ".")]


@st.composite
def tables(draw):
    random, rows = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(3, 30))
    columns = {
        "date": pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(rows) * 3, "D"),
        "name": ["Email", *random.choice(NAMES, rows - 1)],
        "money": np.round(random.normal(0, 10.0 ** draw(st.integers(0, 7)), rows), 2) + 0.0,
        "count": random.integers(1, 10 ** draw(st.integers(1, 8)), rows),
        "gappy": np.where(random.random(rows) < 0.3, np.nan, random.integers(1, 999, rows) / 4),
        "flag": random.random(rows) < 0.5,
    }
    columns["gappy"][0] = 0.25
    return pd.DataFrame(columns)[draw(st.permutations(list(columns)))]


def written(table, draw):
    (thousands, mark), unit = (
        draw(st.sampled_from(MARKS)),
        draw(st.sampled_from(["{}", "${}", "{} €"])),
    )
    negative, gap = draw(st.sampled_from(["-{}", "({})"])), draw(st.sampled_from(["", "--", "n/a"]))
    answers = draw(st.sampled_from([("no", "Yes"), ("FALSE", "true")]))

    def number(value, digits=2, unit="{}"):
        text = f"{abs(value):,.{digits}f}".translate({ord(","): thousands, ord("."): mark})
        return (
            gap if np.isnan(value) else (negative if value < 0 else "{}").format(unit.format(text))
        )

    def cells(frame):
        return frame.assign(
            money=[number(value, unit=unit) for value in frame["money"]],
            count=[number(value, 0) for value in frame["count"]],
            gappy=frame["gappy"].map(number),
        )

    body = cells(table).assign(
        date=table["date"].dt.strftime(draw(st.sampled_from(DATES))),
        flag=[answers[int(flag)] for flag in table["flag"]],
    )
    rows = body.to_numpy().tolist()
    if place := draw(st.sampled_from([None, "first", "last"])):
        total = cells(table[["money", "count", "gappy"]].sum().to_frame().T).iloc[0].to_dict()
        total["name"] = draw(st.sampled_from(["Total", "", "Grand Total"]))
        rows.insert(0 if place == "first" else len(rows), [total.get(name, "") for name in table])
    pad = draw(st.sampled_from(["{}", " {} "])).format
    rows = [[pad(cell) for cell in row] for row in (list(table), *rows)]
    if draw(st.booleans()):
        rows.insert(3, [])
    return [*draw(st.sampled_from([[], [["Report"], []], [["# one"], ["# two"]]])), *rows]


@settings(max_examples=100, phases=[Phase.generate])
@given(tables(), st.data())
def test_text_in_any_form(table, data):
    rows, text = written(table, data.draw), io.StringIO()
    csv.writer(
        text,
        delimiter=data.draw(st.sampled_from(",;\t")),
        lineterminator=data.draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(rows)
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    try:
        read = read_table(text.getvalue().encode(encoding)).table
    except AmbiguousColumnError as error:
        # Only "12.345" among commas is left open: "0,25" there could be a list.
        assert (error.question.column, "." in error.question.example) == ("count", True)  # noqa: PT017
        read = read_table(text.getvalue().encode(encoding), ReadOptions(decimal="comma")).table
    pd.testing.assert_frame_equal(read, table, check_exact=True, check_dtype=False)
    assert [dtype.kind for dtype in read.dtypes] == [dtype.kind for dtype in table.dtypes]


@given(tables(), st.sampled_from(["csv", "xlsx", "parquet"]), st.booleans())
def test_as_a_program_saves_it(table, form, with_index):
    table["money"] = table["money"] / 7
    file = io.BytesIO()
    if form == "xlsx":
        options = {"options": {"strings_to_formulas": False}}
        table.to_excel(file, index=with_index, engine="xlsxwriter", engine_kwargs=options)
    else:
        getattr(table, f"to_{form}")(file, index=with_index)
    read = read_table(file.getvalue()).table
    pd.testing.assert_frame_equal(read, table, check_dtype=False, check_exact=form != "xlsx")


@pytest.mark.parametrize("late", ["5", "", "007", "2.5", "n/a", str(2**70)])
@pytest.mark.parametrize("note", ["plain", '"a, b"', '"two\nlines"'])
def test_a_file_of_many_blocks_reads_as_a_small_one_does(monkeypatch, late, note):
    rows = [f"{n},{n}.5,2025-01-02,{note if n % 7 else 'x'}" for n in range(300)]
    top, last = "Title\nwhole,part,day,note", f"{late},,,y"
    expected = read_table("\n".join([top, rows[0], last, *rows[1:]]).encode()).table
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    read = read_table("\n".join([top, *rows, last]).encode()).table
    pd.testing.assert_frame_equal(
        read, expected.iloc[[0, *range(2, 301), 1]].reset_index(drop=True)
    )
    read.iloc[0, 1] = 1.0
