import io

import pandas as pd


def prepared(visitor):
    return pd.read_csv(io.BytesIO(visitor.download("Download the prepared table")))


def test_exports_become_one_table_and_next_months_follow_the_same_steps(visitor, tmp_path):
    days = pd.date_range("2025-03-03", periods=14)
    ads = pd.DataFrame({"Day": days.repeat(2), "Campaign": ["Brand A", "Brand B"] * 14, "Cost": 5})
    ads.drop(index=3).to_csv(tmp_path / "ads.csv", index=False)
    ads.assign(Cost=10).to_csv(tmp_path / "ads-again.csv", index=False)
    (tmp_path / "sales.csv").write_text("Week;Sales\n03/03/2025;900\n10/03/2025;950\n")

    visitor.open("data")
    visitor.upload(tmp_path / "ads.csv")
    visitor.click("Make one column a channel")
    visitor.sees("Set 1 gap in “Brand B” to zero")
    guess = visitor.main.locator(".st-key-preparing-guesses").get_by_label(
        "A gap means", exact=True
    )
    guess.scroll_into_view_if_needed()
    visitor.settle()  # A list closes if the page moves under it.
    guess.click()
    visitor.page.get_by_role("option", name="Unknown").click()
    visitor.sees("Left 1 gap in “Brand B” unknown")
    visitor.choose("A gap means", "Zero, within this file's dates")
    visitor.main.get_by_label("Go to channel").fill("Search")
    visitor.click("Assign")
    visitor.main.locator("input[type=file]").last.set_input_files(tmp_path / "sales.csv")
    visitor.sees("What does “10/03/2025” mean")
    visitor.main.get_by_test_id("stRadio").get_by_text("10 March 2025").click()
    visitor.sees("14 days became 2 weeks")
    assert prepared(visitor).to_dict("list") == {
        "Day": ["2025-03-03", "2025-03-10"],
        "Search": [65, 70],
        "Sales": [900, 950],
    }
    totals = pd.read_csv(io.BytesIO(visitor.download("Download the totals")), index_col="Column")
    assert totals["In the file"].to_dict() == {"Search": 135, "Sales": 1850}
    assert totals["In the table"].to_dict() == {"Search": 135, "Sales": 1850}

    visitor.open("data")
    visitor.upload(tmp_path / "ads-again.csv")
    visitor.sees("ads-again.csv + sales.csv")
    assert prepared(visitor)["Search"].tolist() == [140, 140]
    visitor.click("Go back to")
    assert prepared(visitor)["Search"].tolist() == [65, 70]
    visitor.main.get_by_test_id("stDateInput").first.get_by_role("spinbutton").first.click()
    visitor.page.keyboard.type("20250310")
    visitor.page.keyboard.press("Enter")
    visitor.main.get_by_text("The whole table").click()
    visitor.sees("Kept 1 of 2 rows")


def test_guessed_roles_are_guessed_anew_when_the_sales_are_joined(visitor, tmp_path):
    days = pd.DataFrame({"Day": pd.date_range("2025-03-13", periods=30)})
    days.assign(TV=days.index % 7, Radio=days.index % 4).to_csv(tmp_path / "ads.csv", index=False)
    days.assign(Sales=90 + days.index % 9).to_csv(tmp_path / "sales.csv", index=False)
    visitor.open("data")
    visitor.upload(tmp_path / "ads.csv")
    visitor.sees("Explain Radio by TV")
    visitor.unfold("Prepare")
    visitor.main.locator("input[type=file]").last.set_input_files(tmp_path / "sales.csv")
    visitor.sees("Explain Sales by TV and Radio")
    visitor.sees("These roles are first guesses")
