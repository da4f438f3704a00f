import io

import pandas as pd
import pytest
from playwright.sync_api import expect


def test_the_sample_shows_credit_and_paths_and_its_download_adds_up(visitor):
    visitor.open("journey_credit")
    visitor.sees("There is no data yet")
    visitor.go("Journey data")
    visitor.click("Online shop")
    visitor.sees("Paid search adds the most")
    visitor.sees("The methods disagree most on")
    visitor.sees("The estimates beside the truth")
    credit = pd.read_csv(io.BytesIO(visitor.download("Download each journey's credit")))
    converters = credit.loc[credit["conversions"] > 0, "user"].nunique()
    assert round(credit["linear"].sum()) == round(credit["shapley"].sum()) == converters
    visitor.go("Paths")
    visitor.sees("A conversion takes")
    visitor.tab("Transitions")
    visitor.sees("Removal effects")


def test_an_upload_of_paths_keeps_its_names_and_choices_and_never_shows_an_old_result(
    visitor, tmp_path
):
    file = tmp_path / "paths.csv"
    file.write_text("path,conversions\n<b>x</b> > <b>x</b> > <b>x</b> > =1+1,40\n=1+1,10\n")
    visitor.open("journey_data")
    visitor.upload(file)
    visitor.sees("50 journeys through 2 channels")
    visitor.go("Credit")
    visitor.sees("The data hold converters only")
    visitor.go("Paths")
    visitor.sees("A conversion takes 3.4 touches")
    expect(visitor.main.locator(".sankey").get_by_text("<b>x</b>").first).to_be_visible()
    visitor.go("Journey data")
    visitor.choose("When a channel repeats", "Count a run as one touch")
    visitor.go("Paths")
    visitor.sees("A conversion takes 1.8 touches")


def test_first_guesses_pass_over_what_describes_the_user(visitor, tmp_path):
    (file := tmp_path / "events.csv").write_text(
        "user_first_touch_timestamp,engagement_time_msec,event_date,user_pseudo_id,source,event_name\n"
        "1772000000,900,20260301,a,google,page_view\n1772000000,500,20260304,a,email,purchase\n"
    )
    visitor.open("journey_data")
    visitor.upload(file)
    visitor.go("Paths")
    visitor.sees("Half come within 3.0 days")


def test_google_analytics_exports_from_upload_to_a_report(visitor, shared, tmp_path):
    visitor.open("journey_data")
    for name, seen in (
        ("ga4_events", "3 journeys through 3 channels, with 2 conversions"),
        ("ua_paths", "with 1,230 conversions"),
        ("ga4_paths", "with 60 conversions"),
    ):
        visitor.upload(shared / "exports" / f"{name}.csv")
        visitor.sees(seen)
    visitor.follow("Next: Credit")
    credit, answer = visitor.table(0), visitor.answer()
    assert credit["Last touch"][["Direct", "Email"]].tolist() == pytest.approx([50, 10])
    assert credit.loc["Paid Search", "Linear"] == pytest.approx(40 / 3)
    camera = visitor.main.get_by_label("Download plot").first
    assert visitor.download(camera).startswith(b"\x89PNG")
    visitor.follow("Next: Paths")
    visitor.sees("A conversion takes 2.2 touches")
    expect(visitor.read_report(tmp_path)).to_have_count(1)
    expect(visitor.page.get_by_text(answer).first).to_be_visible()
