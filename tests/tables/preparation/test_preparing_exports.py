"""What preparing makes of exports when nobody says how to read them."""

import json

import numpy as np
import pandas as pd
import pytest

from apportion.cli import main
from apportion.errors import InputError
from apportion.projects.datasets import DataFile, Dataset
from apportion.tables import FileSteps, Reading, Recipe, prepare, read_table
from apportion.tables.preparation.recipe import guess_steps

DAYS = pd.date_range("2025-06-02", periods=28)
MONDAYS, SUNDAYS = DAYS[::7], DAYS[6::7]
SALES = pd.DataFrame({"Date": DAYS, "Sales": np.arange(28.0)})
WEEKLY = Recipe(period="week")


def guessed(prepared):
    return {guess.setting[-1]: guess.taken for guess in prepared.guesses}


def long(label, names, **columns):
    return pd.DataFrame({"day": DAYS.repeat(len(names)), label: names * 28, **columns})


@pytest.mark.parametrize(
    "name", ["Week ending", "W/E", "week_end_date", "WeekEnd", "Wochenende", "Fin de semaine"]
)
def test_a_week_dated_by_its_last_day_meets_that_weeks_days(name):
    spend = pd.DataFrame({name: SUNDAYS, "TV": [1, 2, 3, 4]})
    prepared = prepare([spend, SALES])
    assert prepared.table.to_dict("list") == {
        "Week starting": list(MONDAYS),
        "TV": [1, 2, 3, 4],
        "Sales": [21, 70, 119, 168],
    }
    assert guessed(prepared)["dated_by"] == "end"


@pytest.mark.parametrize("edges", [("Reporting starts", "Reporting ends"), ("Von", "Bis")])
def test_weeks_with_both_edges_are_dated_by_the_first_and_may_be_cut_short(edges):
    firsts, lasts = [DAYS[2], *MONDAYS[1:]], [*SUNDAYS[:3], DAYS[24]]
    ads = pd.DataFrame({edges[1]: lasts, edges[0]: firsts, "Campaign": "A", "Cost": [5, 7, 0, 4]})
    table = prepare([SALES, ads]).table
    assert table["Date"].tolist() == list(MONDAYS)
    np.testing.assert_array_equal(table["A"], [np.nan, 7, 0, np.nan])


def test_spend_over_a_fortnight_is_not_put_into_one_week_unasked():
    ads = pd.DataFrame({"Start": DAYS[::14], "End": DAYS[13::14], "Campaign": "A", "Cost": 14})
    with pytest.raises(InputError, match="not days, weeks or months"):
        prepare([SALES, ads])


def test_a_weekly_export_that_begins_in_mid_week_is_still_weekly():
    ads = pd.DataFrame({"Week": [DAYS[2], *MONDAYS[1:]], "Campaign": "A", "Cost": 7})
    np.testing.assert_array_equal(prepare([SALES, ads]).table["A"], [np.nan, 7, 7, 7])


def test_a_period_dated_by_its_first_day_is_not_headed_as_its_last():
    months = pd.DataFrame({"Month ending": pd.date_range("2025-01", "2025-04", freq="ME"), 7: 1})
    table = prepare([months], Recipe(period="quarter")).table
    assert table.to_dict("list") == {"Quarter starting": [pd.Timestamp("2025-01-01")], "7": [3]}


def test_a_day_without_a_row_had_no_spend_but_a_blank_is_unknown():
    ads = long("Campaign", ["A", "B"], Cost=1.0)
    ads.loc[20, "Cost"] = np.nan
    prepared = prepare([ads.drop(index=[1, 4, 5])], WEEKLY)
    np.testing.assert_array_equal(prepared.table[["A", "B"]].T, [[6, np.nan, 7, 7], [5, 7, 7, 7]])
    assert guessed(prepared)["gaps"] == "zero-without-row"


