"""ROI before and after newer data."""

import pytest

from apportion import Project, analyse_drivers, compare_refresh
from apportion.analyses.drivers import ANALYSIS
from apportion.projects.refresh import refresh_of
from apportion.projects.reporting import project_report


@pytest.fixture(scope="module")
def saved(shop, tmp_path_factory):
    project = Project(choices={"drivers": shop.settings().model_dump(mode="json")})
    project.load("drivers", shop.table[:105])
    project.result(ANALYSIS)
    project.save(path := tmp_path_factory.mktemp("refresh") / "shop.apportion")
    return path, project.result(ANALYSIS)


def test_new_dates_with_another_roi_are_no_surprise(saved, fit):
    refresh = compare_refresh(saved[1], fit)
    before, now = (refresh.row("Search", f"roi_{side}") for side in ("before", "after"))
    assert now.estimate < before.lower
    assert refresh.row("Search", "roi_restated").estimate == pytest.approx(3, rel=0.05)
    assert not refresh.moved


def test_a_saved_project_tells_which_roi_restated_data_moved(shop, saved, tmp_path):
    project = Project.open(saved[0])
    assert refresh_of(project, saved[1]) is None
    project.load("drivers", shop.table.assign(Social=shop.table["Social"] / 2))
    project.save(tmp_path / "later.apportion")
    project = Project.open(tmp_path / "later.apportion")
    refresh = refresh_of(project, project.result(ANALYSIS))
    assert refresh.moved == ["Social"]
    assert refresh.row("Social", "roi_before")[2:] == saved[1].row("Social", "roi")[2:]
    assert refresh.row("Social", "roi_restated").estimate == pytest.approx(3, rel=0.1)
    sections = project_report(project, keys=["drivers", "change"]).sections
    assert "What the refresh changed" in [block.title for block in sections[0].blocks]
    assert sections[1].title == "Why it changed"


def test_a_subtotal_of_other_drivers_is_not_compared(shop, saved):
    fewer = shop.settings(drivers=["TV", "Search"], costs={"TV": "TV", "Search": "Search"})
    refresh = compare_refresh(saved[1], analyse_drivers(shop.table[65:105], fewer))
    assert set(refresh.measure("roi_before").index) == {"TV", "Search"}
    reviews = {check.name for check in refresh.checks if check.verdict == "review"}
    assert {"Same dates", "Not compared", "Same settings"} <= reviews
