import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from apportion.samples.budget import unequal_budgets
from apportion.wording import number

SAMPLE = "A lift test corrects the model"


def test_pages_opened_too_early_say_what_to_do_first(visitor):
    visitor.open()
    for page in ("ROI", "Budget", "Lift tests"):
        visitor.go(page)
        visitor.sees("First upload a table")


def test_from_a_total_to_a_calendar_and_an_edited_copy(visitor, tmp_path):
    total = "Total spend over the 13 weeks from 2025-12-29"
    visitor.open()
    visitor.click(SAMPLE)
    visitor.go("Budget")
    visitor.fill(total, 90_000_000)
    visitor.sees("The feasible range is")
    visitor.fill(total, "380,000")
    visitor.unfold("Bounds and locks")
    visitor.fill("Most for Social", 60_000)
    visitor.main.get_by_text("Lock", exact=True).first.click()
    visitor.settle()
    plan = visitor.table(0)
    assert plan["Planned"][["All drivers", "Social", "TV"]].tolist() == pytest.approx(
        [380_000, 60_000, plan.loc["TV", "Reference"]]
    )
    assert plan["Limit that binds"][["Social", "TV"]].tolist() == ["Your maximum", "Locked"]

    visitor.tab("Calendar")
    workbook = io.BytesIO(visitor.download("Download the calendar"))
    calendar = pd.read_excel(workbook, engine="calamine")[:-1]
    assert calendar[["TV", "Search", "Social"]].sum(axis=None) == pytest.approx(380_000)
    calendar.assign(Search=9 * calendar["Search"]).to_csv(tmp_path / "<b>more.csv", index=False)
    visitor.tab("Scenarios")
    expect(visitor.main.get_by_text("limit of yours")).to_have_count(0)  # Nothing is typed yet.
    uploader = visitor.main.get_by_test_id("stFileUploader").filter(has_text="edited calendar")
    uploader.locator("input[type=file]").set_input_files(tmp_path / "<b>more.csv")
    visitor.sees("Outside the observed range: Search")
    visitor.click("Start from the plan")
    compared = visitor.table(0)
    assert compared["Gain"]["(being edited)"] == pytest.approx(compared["Gain"]["(the plan)"])
    assert compared["To review"]["<b>more"] == "Observed range"

    visitor.choose("Plan for", "A typical week")
    visitor.tab("Scenarios")
    visitor.sees("Kept for other periods")
    visitor.sees("the true change is")


def test_earlier_results_a_range_and_a_window_reach_every_page(visitor, tmp_path):
    unequal_budgets(seed=1).table.to_csv(tmp_path / "west.csv", index=False)
    visitor.open()
    visitor.click("Large and small channels")
    visitor.sees("The data hardly show the ROI of")
    visitor.tab("By period")
    assert visitor.table(0).loc["Social spend", "Effect"] == "Changes"

    visitor.go("Projects")
    visitor.click("New project")
    visitor.go("Data")
    visitor.upload(tmp_path / "west.csv")
    visitor.choose("Holidays of", "United States")
    visitor.click("Confirm roles")
    visitor.go("ROI")
    visitor.unfold("Costs and value")
    visitor.fill("Value of one unit of Sales", 0.5)
    visitor.unfold("What you know")
    visitor.fill("Leaflet spend: from", 3)
    visitor.fill("Leaflet spend: to", 2)
    visitor.sees("must end higher")
    visitor.fill("Leaflet spend: to", 4)
    visitor.tab("ROI")
    assert 3 < visitor.table(0).loc["Leaflet spend", "ROI"] < 4
    visitor.choose("Start from an earlier project", "Samples")
    visitor.click("Use its results")
    expect(visitor.field("TV spend: to")).not_to_have_value("")
    expect(visitor.field("Leaflet spend: to")).to_have_value("4")

    visitor.choose("Window", "2025")
    returns = visitor.table(0)
    assert list(returns["ROI"]) == pytest.approx(
        list(0.5 * returns["Contribution"] / returns["Spend"])
    )
    visitor.go("Contributions")
    assert visitor.answer().startswith("For the records from 2025-01-06")
    shown = visitor.table(0).loc["TV spend", "Total"]
    assert shown == pytest.approx(returns.loc["TV spend", "Contribution"])
    for page in ("Response curves", "Budget"):
        visitor.go(page)
        expect(visitor.field("Window")).to_have_value("2025")


def test_lift_tests_are_removed_and_added(visitor):
    visitor.open()
    visitor.click(SAMPLE)
    visitor.sees("The lift test moves the contribution of Search")
    visitor.click("Remove")
    visitor.sees("There is no lift test yet")
    expect(visitor.main.get_by_text("Contributions before and after")).to_have_count(0)

    figures = {"Change in the driver": 20_000, "Measured lift": 9000, "Lower bound": 8000}
    for label, figure in figures.items():
        visitor.main.get_by_label(label, exact=True).fill(str(figure))
    visitor.fill("Upper bound", 8500)
    visitor.sees("must lie around its lift")
    visitor.field("Upper bound").fill("10,000")
    last_day = visitor.field("Last day").input_value()
    for typed, reason in (("2023-02-30", "is not a date"), ("1999-01-01", "over a year")):
        visitor.fill("Last day", typed)
        visitor.sees(reason)
        visitor.sees("There is no lift test yet")
    visitor.fill("Last day", last_day)
    visitor.sees("The lift test moves the contribution of TV")
    returns = visitor.table(0)
    assert returns.loc["TV", "ROI after"] < returns.loc["TV", "ROI before"]


def press(visitor, *keys):
    for key in keys:
        visitor.page.keyboard.press(key)
    visitor.settle()


