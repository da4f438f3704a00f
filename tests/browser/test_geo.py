import numpy as np

from apportion.samples.geo import GeoWorld, long_table


def test_a_test_is_designed_read_and_sent_to_the_mix_model(visitor, tmp_path):
    rng = np.random.default_rng(0)
    table = long_table(GeoWorld(8).sales(60, rng), "7D")
    table["Search spend"] = table.groupby("region")["sales"].transform("mean") / 10
    table["Radio spend"] = table["Search spend"] * rng.lognormal(0, 0.3, len(table))
    table["Search spend"] *= rng.lognormal(0, 0.1, len(table))
    during = table["date"] >= "2027-01-04"
    table[~during].to_csv(tmp_path / "history.csv", index=False)
    visitor.open("impact_guide")
    visitor.follow("Open Geo test")
    visitor.main.get_by_text("Design a test").click()
    visitor.settle()
    visitor.upload(tmp_path / "history.csv")
    visitor.sees("is found 80% of the time")
    region = visitor.answer().removeprefix("Test in ").partition(",")[0]

    table.loc[during & (table["region"] == region), ["sales", "Search spend"]] *= [1.3, 2.0]
    table.to_csv(tmp_path / "test.csv", index=False)
    visitor.go("Data")
    visitor.upload(tmp_path / "test.csv")
    visitor.click("Confirm roles")
    visitor.go("Geo test")
    visitor.main.get_by_text("Read a test").click()
    visitor.settle()
    visitor.click("Use test.csv")
    visitor.click("Use the regions of the design")
    visitor.choose("Start", "2027-01-04")
    visitor.choose("Spend", "Search spend")
    visitor.sees(f"In {region} over 8 weeks from 2027-01-04, the test changed sales by")
    visitor.choose("Channel that was tested", "Radio spend")
    visitor.sees("would go to the wrong channel")
    visitor.click("Send to the mix model")
    visitor.choose("Channel that was tested", "Search spend")
    visitor.click("Send to the mix model")
    visitor.sees("in place of the one that was sent for Radio spend")
    visitor.follow("See the lift tests")
    visitor.sees("The lift test moves")
    visitor.sees("2027-01-04 to 2027-02-28")
    visitor.sees(region)
