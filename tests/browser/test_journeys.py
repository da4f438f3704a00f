import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from apportion.samples.journey_streams import simulate_stream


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
    visitor.tab("Paths")
    visitor.sees("A conversion takes")
    visitor.tab("Transitions")
    visitor.sees("Removal effects")


def test_a_stream_names_its_model_shows_half_lives_and_takes_a_holdout_test(visitor, tmp_path):
    file = tmp_path / "stream.csv"
    simulate_stream("most_convert", 3000).table.to_csv(file, index=False)
    visitor.open("journey_data")
    visitor.upload(file)
    visitor.go("Credit")
    visitor.sees("How long each effect lasts")
    expect(visitor.main.get_by_text("The model is of the hazard").last).to_be_visible()
    visitor.unfold("Holdout tests")
    typed = {"Conversions added": "900", "Lower 95% bound": "890", "Upper 95% bound": "910"}
    for label, text in typed.items():
        visitor.field(label).fill(text)
    visitor.click("Add the test")
    visitor.sees("Direct adds the most")
    visitor.click("Remove")
    expect(visitor.main.get_by_text("Direct adds the most")).to_have_count(0)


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
    visitor.tab("Paths")
    visitor.sees("A conversion takes 3.4 touches")
    expect(visitor.main.locator(".sankey").get_by_text("<b>x</b>").first).to_be_visible()
    visitor.go("Journey data")
    visitor.choose("When a channel repeats", "Count a run as one touch")
    visitor.go("Credit")
    visitor.tab("Paths")
    visitor.sees("A conversion takes 1.8 touches")


def wait_at_cell(visitor, column, row):
    """The grid drops keys that come before it has moved to a cell."""
    expect(visitor.main.get_by_test_id(f"glide-cell-{column}-{row}").last).to_be_focused()


def type_costs(visitor, first_row, *entries):
    """Down the last column of the Channels table, with one click and then the keyboard."""
    grid, keys = visitor.main.get_by_test_id("data-grid-canvas").last, visitor.page.keyboard
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    visitor.page.mouse.click(box["x"] + box["width"] - 60, box["y"] + 35 * (first_row + 1.5))
    for row, entry in enumerate(entries, first_row):
        wait_at_cell(visitor, 3, row)
        keys.type(entry[0])
        expect(visitor.page.locator(".gdg-input")).to_be_focused()
        keys.type(entry[1:], delay=60)
        # Enter saves the text as it was last drawn.
        visitor.page.evaluate("() => new Promise(done => requestIdleCallback(done))")
        keys.press("Enter")
    visitor.settle()


def paste(visitor, text, column, row):
    wait_at_cell(visitor, column, row)
    visitor.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    visitor.page.keyboard.press("Control+v")
    visitor.settle()


def test_costs_are_typed_as_in_a_file_and_outlast_another_channel_column(visitor, tmp_path):
    rows = [
        f"u{n},2026-03-01 10:00:{n:02},{channel},{n % 3},{int(n % 5 < 2)},Spring"
        for n, channel in enumerate(["Search"] * 9 + ["Email"] * 8 + ["Video"] * 7 + ["Direct"] * 6)
    ]
    header = "user,time,channel,previous_orders,converted,campaign"
    (file := tmp_path / "log.csv").write_text("\n".join([header, *rows, rows[0]]))
    visitor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.open("journey_data")
    visitor.upload(file)
    visitor.sees("with 12 conversions in “converted”")
    visitor.sees("These repeats were left out")
    type_costs(visitor, 0, "45,000", "$900")
    paste(visitor, "1.200,50", 3, 2)
    visitor.page.keyboard.press("ArrowDown")
    wait_at_cell(visitor, 3, 3)
    visitor.page.keyboard.press("ArrowLeft")
    paste(visitor, "Typed in", 2, 3)
    type_costs(visitor, 1, "lots")
    visitor.sees("is not a number. 900 is still used.")
    visitor.choose("Channel or page", "campaign")
    visitor.sees("through 1 channel")
    visitor.choose("Channel or page", "channel")
    visitor.go("Credit")
    visitor.sees("Direct visits were merged into “Typed in”")
    assert visitor.table(1)["Cost"].to_dict() == {"Search": 45_000, "Email": 900, "Video": 1200.5}
    visitor.tab("Paths")
    visitor.sees("These repeats were left out")


def test_first_guesses_pass_over_what_describes_the_user(visitor, tmp_path):
    (file := tmp_path / "events.csv").write_text(
        "user_first_touch_timestamp,engagement_time_msec,event_date,user_pseudo_id,source,event_name\n"
        "1772000000,900,20260301,a,google,page_view\n1772000000,500,20260304,a,email,purchase\n"
    )
    visitor.open("journey_data")
    visitor.upload(file)
    visitor.go("Credit")
    visitor.tab("Paths")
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
    visitor.tab("Paths")
    visitor.sees("A conversion takes 2.2 touches")
    expect(visitor.read_report(tmp_path)).to_have_count(1)
    expect(visitor.page.get_by_text(answer).first).to_be_visible()