def test_a_day_without_orders_and_a_closed_weekday_add_nothing():
    orders = long("Order", ["a", "b"], Total=5).assign(Order=[f"#{n}" for n in range(56)])
    assert prepare([orders.drop(index=[4, 5])], WEEKLY).table["Total"].tolist() == [60, 70, 70, 70]
    shut = SALES[DAYS.day_of_week != 2].assign(Sales=2)
    assert prepare([shut], WEEKLY).table["Sales"].tolist() == [12] * 4


def test_evening_orders_keep_their_day_across_a_clock_change():
    evenings = (pd.date_range("2025-10-20", periods=21) + pd.Timedelta("22h")).tz_localize(
        "EST5EDT"
    )
    mornings = evenings - pd.Timedelta("12h")
    rows = "".join(f"#{n},{time},10\n" for n, time in enumerate([*mornings, *evenings]))
    orders = read_table(f"Name,Created at,Total\n{rows}".encode()).table
    assert prepare([orders], Recipe(period="day")).table["Total"].tolist() == [20] * 21


def test_discounts_add_up_and_ratios_do_not():
    table = SALES.assign(**{"Discounts": -10.5, "Cost / conv.": 3.5, "CTR": 0.02, "store_id": 7})
    prepared = prepare([table], WEEKLY)
    assert prepared.table.iloc[0, 2:].tolist() == pytest.approx([-73.5, 3.5, 0.02, 7])
    assert guessed(prepared)["summaries"] == ("Cost / conv.", "CTR")


@pytest.mark.parametrize(
    ("label", "names", "measure"),
    [
        ("source_id", [1, 5], "cost"),
        ("Source", [1, 5], "Spend"),
        ("Kanal", ["1", "5"], "Kosten"),
        ("Line item", ["1", "5"], "cost"),
        ("channel", ["1", "5"], "impressions"),
    ],
)
def test_each_source_gets_a_column(label, names, measure):
    table = prepare([SALES, long(label, names, **{measure: [10, 20] * 28})]).table
    assert table.iloc[0, 2:].to_dict() == {"1": 10, "5": 20}


def test_a_stray_word_in_the_spend_is_named_by_its_row():
    ads = long("Campaign", ["A", "B"], Cost=["5", "about 5", *["5"] * 54], Revenue=9)
    with pytest.raises(InputError, match="Row 2 of column “Cost” holds “about 5”"):
        prepare([ads])


def test_a_table_with_a_column_a_channel_is_not_split_by_a_campaigns_name():
    wide = SALES.assign(Campaign=["Spring", "Summer"] * 14, tv_spend=3, radio_spend=4)
    pd.testing.assert_frame_equal(prepare([wide]).table, wide)


@pytest.mark.parametrize(
    ("revenue", "first_day"), [(np.arange(56) + 100, 201), (np.arange(28).repeat(2) + 100, 100)]
)
def test_revenue_is_kept_as_one_total_and_what_is_left_out_is_named(revenue, first_day):
    prepared = prepare([long("channel", ["A", "B"], spend=[1, 2] * 28, revenue=revenue, clicks=9)])
    assert prepared.table.iloc[0, 1:].to_dict() == {"A": 1, "B": 2, "revenue": first_day}
    assert any("Left out “clicks”" in guess.sentence for guess in prepared.guesses)
    assert not any(total.unexplained for total in prepared.totals)


def test_the_same_period_twice_counts_once_and_like_sales_count_each():
    twice = prepare([SALES.iloc[[*range(28), 26, 27]]], WEEKLY)
    assert twice.table["Sales"].tolist() == [21, 70, 119, 168]
    assert "2025-06-28 and 2025-06-29" in twice.guesses[0].sentence
    till = long("product", ["tea", "tea", "cake"], takings=[2, 2, 3] * 28)
    assert prepare([till], WEEKLY).table["takings"].tolist() == [49] * 4


def test_exports_that_overlap_are_stacked_with_each_day_once():
    assert prepare([SALES[:20], SALES[15:]], WEEKLY).table["Sales"].tolist() == [21, 70, 119, 168]


