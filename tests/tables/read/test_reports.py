"""Files laid out for people: totals among the rows, stacked tables, headers of several rows."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from apportion.errors import InputError
from apportion.tables import ReadOptions, find_column, read_table

DAYS = [f"2025-02-{day:02}" for day in range(3, 9)]


def read(text, **options):
    return read_table(text.encode(), ReadOptions(**options))


def workbook(rows, change=lambda sheet: None):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        change(sheet)
    return file.getvalue()


@pytest.mark.parametrize("label", ["Total: Account", "Gesamt: Konto", "Total", "All ads", "", "--"])
@pytest.mark.parametrize("order", ["below", "among", "shuffled"])
@pytest.mark.parametrize("period", [DAYS, ["May 2025", "June 2025", "July 2025"], [7, 8, 9]])
def test_totals_for_every_period_are_dropped_wherever_they_are_labelled(label, order, period):
    random = np.random.default_rng(1)
    rows = product(period, ["North", "South"], ["Shoes", "Hats", "All Stars"])
    records = pd.DataFrame(rows, columns=["when", "region", "campaign"])
    records["cost"] = random.integers(100, 9000, len(records)) / 4
    totals = records.groupby(["when", "region"], as_index=False)["cost"].sum()
    table = pd.concat([records, totals.assign(campaign=label)])
    if order != "below":
        table = table.sample(frac=1, random_state=2)
        table = table.sort_values(["when", "region"]) if order == "among" else table
    reading = read(table.to_csv(index=False))
    assert sorted(reading.table["cost"]) == sorted(records["cost"])
    assert f"Skipped {len(totals)} " in " ".join(reading.notes)
    assert len(read(table.to_csv(index=False), keep_totals=True).table) == len(table)


@pytest.mark.parametrize("label", ["Total", "All", "", "Average"])
def test_rows_that_are_no_sums_stay(label):
    random = np.random.default_rng(3)
    table = pd.DataFrame(product(DAYS, ["Shell", label, "BP"]), columns=["day", "firm"])
    table = table.assign(sales=random.integers(1, 99, len(table)), open=1, note="Fine")
    table.loc[9, "note"] = "Total: a waste of money"
    assert len(read(table.to_csv(index=False)).table) == len(table)


@pytest.mark.parametrize("label", ["Grand total", "Genel toplam", "총계"])
def test_a_total_labelled_past_the_last_column(label):
    reading = read(f"Page,Views\n,11,{label}\nHome,5\nCart,9\n")
    assert reading.table.to_dict("list") == {"Page": ["Home", "Cart"], "Views": [5, 9]}
    assert f"{label} 11" in reading.notes[0]


def snapshot(*tables):
    dates = "# Start date: 20250203\n# End date: 20250415"
    return "# ---\n# Overview\n# ---\n" + "\n".join(f"# {t}\n{dates}\n{b}" for t, b in tables)


def counted(header, first=10):
    return header + "\n" + "".join(f"{n:04},{first + n}\n" for n in range(3))


SNAPSHOT = snapshot(
    ("All users", counted("Nth day,Users")),
    ("Phones", counted("Nth day,Users", first=4)),
    ("Nothing yet", "Event,Count\n"),
    ("Where from, and how?", "Channel,Users,Orders\nEmail,7,1\nVideo,8,2\n"),
)


@pytest.mark.parametrize("form", ["text", "crlf", "utf-16", "sheet"])
def test_each_stacked_table_can_be_chosen(form):
    content = {
        "text": SNAPSHOT.encode(),
        "crlf": SNAPSHOT.replace("\n", "\r\n").encode(),
        "utf-16": SNAPSHOT.replace(",", "\t").encode("utf-16"),
        "sheet": workbook([line.split(",") for line in SNAPSHOT.splitlines()]),
    }[form]
    first = read_table(content)
    assert first.table["Nth day"].tolist() == list(pd.to_datetime(DAYS[:3]))
    assert "“Nth day, Users (Phones)”" in first.notes[0]
    chosen = [read_table(content, ReadOptions(sheet=first.sheets[n])) for n in (0, 1, 3)]
    assert [reading.table["Users"].sum() for reading in chosen] == [33, 15, 15]
    assert {reading.sheets for reading in chosen} == {first.sheets}


@pytest.mark.parametrize("options", [{"sheet": "4"}, {"sheet": "orders"}, {"header_row": 28}])
def test_a_table_is_chosen_by_number_by_a_word_or_by_its_header_row(options):
    assert read(SNAPSHOT, **options).table["Orders"].tolist() == [1, 2]


def test_a_choice_that_fits_several_tables_is_refused():
    with pytest.raises(InputError, match="The tables are") as refusal:
        read(SNAPSHOT, sheet="Users")
    assert refusal.value.setting == "sheet"


@pytest.mark.parametrize(
    "text",
    [
        "Page 1\nday,n\n2025-01-01,1\n2025-01-02,2\n\nPage 2\nday,n\n2025-01-03,3\n",
        "Account,Acme\nFrom,2025-01-01\nRows,6\nBy,Jo\n\nday,n\n" + ",1\n".join([*DAYS, ""]),
    ],
)
def test_pages_and_preambles_are_not_tables(text):
    reading = read(text)
    assert (reading.sheets, reading.table["n"].sum()) == ((), 6)
    assert reading.table["day"].dtype.kind == "M"


@pytest.mark.parametrize(
    ("name", "last"),
    [("N-ter Tag", "2025-02-05"), ("Nth week", "2025-02-16"), ("Nth month", "2025-04-01")],
)
def test_periods_counted_from_a_start_date(name, last):
    table = read(snapshot(("", counted(f"{name},Users")))).table
    assert table[name].iloc[-1] == pd.Timestamp(last)


def test_other_counts_of_days_stay_counts():
    table = read(snapshot(("", "Days to convert,Day of week\n0,1\n1,2\n2,3\n"))).table
    assert table.sum().tolist() == [3, 6]


@pytest.mark.parametrize(
    "header",
    [
        "Day,TV,,Web,,Sales\n,Spend,GRP,Spend,Clicks,",
        "Day,TV,TV,Web,Web,Sales\nDay,Spend,GRP,Spend,Clicks,Sales",
        "Plan\n\n,TV,,Web,,Sales\nDay,Spend,GRP,Spend,Clicks,",
        ",TV,TV,Web,Web,Sales\n,Spend,GRP,Spend,Clicks,\nDay,,,,,",
    ],
)
@pytest.mark.parametrize("as_sheet", [False, True])
@pytest.mark.parametrize("step", [1, -1])
def test_header_rows_are_joined(header, as_sheet, step):
    text = header + "".join(f"\n{day},{n},{n + 1},3,{2 * n},9" for n, day in enumerate(DAYS))
    rows = [line.split(",")[::step] for line in text.splitlines()]
    content = workbook(rows) if as_sheet else "\n".join(map(",".join, rows)).encode()
    table = read_table(content).table
    assert list(table)[::step] == ["Day", "TV Spend", "TV GRP", "Web Spend", "Web Clicks", "Sales"]
    assert table["TV GRP"].tolist() == [1, 2, 3, 4, 5, 6]


def test_a_merged_group_ends_with_its_cells_and_years_can_be_names():
    rows = [["Shop"], ["", 2024, 2025, "Staff"], ["a", 1, 2, 3], ["b", 4, 5, 6], ["c", 7, 8, 9]]
    content = workbook(rows, lambda sheet: sheet.merge_range("B1:C1", "Sales"))
    assert list(read_table(content).table) == ["Shop", "Sales 2024", "Sales 2025", "Staff"]


@pytest.mark.parametrize("rows_of_ids", [0, 1])
def test_a_survey_tools_questions_and_identifiers_are_no_answers(rows_of_ids):
    header = 'Started,Q1,Q2\nStart Date,"From 0 to 10,\nhow likely?",How was it?\n'
    ids = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(3)) + "\n"
    answers = "".join(f"{day},{n},Good\n" for n, day in enumerate(DAYS))
    table = read(header + ids * rows_of_ids + answers).table
    assert table["Q1"].tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("blank_after", [(0,), (1,), (2,), (0, 1, 2), range(9)])
@pytest.mark.parametrize("last", ['{"id":"a"};{"id":"b"};{"id":"c"}', "(date);(0-10);(words)"])
def test_empty_rows_within_a_header_change_no_name(blank_after, last):
    has_questions = last.startswith("{")
    lines = ["Started;Q1;Q2", *["Start Date;How likely?;How was it?"] * has_questions, last]
    lines += [f"{day};{n};Good" for n, day in enumerate(DAYS)]
    table = read("".join(s + "\n" * (1 + (n in blank_after)) for n, s in enumerate(lines))).table
    assert list(table) == ["Started", "Q1", "Q2"]
    assert table["Q1"].tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(("opening", "closing"), [("```csv", "```\n"), ("~~~", "~~~"), ("", "```")])
@pytest.mark.parametrize("text", ["Channel,Spend\nTV,5\nRadio,7", "Spend;Channel\n5;TV\n7;Radio"])
def test_a_markdown_fence_is_no_row(opening, closing, text):
    assert read(f"{opening}\n{text}\n{closing}").table.equals(read(text).table)


def test_a_first_answer_in_words_is_an_answer():
    table = read("who,a,b\nJo,Not sure,Not sure\n" + "Al,1,2\n" * 9 + "Bo,Not sure,3\n").table
    assert len(table) == 11


def test_errors_and_uncalculated_formulas_are_named():
    def formulas(sheet):
        sheet.write_formula("B3", "=1/0", None, "#DIV/0!")
        sheet.write_formula("C4", "=B4*2", None, "")
        sheet.write_formula("C5", "=B5*0", None, 0)

    rows = [["Day", "Cost", "Sales"], *([day, 2, 5] for day in DAYS)]
    reading = read_table(workbook(rows, formulas))
    assert reading.table.isna().sum().tolist() == [0, 1, 1]
    assert reading.notes[0].startswith("“Sales” has no value in 1 cell")
    assert "never calculated: row 4." in reading.notes[0]
    assert "holds #DIV/0!: row 3." in reading.notes[1]


def test_the_zero_that_a_program_stores_for_every_formula_is_no_result():
    rows = [["Day", "Cost", "Sales"], *([day, 2, "=B2*3"] for day in DAYS)]
    reading = read_table(workbook(rows))
    assert reading.table["Sales"].isna().all()
    assert "never calculated" in reading.notes[0]


@pytest.mark.parametrize("name", ["metrics.cost_micros", "costMicros", "Spend (micros)"])
def test_money_in_micros_is_divided_once(name):
    text = f"day,{name},time_micros\n{DAYS[0]},40000000000,5\n{DAYS[1]},3000000,6\n"
    table = read(text, columns=[name, "time_micros"]).table
    assert table[find_column(table, name)].tolist() == [40_000, 3]
    assert table["time_micros"].tolist() == [5, 6]
    assert read(table.to_csv(index=False)).table.equals(table)


def test_a_total_past_the_last_column_is_found_in_any_order_of_columns():
    table = read("Views,Site,Page\n11,all,,Grand total\n5,uk,Home\n9,uk,Cart\n").table
    assert table["Views"].tolist() == [5, 9]


@pytest.mark.parametrize(
    ("names", "value", "read_as"),
    [
        ("SPEND_IN_MICRO_DOLLAR,x", 500_000, 0.5),
        ("billed_charge_local_micro,x", 70_000_000, 70),
        ("Spend micro,x", 7000, 7000),
        ("Spend micro,Spend macro", 70_000_000, 70_000_000),
    ],
)
def test_values_tell_millionths_from_micro_influencers(names, value, read_as):
    assert read(f"{names}\n{value},1\n{value},2\n").table.iloc[0, 0] == read_as
