import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from apportion.samples.drivers import synergy


def set_role(visitor, role, *columns):
    visitor.choose("Change several columns at once", *columns)
    visitor.choose("To the role", role)
    visitor.click("Set role")


def test_the_retail_file_from_upload_to_a_budget_and_a_report(visitor, shared, tmp_path):
    file = shared / "data" / "sibylhe_retail_data.csv"
    retail = pd.read_csv(file)
    visitor.open("data")
    visitor.upload(file)
    visitor.sees("Explain sales by")
    for prefix, role in (("mdip_", "Not used"), ("mdsp_", "Driver"), ("me_", "Confounder")):
        visitor.choose_all("Change several columns at once", prefix)
        visitor.choose("To the role", role)
        visitor.click("Set role")
    set_role(visitor, "Confounder", "st_ct", "mrkdn_valadd_edw", "mrkdn_pdm")
    visitor.click("Confirm roles")

    visitor.sees("matters most")
    visitor.go("Contributions")
    visitor.sees("Contributions over time")
    each = pd.read_csv(io.BytesIO(visitor.download("Download every record")))
    parts = each.filter(regex=": final$")
    assert set(parts) == {f"{name}: final" for name in ["(base)", *retail.filter(like="mdsp_")]}
    assert (parts.sum(axis=1) + each["residual"]).to_numpy() == pytest.approx(retail["sales"])
    visitor.go("Response curves")
    visitor.sees("Direct and total effects")
    expect(visitor.main.locator(".annotation-text")).to_have_count(10)
    visitor.tab("Synergy")
    expect(visitor.main.locator(".heatmaplayer image")).to_be_visible()

    visitor.go("Budget")
    plan, answer = visitor.table(0), visitor.answer()
    spent = retail.filter(like="mdsp_")[-52:-39].sum(axis=None)
    totals = plan.loc["All drivers", ["Reference", "Planned"]]
    assert totals.tolist() == pytest.approx([spent] * 2)
    sections = visitor.read_report(tmp_path)
    expect(sections).to_have_count(3)
    expect(sections.last).to_contain_text(answer)


def test_pages_opened_too_early_say_what_comes_first(visitor):
    visitor.open("change")
    visitor.sees("First upload a table")
    for page in ("States", "Model", "Contributions", "Response curves"):
        visitor.go(page)
        visitor.sees("First upload a table")


def test_simpsons_paradox_in_the_curves_and_the_monitors(visitor):
    visitor.open()
    visitor.click("Simpson's paradox")
    visitor.sees("Direct and total effects")
    visitor.tab("Monitors")
    visitor.choose("Treated", "= Yes")
    recovered = visitor.main.get_by_test_id("stHtml").filter(has_text="Yes").first
    expect(recovered).to_contain_text("50.0%")
    visitor.click("Fix the other")
    expect(recovered).to_contain_text("40.0%")


def test_choices_survive_a_page_switch_and_change_the_result(visitor, tmp_path):
    names = {"X1": "__brand__ <b>x</b>", "X2": "US$5k-US$9k", "X3": "=1+1.5"}
    table = synergy(rows=600).table.rename(columns=names)
    table["memo"] = np.nan
    table.to_csv(tmp_path / "mix.csv", index=False)
    visitor.open("data")
    visitor.upload(tmp_path / "mix.csv")
    visitor.go("Contributions")
    visitor.sees("First confirm")
    visitor.go("Data")
    visitor.click("Confirm roles")
    visitor.sees("__brand__ <b>x</b> matters most")
    visitor.go("Contributions")
    expect(visitor.main.locator(".ytick", has_text="__brand__ <b>x</b>")).to_have_count(1)
    before = visitor.answer()
    assert "'=1+1.5" in visitor.table(0).index
    visitor.main.get_by_test_id("stDataFrame").first.hover()
    expect(visitor.main.get_by_role("button", name="Search:").first).to_be_visible()
    expect(visitor.main.get_by_role("button", name="Download as CSV")).to_have_count(0)

    visitor.go("States")
    visitor.choose("Variable", "=1+1.5 (driver)")
    visitor.fill("Neutral level", 5)
    visitor.choose("Method", "Manual cuts")
    visitor.fill("Cuts", "2, six")
    visitor.sees("“six” is not a number")
    visitor.fill("Cuts", "2 6")
    visitor.sees("The network uses")
    visitor.sees("Contribution with these states")
    visitor.click("Cut other variables like this")
    visitor.page.get_by_role("button", name="Apply").click()
    visitor.settle()
    assert visitor.table(1)["States"].max() <= 4
    visitor.go("Contributions")
    assert visitor.answer() != before
    visitor.go("States")
    expect(visitor.main.get_by_label("Cuts", exact=True)).to_have_value("2 6")

    visitor.go("Model")
    visitor.main.get_by_role("radio", name="Network").click()
    visitor.sees("You chose the network")
    visitor.tab("Network")
    visitor.choose("Arc from", "US$5k-US$9k")
    visitor.choose("To", "=1+1.5")
    visitor.click("Require")
    visitor.sees("required: US$5k-US$9k → =1+1.5")
    exported = visitor.download("Download XMLBIF")
    assert exported.count(b"<GIVEN>US_5k_US_9k</GIVEN>") == 2  # That arc, and one to the target.
    visitor.click("Bring your own structure")
    file = {"name": "mine.xmlbif", "mimeType": "text/xml", "buffer": exported}
    visitor.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)
    visitor.sees("required: =1+1.5 →")
    visitor.go("Response curves")
    visitor.tab("Synergy")
    visitor.sees("__brand__ <b>x</b> and US$5k-US$9k together")


