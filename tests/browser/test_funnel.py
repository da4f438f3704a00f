from playwright.sync_api import expect

from apportion.samples.funnel import search_funnel


def test_a_proposed_link_is_confirmed_and_then_shows_on_every_page(visitor, tmp_path):
    search_funnel().table.to_csv(file := tmp_path / "weeks.csv", index=False)
    visitor.open("data")
    visitor.upload(file)
    visitor.choose("Change several columns at once", "Queries")
    visitor.choose("To the role", "Confounder")
    visitor.click("Set role")
    visitor.sees("Seems to feed")
    visitor.click("Confirm that TV feeds Queries")
    expect(visitor.main.get_by_text("Seems to feed")).to_have_count(0)

    for fed in ("TV", "Search"):
        visitor.choose("This variable", "Queries")
        visitor.choose("Feeds", fed)
        visitor.click("Add link")
    visitor.sees("The links make a loop")
    visitor.click("Queries → TV")
    visitor.sees("Causal diagram")

    visitor.click("Confirm roles")
    visitor.go("Contributions")
    visitor.sees("How the effects flow")
    parts = visitor.table(1).loc["TV"]
    assert 0 < parts["Indirect"] < parts["Direct"] < parts["Contribution"]
    assert parts["Through"] == "Search"
    visitor.go("ROI")
    visitor.click("All are money")
    visitor.sees("ROI by path")
