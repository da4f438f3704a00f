import pytest
from playwright.sync_api import expect

from apportion.samples.mix_worlds import Mix, mix


def test_the_backtest_is_shown_and_future_rows_get_a_forecast(visitor, tmp_path):
    names = {"channel_1": "TV spend", "channel_2": "Search spend", "channel_3": "Radio spend"}
    table = mix(0, Mix(periods=169, channels=3)).table.rename(columns=names)
    past, future = table[:156], table[156:].drop(columns="sales")
    past.to_csv(file := tmp_path / "sales.csv", index=False)
    visitor.open("data")
    visitor.upload(file)
    visitor.click("Confirm roles")
    visitor.go("Model")
    visitor.sees("The same week last year")
    visitor.sees("ROI as the last periods are dropped")

    visitor.tab("Forecast")
    assert visitor.download("Download rows to fill in").count(b"\n") == 1 + 13
    future.drop(columns="TV spend").to_csv(file := tmp_path / "future.csv", index=False)
    visitor.upload(file)
    visitor.sees("The future rows lack “TV spend”")

    future[1:2].to_csv(file, index=False, date_format="%d/%m/%Y")
    visitor.upload(file)
    visitor.sees("“02/08/2021” could mean")
    visitor.main.get_by_test_id("stRadio").get_by_text("August").last.click()
    visitor.sees("No row is given for 1 week: 2021-07-26")

    future.to_csv(file, index=False)
    visitor.upload(file)
    visitor.sees("over the 13 weeks")
    expect(visitor.main.get_by_text("The future rows lack")).to_have_count(0)
    assert visitor.table(0)["Expected"].to_numpy() == pytest.approx(table["sales"][156:], rel=0.15)
