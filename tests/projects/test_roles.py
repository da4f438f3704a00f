import numpy as np
import pandas as pd
import pytest

from apportion.projects.datasets import Dataset
from apportion.projects.project import Project
from apportion.projects.roles import Roles
from apportion.tables.preparation.recipe import FileSteps, Recipe

CAMPAIGNS = ["Brand", "Generic", "Reels"]


def data(channels=None, *, more=(), measure=""):
    """A prepared table with a column for each channel."""
    channels = channels or {}
    names = dict.fromkeys(channels.get(name, name) + measure for name in (*CAMPAIGNS, *more))
    table = pd.DataFrame(np.random.default_rng(0).gamma(1, 9, (40, len(names))), columns=[*names])
    recipe = Recipe(files=(FileSteps(campaign="Campaign", channels=channels),))
    return Dataset(table.assign(Sales=table.sum(axis=1)), "ads.csv", recipe=recipe)


def confirmed(first):
    roles = Roles(choices := {})
    roles.fit_to(first)
    roles.confirm(first.table.columns)
    return roles, choices


@pytest.mark.parametrize("measure", ["", " Cost"])
def test_merged_campaigns_stay_a_driver_and_so_do_those_split_again(measure):
    roles, choices = confirmed(data(measure=measure))
    choices["drivers"]["signs"] = {f"Brand{measure}": "positive"}
    for channels, drivers in (
        ({"Brand": "Search"}, {"Search", "Generic", "Reels"}),
        ({"Brand": "Search", "Generic": "Search"}, {"Search", "Reels"}),
        ({"Brand": "Own name", "Generic": "Search"}, {"Own name", "Search", "Reels"}),
    ):
        roles.fit_to(merged := data(channels, measure=measure))
        assert set(choices["drivers"]["drivers"]) == {name + measure for name in drivers}
        assert choices["drivers"]["signs"][f"Search{measure}"] == "positive"
        assert roles.are_confirmed(merged.table.columns)
        assert roles.new_among(merged.table.columns) == []


def test_a_new_campaign_is_news_until_it_is_given_a_role():
    roles, _ = confirmed(data())
    newer = data(more=["Podcast"])
    for _ in range(2):
        roles.fit_to(newer)
        assert roles.new_among(newer.table.columns) == ["Podcast"]
    roles.assign(["Podcast"], "Not used")
    assert roles.new_among(newer.table.columns) == []


def test_a_column_that_leaves_is_named_and_returns_with_all_that_was_said_of_it():
    roles, choices = confirmed(whole := data())
    choices["drivers"] |= {"neutral": {"Reels": 3.0}, "no_carry_over": ["Reels"]}
    roles.fit_to(Dataset(whole.table.drop(columns="Reels"), "ads.csv"))
    assert (roles.absent, choices["drivers"]["neutral"]) == ({"Reels": "Driver"}, {})
    roles.fit_to(whole)
    assert (roles.absent, roles.by_column["Reels"]) == ({}, "Driver")
    assert choices["drivers"]["neutral"] == {"Reels": 3.0}
    assert choices["drivers"]["no_carry_over"] == ["Reels"]


def test_an_exports_campaigns_are_spend_whatever_they_are_called():
    rng, days = np.random.default_rng(0), pd.date_range("2025-01-01", periods=60)
    names = ["Competitors", "Conversions", "Price match", "Reach", "Traffic"]
    ads = pd.MultiIndex.from_product([days, names], names=["Day", "Campaign"]).to_frame(index=False)
    ads["Cost"] = rng.gamma(9, 9, len(ads))
    project = Project()
    joined = project.load("drivers", ads, pd.DataFrame({"Day": days, "Takings": rng.random(60)}))
    Roles(project.choices).fit_to(joined)
    settings = project.choices["drivers"]
    assert (settings["target"], settings["drivers"]) == ("Takings", names)
    assert settings["kinds"] == dict.fromkeys(names, "activity")
    assert project.choices["budget"]["costs"] == {name: name for name in names}
    Roles(project.choices).fit_to(Dataset(joined.table.drop(columns="Reach"), "fewer.csv"))
    assert "Reach" not in project.choices["budget"]["costs"]
