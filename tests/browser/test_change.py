import pytest

from apportion.samples.mix_worlds import Mix, mix


def test_groups_a_change_and_a_refresh(visitor, tmp_path):
    names = {"channel_1": "TV spend", "channel_2": "Search spend", "channel_3": "Social spend"}
    table = mix(0, Mix(periods=80, channels=3, noise=0.01)).table.rename(columns=names)
    table = table.drop(columns="price")
    table[:70].to_csv(tmp_path / "june.csv", index=False)
    table.to_csv(tmp_path / "september.csv", index=False)
    visitor.open("data")
    visitor.upload(tmp_path / "june.csv")
    visitor.unfold("Channel groups")
    visitor.fill("New group", "SALES")
    visitor.sees("already names a column")
    visitor.fill("New group", "<b>Digital</b>")
    visitor.choose("<b>Digital</b>", "Search spend", "Social spend")
    visitor.click("Confirm roles")
    visitor.go("Contributions")
    visitor.tab("By period")
    assert visitor.table(1).loc["Actual"].sum() == pytest.approx(table["sales"][:70].sum())

    visitor.go("Why it changed")
    visitor.sees("<b>Digital</b>")
    visitor.choose("Compared with", "The period before")
    change = table["sales"][52:70].sum() - table["sales"][34:52].sum()
    assert visitor.table(0).loc["Actual change", "Change"] == pytest.approx(change)

    visitor.go("Data")
    visitor.unfold("preview or replace")
    visitor.upload(tmp_path / "september.csv")
    visitor.go("ROI")
    visitor.tab("Since the last data")
    visitor.sees("What june.csv gave")
    assert {"<b>Digital</b> (subtotal)", "All paid drivers"} <= set(visitor.table(0).index)