def test_the_two_parts_of_google_analytics_new_year_week_are_one():
    weeks = pd.DataFrame(
        {"Year + week": [202552, 202553, 202601, 202602], "Sessions": [7, 4, 3, 7]}
    )
    table = prepare([weeks]).table
    assert table["Year + week"].tolist() == list(pd.date_range("2025-12-21", periods=3, freq="7D"))
    assert table["Sessions"].tolist() == [7, 7, 7]


@pytest.mark.parametrize(
    ("periods", "asked", "answer"),
    [
        ([202523, 202524, 202525, 202526], "week_numbering", "iso"),
        ([f"Week {n}" for n in range(5, 9)], "first_day", "2025-06-02"),
        (["2023-W52", "2023-W53", "2024-W01", "2024-W02"], "first_day", "2025-06-02"),
    ],
)
def test_weeks_that_the_file_cannot_date_are_asked_about(periods, asked, answer):
    spend = pd.DataFrame({"Week": periods, "TV": [1, 2, 3, 4]})
    with pytest.raises(InputError) as refusal:
        prepare([SALES, spend])
    assert refusal.value.setting == asked
    files = [guess_steps(SALES), FileSteps(date="Week", **{asked: answer})]
    table = prepare([SALES, spend], Recipe(files=files)).table
    assert table[["Date", "TV"]].to_dict("list") == {"Date": list(MONDAYS), "TV": [1, 2, 3, 4]}


def test_numbered_periods_join_on_their_numbers():
    sales = pd.DataFrame({"Week": ["Week 10", "Week 9", "Week 8"], "Sales": [3, 2, 1]})
    ads = pd.DataFrame({"week": [8, 8, 9, 10], "channel": list("ABAB"), "cost": [4, 5, 6, 7]})
    assert prepare([sales, ads]).table.to_numpy().tolist() == [
        ["Week 8", 1, 4, 5],
        ["Week 9", 2, 6, 0],
        ["Week 10", 3, 0, 7],
    ]


@pytest.mark.parametrize("channels", [{}, {"A": "Search", "B": "Search"}])
def test_a_new_campaign_in_a_newer_export_is_announced(channels):
    old, new = (
        DataFile("ads.csv", Reading(long("Campaign", names, Cost=1), ()))
        for names in (["A", "B"], ["A", "B", "C"])
    )
    steps = guess_steps(old.settled.table).choosing(channels=channels)
    renewed = Dataset.of([old], Recipe(files=[steps])).renewed([new], {})
    assert renewed.notes[0] == "The newer data adds “C” to the table."
    assert renewed.table["C"].sum() == 28


def test_a_recipe_stored_by_the_first_release_gives_the_table_that_it_gave():
    stored = """{"period": "month", "keep_partial": true, "files": [{"label": "", "date": "W/E",
    "dated_by": "start", "group": null, "columns": [], "summaries": {}, "campaign": null,
    "channels": {}, "gaps": "unknown"}]}"""
    table = pd.DataFrame({"W/E": MONDAYS[[0, 1, 2, 3, 3]], "Sales": 7, "Discounts": 5, "id": 2})
    recipe = Recipe.parse(json.loads(stored))
    for again in (recipe, Recipe.model_validate_json(recipe.model_dump_json())):
        june = prepare([table], again).table.set_index("W/E").loc["2025-06-01"]
        assert june.to_dict() == pytest.approx({"Sales": 35, "Discounts": 5, "id": 10})


def test_the_command_names_each_guess_with_an_option_that_changes_it(tmp_path, capsys):
    SALES.to_csv(tmp_path / "sales.csv", index=False)
    pd.DataFrame({"Week": SUNDAYS, "TV": 1}).to_csv(tmp_path / "tv.csv", index=False)
    command = ["prepare", str(tmp_path / "sales.csv"), str(tmp_path / "tv.csv")]
    assert main(command) == 0
    told = capsys.readouterr().err
    assert "“Week” is taken as each week's last day. (Option: --dated-by" in told
    assert main([*command, "--dated-by", "tv.csv=start"]) == 0
    told = capsys.readouterr().err
    assert "“Sales” is 378 in the file and 336 in the table: partly covered periods −42." in told
    assert main([*command, "--dated-by", "tv.csv=end"]) == 0
    assert capsys.readouterr().out.splitlines()[1] == "2025-06-02,21.0,1.0"
    assert main([*command, "--dated-by", "radio.csv=end"]) == 2


