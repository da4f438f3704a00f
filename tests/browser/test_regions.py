import pytest
from playwright.sync_api import expect


def test_one_choice_of_regions_reaches_every_page_and_the_report(visitor, tmp_path):
    visitor.open()
    visitor.click("Regions, large and small")
    visitor.sees("is taken as national")
    visitor.tab("By group")
    cells = visitor.table(0).set_index("Driver", append=True)["ROI"]

    visitor.go("Contributions")
    visitor.choose("Region", "Coast")
    assert visitor.answer().startswith("For the records in Coast:")
    visitor.go("ROI")
    assert visitor.table(0).loc["TV", "ROI"] == pytest.approx(cells["Coast", "TV"])
    visitor.unfold("Costs and value")
    visitor.choose("Or each record's value from", "Population")
    assert visitor.table(0).loc["TV", "ROI"] == pytest.approx(1e6 * cells["Coast", "TV"])

    visitor.go("Lift tests")
    visitor.sees("Which channel to test next")
    visitor.unfold("Add a lift test")
    figures = {"Change in the driver": 90, "Measured lift": 200, "Lower bound": 100}
    visitor.choose("Driver", "Social")
    for label, figure in figures.items():
        visitor.field(label).fill(str(figure))
    visitor.fill("Upper bound", 300)
    visitor.sees("Say where the lift test of")

    visitor.go("Data")
    expect(visitor.field("Size of each Region")).to_have_value("Population")
    expect(visitor.read_report(tmp_path).first).to_contain_text("For the records in Coast")
