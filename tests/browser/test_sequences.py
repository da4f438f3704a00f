import re

from playwright.sync_api import expect

from support.dashboard import Visitor
from support.optional import require_jax


def change_setting(visitor, label, value):
    visitor.click("Settings")
    box = visitor.page.get_by_label(label, exact=True).and_(visitor.page.locator("input"))
    box.fill(str(value))
    box.press("Enter")
    visitor.settle()
    visitor.main.get_by_role("heading").first.click()


def test_training_outlasts_a_page_switch_and_stops_when_told(visitor, browser, address):
    require_jax()
    visitor.open("sequences")
    visitor.sees("There is no data yet")
    visitor.go("Journey data")
    visitor.click("Online shop")
    visitor.go("Sequence networks")
    change_setting(visitor, "Most rounds", 6)
    # Progress is redrawn every second, so a busy machine may not settle before training ends.
    visitor.main.get_by_role("button", name="Train 5 networks").click()
    visitor.sees("the training goes on")
    visitor.set_off("Credit")
    visitor.sees("Paid search adds the most")
    visitor.set_off("Sequence networks")
    visitor.sees("Learning curves")
    visitor.main.get_by_text(re.compile("(Attention LSTM|convolution|ODE-LSTM): ")).wait_for()
    visitor.click("Stop")

    visitor.main.get_by_text("than the plain Incremental model").wait_for()
    visitor.sees(re.compile("Train .*Transformer"))
    for title in ("Leaderboard", "beside the truth", "Removal curves", "touch by touch", "ROC"):
        visitor.sees(title)
    answer = visitor.answer()
    visitor.main.get_by_text("Show as shares").click()
    visitor.settle()
    visitor.click("Settings")
    expect(visitor.page.get_by_role("textbox", name="Hidden units")).to_have_value("32")
    expect(visitor.page.get_by_role("textbox", name="Most rounds")).to_have_value("6")
    visitor.page.keyboard.press("Escape")
    visitor.go("Credit")
    visitor.go("Sequence networks")
    assert visitor.answer() == answer
    visitor.fill("Find a user", "__nobody__")
    visitor.sees("No journey of user “__nobody__” has a touch")

    stranger = Visitor(browser, address)
    stranger.open("sequences")
    stranger.sees("There is no data yet")
    stranger.page.context.close()

    change_setting(visitor, "Seed", 1)
    visitor.sees("Train 5 networks")
    expect(visitor.main.get_by_text("Leaderboard")).to_have_count(0)


def test_converters_alone_do_not_apply(visitor, tmp_path):
    require_jax()
    file = tmp_path / "paths.csv"
    file.write_text("path,conversions\na > b,400\nb,100\n")
    visitor.open("journey_data")
    visitor.upload(file)
    visitor.go("Sequence networks")
    visitor.sees("A sequence network does not apply")
