import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from apportion.wording import number

SAMPLE = "A lift test corrects the model"


def test_pages_opened_too_early_say_what_to_do_first(visitor):
    visitor.open()
    for page in ("Returns", "Budget", "What if", "Lift tests"):
        visitor.go(page)
        visitor.sees("First upload a table")


def test_from_returns_to_a_plan_and_kept_scenarios(visitor):
    visitor.open()
    visitor.click(SAMPLE)
    visitor.go("Budget")
    visitor.fill("Total spend per week", 9_000_000)
    visitor.sees("The feasible range is")

    visitor.go("Returns")
    plain = visitor.table(0)
    visitor.unfold("Costs and value")
    visitor.choose("Cost of TV", "A price per unit")
    visitor.fill("Price of one unit of TV", 2)
    priced = visitor.table(0)
    assert priced.loc["TV", "Return"] == pytest.approx(plain.loc["TV", "Return"] / 2)

    visitor.go("Budget")
    visitor.fill("Total spend per week", 35_000)
    visitor.unfold("Bounds and locks")
    visitor.fill("Most for Social", 5000)
    visitor.main.get_by_text("Lock", exact=True).first.click()
    visitor.settle()
    plan = visitor.table(0)
    assert plan["Planned"][["All drivers", "Social", "TV"]].tolist() == pytest.approx(
        [35_000, 5000, priced.loc["TV", "Spend"]]
    )
    assert plan["Limit that binds"][["Social", "TV"]].tolist() == ["Your maximum", "Locked"]
    gain = re.search(r"changes Sales by \S+", visitor.answer()).group()
    visitor.tab("Other totals")
    assert visitor.table(0)["On TV"].nunique() == 1

    visitor.go("What if")
    visitor.click("Start from the best plan")
    assert gain in visitor.answer()
    visitor.sees("the true change is")
    visitor.fill("Scenario name", "<b>plan</b>")
    visitor.click("Keep this scenario")
    visitor.fill("Search spend", 90_000)
    visitor.sees("Outside the observed range: Search")
    visitor.sees("Over 13 weeks")
    visitor.open("what_if")
    assert visitor.table(0)["Range"].to_dict() == {
        "(being edited)": "Outside",
        "<b>plan</b>": "Observed",
    }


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
    visitor.fill("Upper bound", 10_000)
    visitor.sees("The lift test moves the contribution of TV")
    returns = visitor.table(0)
    assert returns.loc["TV", "Return after"] < returns.loc["TV", "Return before"]


def test_a_driver_that_is_not_money_stays_out_of_the_spend(visitor, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.gamma(2, 50, (80, 3)), columns=["tv_spend", "radio", "stores"])
    table["sales"] = 500 + table @ [3, 1, 2] + random.normal(0, 10, 80)
    table.to_csv(tmp_path / "mix.csv", index=False)
    visitor.open("data")
    visitor.upload(tmp_path / "mix.csv")
    visitor.click("Confirm roles")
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