@pytest.mark.parametrize("name", ["Week (Mon to Sun)", "Viikko", "Semaine du lundi au dimanche"])
@pytest.mark.parametrize("dates", [MONDAYS, SUNDAYS])
def test_the_days_beside_it_show_which_edge_dates_a_week(name, dates):
    table = prepare([SALES, pd.DataFrame({name: dates, "TV": [1, 2, 3, 4]})]).table
    assert table.to_dict("list") == {
        "Date": list(MONDAYS),
        "Sales": [21, 70, 119, 168],
        "TV": [1, 2, 3, 4],
    }


def test_a_campaign_is_chosen_over_its_ad_groups_and_its_own_end_dates_no_row():
    ads = long("Campaign name", ["A", "B"], Cost=[1, 2] * 28).rename(columns={"day": "Start date"})
    ads = pd.concat([ads.assign(**{"Ad set": n, "Campaign end": DAYS[-1]}) for n in "xy"])
    assert prepare([ads], WEEKLY).table.iloc[0, 1:].to_dict() == {"A": 14, "B": 28}


def test_orders_are_dated_by_the_order_and_a_blank_refund_is_none():
    orders = long("Order", ["a", "b"], Sales=5, Refund=[9, *[np.nan] * 55])
    orders["Order"] = [f"#{n}" for n in range(56)]
    orders["Livraison"] = orders["day"] + pd.to_timedelta(np.arange(56) % 9, "D")
    table = prepare([orders], WEEKLY).table
    assert table[["Sales", "Refund"]].to_dict("list") == {"Sales": [70] * 4, "Refund": [9, 0, 0, 0]}


@pytest.mark.parametrize(("result", "first_week"), [("Leads", 6), ("Sales", np.nan)])
def test_an_accounts_export_omits_days_but_a_table_of_sales_does_not(result, first_week):
    table = pd.DataFrame({"Date": DAYS, "Cost": 1, "Clicks": 3, result: 2}).drop(index=2)
    np.testing.assert_array_equal(prepare([table], WEEKLY).table["Cost"], [first_week, 7, 7, 7])


@pytest.mark.parametrize(
    ("text", "period", "first"),
    [
        ("KW,x\nKW 52/2025,1\nKW 01/2026,2", "week", "2025-12-22"),
        ("Week,x\n2026-03-02 - 2026-03-08,1\n2026-03-09 - 2026-03-15,2", "week", "2026-03-02"),
        ("at,x\n7 Mar 2026 11:00 PM PST,1\n8 Mar 2026 11:00 PM PDT,2", "day", "2026-03-07"),
        ("Year,Month,x\n2025,12,1\n2026,1,2", "month", "2025-12-01"),
        ("Jahr,KW,x\n2025,52,1\n2026,1,2", "week", "2025-12-22"),
        ("Jahr,Monat,x\n2025,Mai,1\n2025,Juni,2", "month", "2025-05-01"),
    ],
)
def test_periods_are_read_as_reports_write_them(text, period, first):
    table = prepare([read_table(text.encode()).table], Recipe(period=period)).table
    assert (table.iloc[0, 0], table["x"].tolist()) == (pd.Timestamp(first), [1, 2])


def test_the_command_says_which_campaigns_would_not_pass_for_spend(tmp_path, capsys):
    ads = long("Campaign", ["Brand", "Winter Sales"], Cost=np.arange(56) + 50)
    ads.to_csv(tmp_path / "ads.csv", index=False)
    assert main(["prepare", str(tmp_path / "ads.csv")]) == 0
    told = capsys.readouterr().err
    assert "--cost 'Winter Sales=Winter Sales'" in told
    assert "Brand=Brand" not in told
