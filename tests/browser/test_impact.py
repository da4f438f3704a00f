import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from apportion.samples.cohort import adoption
from apportion.samples.survey import satisfaction


def test_the_guide_leads_to_an_experiment_that_can_be_read_planned_and_assigned(visitor):
    visitor.open("impact_guide")
    visitor.follow("Open Experiment")
    visitor.click("Offer test")
    visitor.sees("Free delivery changed spend by")
    visitor.sees("The estimates beside the truth")
    visitor.main.get_by_text("Sample size", exact=True).click()
    visitor.sees("8,158 units in each arm")
    visitor.main.get_by_text("Random assignment", exact=True).click()
    visitor.settle()
    visitor.click("Assign the users of Offer test")
    assigned = pd.read_csv(io.BytesIO(visitor.download("Download the assignment")))
    assert assigned.groupby("arm")["customer"].nunique().tolist() == [2000, 2000]


def test_a_result_can_be_sent_to_the_driver_model(visitor):
    visitor.open("data")
    visitor.click("Simpson's paradox")
    visitor.go("Experiment")
    visitor.click("Offer test")
    visitor.tab("Lift test")
    visitor.click("Send to the driver model")
    visitor.main.get_by_role("link", name="See the lift tests").click()
    visitor.sees("2026")


def test_each_sample_gives_its_answer(visitor):
    visitor.open("cohort")
    visitor.click("Feature adoption")
    visitor.sees("the treatment changed usage by")
    visitor.go("Programmes")
    visitor.click("Customer programmes")
    visitor.sees("the largest part is Training")
    visitor.go("Instrument")
    visitor.click("A broken instrument")
    visitor.sees("The instruments give different effects")
    visitor.main.get_by_text("Find shocks in a recommender's log").click()
    visitor.settle()
    visitor.click("Recommender log")
    visitor.sees("A shock that is set aside")


def test_an_uploaded_survey_is_read_without_a_choice_and_follows_a_change(visitor, tmp_path):
    satisfaction(200).table.to_csv(tmp_path / "survey.csv", index=False)
    visitor.open("survey")
    visitor.upload(tmp_path / "survey.csv")
    visitor.sees("is Days active, which goes with higher scores")
    visitor.fill("High scorers gave at least", 99)
    visitor.sees("must be two separate groups")


def test_a_cohort_table_from_upload_to_a_report(visitor, shared, tmp_path):
    visitor.open("impact_guide")
    visitor.follow("Open Cohort")
    visitor.upload(shared / "data" / "mpdta.csv")
    figures, answer = visitor.table(0)["Estimate"], visitor.answer()
    # Callaway and Sant'Anna's published figure for these counties.
    assert figures.filter(like="never treated").item() == pytest.approx(-0.03995, abs=1e-5)
    expect(visitor.read_report(tmp_path)).to_have_count(1)
    expect(visitor.page.get_by_text(answer).first).to_be_visible()


def test_a_sign_up_date_is_taken_for_neither_the_period_nor_the_treatment(visitor, tmp_path):
    table = adoption(200).table.drop(columns="signed").rename(columns={"adopted": "loyalty"})
    table.insert(0, "signup date", pd.Timestamp("2022-06-01"))
    table.insert(0, "region", "North")
    table.to_csv(tmp_path / "usage.csv", index=False)
    visitor.open("cohort")
    visitor.upload(tmp_path / "usage.csv")
    visitor.sees("the treatment changed usage by")