def aim_at(visitor, aim):
    visitor.main.get_by_text(aim, exact=True).click()
    visitor.settle()


def test_no_click_and_no_newer_file_loses_work(visitor, tmp_path):
    random = np.random.default_rng(0)
    names = ["tv_spend", "Channel4_spend", "print_spend"]
    table = pd.DataFrame(random.gamma(4, 2500, (120, 3)).round(), columns=names)
    table.iloc[90:] *= 1.5
    table["sales"] = 50_000 + table @ [3, 1, 2] + random.normal(0, 900, 120).round()
    # Unpaid and never zero, which a check points out.
    table["discounts"] = random.uniform(20, 100, 120).round()
    table.head(90).to_csv(tmp_path / "may.csv", index=False)
    table.drop(columns="print_spend").to_csv(tmp_path / "june.csv", index=False)
    visitor.open("data")
    visitor.upload(tmp_path / "may.csv")
    visitor.click("Confirm roles")
    visitor.go("Budget")
    total, most = "Total spend per record", "Most for Channel4_spend"
    visitor.fill(total, "$31,000")
    visitor.fill(total, "a lot")
    visitor.sees("31,000 is still used")
    visitor.fill(total, "31.000,00")
    visitor.unfold("Bounds and locks")
    # By keyboard, and without waiting for the page: along one row, and on to the next.
    visitor.field("Most for tv_spend").focus()
    press(visitor, *"14,000", "Tab", "Tab", *"7,000", "Tab", *"12,000", "Tab")
    press(visitor, "Space")
    expect(visitor.field(most)).to_be_disabled()
    press(visitor, "Space")
    visitor.fill("Most for print_spend", 15_000)
    aim_at(visitor, "Reach a goal")
    visitor.fill("Goal for sales per record", "111,000")
    aim_at(visitor, "Split a total")
    expect(visitor.field(total)).to_have_value("31,000")
    aim_at(visitor, "Reach a goal")
    assert "reaches 111,000" in visitor.answer()

    aim_at(visitor, "Most profit")
    visitor.fill("Value of one unit of sales", 0)
    visitor.sees("It must be above 0")
    visitor.go("Report")
    visitor.sees("Profit needs the value")
    visitor.field("Title").fill("Typed and not entered")
    report = visitor.download("Download the report").decode()
    assert "<h1>Typed and not entered</h1>" in report
    assert "ROI and marginal ROI" in report
    visitor.unfold("checks")
    visitor.sees("Change this on")
    visitor.main.get_by_role("link", name="States").first.click()
    visitor.sees("Choose what each driver is compared with")

    visitor.go("Budget")
    aim_at(visitor, "Split a total")
    visitor.field(total).fill("32,000")
    plan = visitor.table(0)
    assert plan["Planned"]["All drivers"] == pytest.approx(32_000)
    assert plan["Planned"][names].sum() == pytest.approx(32_000)
    assert plan["Most"][names].tolist() == [14_000, 12_000, 15_000]
    assert plan["Least"]["Channel4_spend"] == 7000

    visitor.go("Budget")
    visitor.tab("Scenarios")
    for amount, answer in ((15_000, None), (16_000, "Cancel"), (17_000, "Replace it")):
        visitor.fill("tv_spend", amount)
        visitor.field("Scenario name").fill("More TV")
        visitor.click("Keep this scenario")
        if answer:
            visitor.sees("is already kept")
            assert visitor.table(1).loc["tv_spend", "“More TV”"] == 15_000
            visitor.click(answer)

    visitor.go("Data")
    visitor.upload(tmp_path / "june.csv")
    visitor.sees("lacks “print_spend”, now left out of these choices: drivers, bounds and scen")
    visitor.click(re.compile("see the overview", re.IGNORECASE))
    visitor.go("Budget")
    visitor.tab("Scenarios")
    kept = visitor.table(1)["“More TV”"]
    assert kept["tv_spend"] == 17_000
    assert kept["Channel4_spend"] == pytest.approx(table["Channel4_spend"].head(90).mean())
    visitor.sees("“print_spend” are left out")
    visitor.tab("The plan")
    expect(visitor.field(total)).to_have_value("32,000")
    visitor.fill(total, "24,000")
    visitor.main.get_by_role("button", name="Download CSV").focus()
    with visitor.page.expect_download() as download:
        visitor.page.keyboard.press("Enter")
    plan = pd.read_csv(io.BytesIO(download.value.path().read_bytes()), index_col=0)
    assert plan["Most"][names[:2]].tolist() == [14_000, 12_000]


def test_a_driver_that_is_not_money_stays_out_of_the_spend(visitor, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.gamma(2, 50, (80, 3)), columns=["tv_spend", "radio", "stores"])
    table["sales"] = 500 + table @ [3, 1, 2] + random.normal(0, 10, 80)
    table.to_csv(tmp_path / "mix.csv", index=False)
    visitor.open("data")
    visitor.upload(tmp_path / "mix.csv")
    visitor.click("Confirm roles")
    visitor.go("Report")
    visitor.sees("first say which drivers are amounts of money")
    expect(visitor.main.get_by_text("The best split")).to_have_count(0)
    visitor.go("Budget")
    visitor.main.get_by_test_id("stCheckbox").get_by_text("radio").click()
    visitor.click("Confirm the spend")
    visitor.open("budget")
    today = visitor.table(0)["Today"]
    assert today["All drivers"] == pytest.approx(table[["tv_spend", "radio"]].mean().sum())

    visitor.go("Data")
    visitor.choose("Change several columns at once", "radio")
    visitor.choose("To the role", "Not used")
    visitor.click("Set role")
    visitor.go("Report")
    visitor.sees(f"today's {number(table['tv_spend'].mean())} per record")
