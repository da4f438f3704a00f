from playwright.sync_api import expect

from apportion.samples.budget import hidden_demand

IS_UNSCROLLED = "main => main.scrollHeight <= main.clientHeight"


def test_an_analysis_opens_on_one_screen_that_can_be_presented(visitor, tmp_path):
    table = hidden_demand().table[["Week", "TV", "Search", "Sales"]].tail(70)
    named = table.rename(columns={"TV": "TV spend", "Search": "<b>Search</b> spend"})
    named.to_csv(file := tmp_path / "mix.csv", index=False)
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    sidebar, charts = visitor.page.get_by_test_id("stSidebar"), visitor.main.locator(".main-svg")
    visitor.open("data")
    visitor.upload(file)
    visitor.click("Confirm roles")
    visitor.sees("Likewise “<b>Search</b> spend”")
    expect(visitor.main.locator(".js-plotly-plot")).to_have_count(3)
    expect(visitor.main.locator(".panel").last).to_be_in_viewport(ratio=1)
    assert visitor.main.evaluate(IS_UNSCROLLED)
    small = charts.first.bounding_box()["height"]

    visitor.click("Present")
    visitor.page.set_viewport_size({"width": 1920, "height": 1080})
    expect(sidebar).to_be_hidden()
    expect(visitor.main.get_by_role("button")).to_have_count(1)
    expect(visitor.main.get_by_role("combobox")).to_have_count(0)
    visitor.settle()
    assert visitor.main.evaluate(IS_UNSCROLLED)
    assert 250 < small < charts.first.bounding_box()["height"]
    visitor.page.keyboard.press("Escape")
    expect(sidebar).to_be_visible()
    visitor.settle()

    gain = visitor.main.locator(".st-key-panel-budget .panel b").inner_text()
    visitor.follow("The recommended move")
    assert gain in visitor.answer()
    visitor.go("Projects")
    visitor.click("New project")
    visitor.main.get_by_role("button", name="Open", exact=True).click()
    visitor.sees("How far to trust it")