def test_a_role_is_changed_in_the_table(visitor):
    visitor.open()
    visitor.click("Three drivers and a synergy")
    visitor.go("Data")
    grid = visitor.main.get_by_test_id("stDataFrame").locator("visible=true").last
    grid.click(position={"x": 30, "y": 85})
    for key in ("ArrowRight", "Enter"):
        visitor.page.wait_for_timeout(300)
        visitor.page.keyboard.press(key)
    visitor.page.get_by_role("option", name="Confounder", exact=True).click()
    visitor.sees("Explain Y by X2 and X3")


def test_guesses_are_shown_and_no_entry_undoes_another(visitor, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.gamma(2, 1500, (80, 2)).round(), columns=["tv_spend", "new_spend"])
    table.loc[::5, "tv_spend"] = table.loc[:75, "new_spend"] = 0
    table["Price"] = rng.normal(10, 1, 80)
    table["Sales"] = 30_000 + table @ [2, 1, -900] + rng.normal(0, 300, 80)
    table["Week"] = pd.date_range("2024-01-01", periods=80, freq="7D")
    table.loc[:75, "new_spend"] = np.nan
    table.to_csv(file := tmp_path / "mix.csv", index=False)
    visitor.open("data")
    visitor.upload(file)
    visitor.sees("“new_spend” is blank in the 76 rows before its first value")
    visitor.unfold("Blanks in 1 column")
    visitor.choose("A blank in new_spend is", "Zero before its first value")
    visitor.sees("over 80 records")
    visitor.click("Confirm roles")
    visitor.sees("“Price” is taken as a condition")

    visitor.go("States")
    visitor.choose("Method", "Manual cuts")
    visitor.fill("Cuts", "2,000 4,000")
    states = visitor.table(0)
    assert (len(states), states.index[0]) == (4, "0")
    visitor.fill("Cuts", "2 000 4 000")
    visitor.sees("The cuts stay as they were")
    pd.testing.assert_frame_equal(visitor.table(0), states)
    visitor.fill("Cuts", "2000 4000")
    expect(visitor.main.get_by_label("Give zero a state of its own")).to_be_checked()

    visitor.go("ROI")
    visitor.unfold("Costs and value")
    visitor.choose("Cost of tv_spend", "A price per unit")
    visitor.fill("Price of one unit of tv_spend", "$2.50")
    visitor.choose("Cost of tv_spend", "Free", "A price per unit")
    expect(visitor.main.get_by_label("Price of one unit of tv_spend")).to_have_value("2.5")

    table.assign(Podcast=rng.gamma(2, 900, 80)).to_csv(file, index=False)
    visitor.go("Data")
    visitor.unfold("preview or replace")
    visitor.upload(file)
    visitor.sees("New in the table")
    visitor.go("Response curves")
    visitor.tab("Synergy")
    visitor.sees("“Podcast”")
    visitor.go("Data")
    visitor.click("Make it a driver")
    visitor.sees("Explain Sales by tv_spend, new_spend, Price and Podcast")
