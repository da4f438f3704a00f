import io

from playwright.sync_api import expect
from pptx import Presentation

from apportion.samples.drivers import synergy


def type_in_words(visitor, column, row, text):
    """The grid drops keys that come before it has moved to a cell."""
    grid, keys = visitor.main.get_by_test_id("data-grid-canvas").last, visitor.page.keyboard
    grid.scroll_into_view_if_needed()
    box = grid.bounding_box()
    visitor.page.mouse.click(
        box["x"] + box["width"] * (column + 0.5) / 3, box["y"] + 35 * (row + 1.5)
    )
    expect(visitor.main.get_by_test_id(f"glide-cell-{column}-{row}").last).to_be_focused()
    keys.type(text[0])
    expect(visitor.page.locator(".gdg-input")).to_be_focused()
    keys.type(text[1:], delay=60)
    visitor.page.wait_for_timeout(300)  # Enter saves the text as it was last drawn.
    keys.press("Enter")
    visitor.settle()


def test_the_users_words_and_template_reach_the_pages_and_the_slides(visitor, tmp_path):
    table = synergy(rows=300).table[["Y", "X1"]].set_axis(["Sales (EUR)", "mdsp_vidtr"], axis=1)
    table.to_csv(tmp_path / "mix.csv", index=False)
    visitor.open("data")
    visitor.upload(tmp_path / "mix.csv")
    visitor.unfold("Currency, units and names")
    expect(visitor.field("Currency of spend")).to_have_value("€")
    type_in_words(visitor, 1, 1, "*TV*")
    visitor.sees("Explain Sales (EUR) by *TV*")
    visitor.click("Confirm roles")
    visitor.go("Contributions")
    expect(visitor.main.locator(".ytick", has_text="*TV*").first).to_be_visible()
    expect(visitor.main.locator(".xtick", has_text="€").first).to_be_visible()

    visitor.go("Report")
    visitor.unfold("Your own slide template")
    (tmp_path / "broken.potx").write_text("no template")
    visitor.attach(tmp_path / "broken.potx")
    visitor.sees("not a PowerPoint file")
    Presentation().save(tmp_path / "house.pptx")
    visitor.attach(tmp_path / "house.pptx")
    visitor.go("Home")
    visitor.go("Report")
    deck = Presentation(io.BytesIO(visitor.download("Download the slides")))
    assert deck.slide_width == Presentation().slide_width
    chart = next(shape.chart for slide in deck.slides for shape in slide.shapes if shape.has_chart)
    assert "*TV*" in chart.plots[0].categories
