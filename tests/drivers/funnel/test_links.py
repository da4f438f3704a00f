"""Which links are taken, refused and noticed."""

import subprocess
import sys

import numpy as np
import pytest

from apportion import DriverSettings, InputError
from apportion.drivers.data.causal_graph import CausalGraph
from apportion.drivers.funnel.checks import bad_control_checks
from apportion.drivers.model import Estimates
from apportion.drivers.records import prepare
from apportion.samples.budget import unequal_budgets
from apportion.samples.funnel import search_funnel


def prepared(made, table=None, **more):
    return prepare(made.table if table is None else table, DriverSettings(**made.choices | more))


def test_the_graph_says_what_is_held_for_each_driver(sample):
    graph = CausalGraph.of(prepared(sample).settings)
    assert graph.held_for("TV") == ["Social"]
    assert graph.held_for("Search") == ["TV", "Social", "Queries"]


@pytest.mark.parametrize(
    ("feeds", "cause"),
    [
        ([("TV", "Queries"), ("Queries", "Search"), ("Search", "TV")], "loop.*“Search” feeds “TV”"),
        ([("TV", "TV")], "loop"),
        ([("Sales", "Queries")], "“Queries”.*bad control"),
        ([("TV", "Week")], "“Week”, which must then be a driver"),
        ([("TV", "Visits")], "no column “Visits”"),
        ([("TV", "Month")], "“Month” holds categories"),
    ],
)
def test_a_link_that_cannot_be_is_refused_with_its_cause(sample, feeds, cause):
    table = sample.table.assign(Month=sample.table["Week"].dt.month_name())
    with pytest.raises(InputError, match=cause):
        prepared(sample, table, feeds=feeds, confounders=["Queries", "Month"])


def test_roles_follow_from_links(sample):
    feeds = [(" tv", "QUERIES"), ("Queries", "Search"), ("Search", "Sales"), ("TV", "Queries")]
    settings = prepared(sample, confounders=[], non_confounders=["Queries"], feeds=feeds).settings
    assert settings.confounders == ("Queries",)
    assert settings.feeds == (("TV", "Queries"), ("Queries", "Search"))

    records = prepared(sample, sample.table.assign(Queries=1))
    assert "Queries feeds Search" in {c.name: c.seen for c in records.checks}["Links set aside"]


def test_a_follower_is_noticed_until_the_user_has_spoken(sample):
    for seed in range(3):
        records = prepared(search_funnel(seed), feeds=[])
        assert records.noticed == records.settings.feeds == (("TV", "Queries"),)
    assert ("independent", "Queries") in [guess.setting for guess in records.guesses]
    assert not prepared(sample).noticed
    assert not prepared(sample, feeds=[], independent={"Queries": True}).settings.feeds

    spend = sample.table.assign(Search=sample.table["Queries"] / 4)
    assert prepared(sample, spend, feeds=[], confounders=[]).noticed == (("TV", "Search"),)


def test_moving_together_is_not_following(sample):
    rng, table = np.random.default_rng(0), sample.table
    noise, budget = rng.lognormal(0, 0.1, len(table)), rng.lognormal(0, 0.5, 12).repeat(13)
    is_peak, demand = table["Week"].dt.month.isin([4, 11, 12]), rng.normal(size=len(table))
    for tv, other in (
        (is_peak * noise[::-1], (1 + is_peak) * noise),
        ((table["TV"] + 30_000) * budget, budget * noise),
        (table["TV"], (1 + (table["TV"] > 0)) * noise),
        (demand.clip(0) * noise, 10 + demand),
        ((10 + demand) * noise, 10 + demand),
    ):
        alike = table.assign(TV=tv, Queries=other)
        assert alike["TV"].corr(alike["Queries"]) > 0.3
        assert not prepared(sample, alike, feeds=[]).noticed
    assert not prepared(unequal_budgets()).noticed


def test_harmful_spend_beside_a_confounder_that_rises_with_it_is_doubted(sample):
    undated = prepared(sample, feeds=[], date=None)
    (check,) = bad_control_checks(undated, Estimates(np.tile([-1.0, 1, 1], (9, 1))))
    assert (check.verdict, check.setting) == ("fail", "feeds")
    assert "TV feeds Queries" in check.next_step
    assert not list(bad_control_checks(undated, Estimates(np.tile([1.0, 1, -1], (9, 1)))))


def test_the_command_proposes_the_link_and_shows_the_total_effect(command, sample):
    roles = "--target Sales --date Week --spend TV --spend Search --spend Social"
    done = command("contributions", sample.table, *roles.split(), "--confounder", "Queries")
    assert "[review] Proposed link: The data suggest that TV feeds Queries" in done.err
    assert "--feeds" in done.err
    estimate, lower, upper = done.table.loc["type1_data", "TV"]
    assert 0 < lower < estimate < upper
    refused = command("contributions", sample.table, *roles.split(), "--feeds", "TV=Queries")
    assert refused.status == 2
    assert "“Queries”, which must then be a driver" in refused.err


def test_without_links_pgmpy_is_not_loaded():
    code = (
        "import sys, apportion; from apportion.drivers.records import prepare;"
        "from apportion.samples.budget import hidden_demand; made = hidden_demand();"
        "prepare(made.table, apportion.DriverSettings(**made.choices));"
        "sys.exit('pgmpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
