"""Plans for a coming period, on a market whose later weeks and true rule are known."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from apportion import (
    BudgetSettings,
    DriverSettings,
    InputError,
    against_actual,
    analyse_budget,
    analyse_drivers,
    forecast,
    what_if,
)
from apportion.charts import plan as charts
from apportion.drivers.budget import projection_of
from apportion.report.calendar_workbook import calendar_workbook
from apportion.report.plan import outlook_chart, section
from apportion.report.words import Words
from apportion.tables import read_table

PAST, AHEAD, TAIL = 90, 8, 14
SIZES = {"North": 3.0, "South": 2.0, "Isle": 1.0}
DATES = pd.date_range("2023-01-02", periods=PAST + AHEAD + TAIL, freq="7D")
COMING = DATES[PAST : PAST + AHEAD]
CHANNELS = ["tv", "search", "views", "print", "podcast"]


def sales(table):
    """TV is national and lasts. Search pays best in the Isle, and print paid best of all."""
    size = table["region"].map(SIZES)
    tv = table.groupby("region")["tv"].transform(lambda x: lfilter([0.4], [1, -0.6], x))
    search = np.where(table["region"] == "Isle", 900, 350) * np.log1p(table["search"] / size / 150)
    rest = 3 * table["print"] + 1.5 * table["podcast"] + 0.005 * table["views"]
    return size * (9000 - 200 * table["price"] + 900 * tv / (tv + 900) + search) + rest


@pytest.fixture(scope="module")
def market():
    rng = np.random.default_rng(1)
    made = pd.MultiIndex.from_product([SIZES, DATES], names=["region", "week"]).to_frame(
        index=False
    )
    size, week = made["region"].map(SIZES), np.tile(np.arange(len(DATES)), 3)

    def spend(usual):
        return (size * usual * rng.lognormal(0, 0.45, len(made))).round()

    flights = (rng.random(len(DATES)) < 0.7) | (np.arange(len(DATES)) % 3 == 0)
    made["tv"] = np.tile((flights * rng.lognormal(7, 0.4, len(DATES))).round(), 3)
    made["search"], made["views"] = spend(150), spend(10_000)
    made["views cost"] = 0.01 * made["views"]
    made["print"], made["podcast"] = spend(80) * (week < 55), spend(60) * (week >= 72)
    made["price"] = 10 + rng.normal(0, 0.5, len(made))
    return made.assign(sales=sales(made) + size * rng.normal(0, 25, len(made)))


@pytest.fixture(scope="module")
def fitted(market):
    roles = {"drivers": CHANNELS, "confounders": ["price"], "date": "week", "group": "region"}
    costs = {name: name for name in CHANNELS} | {"views": "views cost"}
    groups = {"Digital": ["search", "views"]}
    settings = DriverSettings(
        target="sales", costs=costs, channel_groups=groups, model="smooth", **roles
    )
    return analyse_drivers(market[market["week"] < COMING[0]], settings)


def plan(fitted, by_group=False, **choices):
    drivers = fitted.within(by_group=by_group)
    return analyse_budget(drivers, BudgetSettings.parse({"horizon": AHEAD} | choices))


@pytest.fixture(scope="module")
def usual(fitted):
    return plan(fitted)


def true_sales(market, spending):
    """By date, from the start of the period until its spend has worn off."""
    table = market.set_index(["region", "week"]).astype(float)
    table.update(spending.reference.table.astype({"region": str}).set_index(["region", "week"]))
    table.update(spending.units.set_index(["region", "week"]))
    table = table.reset_index()
    return sales(table).groupby(table["week"]).sum()[COMING[0] :]


def true_gain(market, result):
    return (
        true_sales(market, result.spending) - true_sales(market, what_if(result).spending)
    ).sum()


def test_the_reference_is_last_year_without_what_stopped_and_with_what_began(market, fitted, usual):
    now, past = usual.measure("spend_now")["estimate"], market[market["week"] < COMING[0]]
    year_ago = past[past["week"].isin(COMING - pd.Timedelta(weeks=52))]
    lately = past[past["week"] >= DATES[PAST - 13]]
    assert year_ago["print"].sum() > 0 == now["print"] == usual.planned["print"]
    assert now["podcast"] == pytest.approx(AHEAD * lately["podcast"].sum() / 13)
    assert now["views"] == pytest.approx(year_ago["views cost"].sum())
    assert now["tv"] == pytest.approx(year_ago["tv"].sum() / 3)
    assert "last year" in usual.summary
    rate = plan(fitted, reference="run_rate", locked=["search"])
    assert rate.planned["search"] == pytest.approx(AHEAD * lately["search"].sum() / 13)
    assert plan(fitted, bounds={"print": (0, 2500)}).planned["print"] == pytest.approx(2500)


def test_the_calendar_adds_up_and_the_gain_counts_what_comes_afterwards(market, fitted):
    result = plan(fitted, total=26_000, bounds={"tv": (11_000, 11_000)})
    assert result.schedule[CHANNELS].sum().to_dict() == pytest.approx(dict(result.planned))
    assert result.total == pytest.approx(26_000)
    assert list(result.schedule["week"].unique()) == list(COMING)
    planned, before = (true_sales(market, each.spending) for each in (result, what_if(result)))
    gains = planned - before
    assert result.row("(target)", "gain").estimate == pytest.approx(gains.sum(), rel=0.1)
    afterwards = result.row("(target)", "gain_afterwards").estimate
    assert afterwards == pytest.approx(gains[AHEAD:].sum(), rel=0.3)
    assert result.row("(target)", "expected_now").estimate == pytest.approx(
        before[:AHEAD].sum(), rel=0.01
    )
    within = forecast(fitted, result.spending.units).measure("expected")["estimate"].sum()
    assert within + afterwards == pytest.approx(result.spending.expected[0], rel=1e-3)


def test_each_freedom_truly_pays_and_national_money_stays_national(market, fitted, usual):
    regional, weekly = plan(fitted, by_group=True), plan(fitted, move_weeks=True)
    assert (
        0 < true_gain(market, usual) < min(true_gain(market, each) for each in (regional, weekly))
    )
    change = (
        regional.measure("spend_planned")["estimate"] / regional.measure("spend_now")["estimate"]
    )
    assert change["search @ Isle"] > change["search @ North"]
    assert (regional.spending.units.groupby("week")["tv"].std() < 1e-6).all()
    alone = plan(fitted.within(only=["Isle"]))
    assert set(alone.schedule["region"]) == {"Isle"}
    assert alone.limits["tv"].binding(alone.planned["tv"]) == "National"


def test_the_users_future_sets_prices_costs_and_the_reference(market, fitted, usual):
    later = market[market["week"].isin(COMING)]
    own = plan(fitted, future=later.drop(columns="sales"), horizon=None)
    assert own.reference.amounts["search"] == pytest.approx(later["search"].sum())
    assert own.reference.amounts["tv"] == pytest.approx(later["tv"].sum() / 3)
    assert own.spending.outcome.expected[0] == pytest.approx(
        sales(market)[later.index].sum(), rel=0.01
    )
    cheap, dear = (
        plan(fitted, future=pd.DataFrame({"Week": COMING, "price": at})) for at in (9, 11)
    )
    lost = cheap.spending.outcome.expected[0] - dear.spending.outcome.expected[0]
    assert lost == pytest.approx(2 * 200 * 6 * AHEAD, rel=0.15)
    assert plan(fitted, media_costs={"podcast": 4}).planned["podcast"] < usual.planned["podcast"]


def test_a_floor_on_marginal_roi_a_goal_and_caution(fitted, usual):
    floor = plan(fitted, least_marginal_roi=1.4)
    assert not floor.limits["search"].binding(floor.planned["search"])
    assert floor.row("search", "marginal_roi_planned").estimate == pytest.approx(1.4, rel=0.02)
    goal = usual.spending.expected[0]
    reached = plan(fitted, goal=goal)
    assert goal <= reached.spending.expected[0] == pytest.approx(goal, rel=1e-6)
    assert reached.total == pytest.approx(usual.total, rel=0.01)
    bold, wary = (
        plan(fitted, by_group=True, cautious=each).spending.gain for each in (False, True)
    )
    assert wary[0] < bold[0]
    assert wary[0] - wary[1:].std() > bold[0] - bold[1:].std()


@pytest.mark.parametrize("seed", range(10))
def test_no_limit_is_ever_broken(fitted, usual, seed):
    """The limits are drawn around some other calendar, so they can all be met."""
    rng = np.random.default_rng(seed)
    witness = what_if(usual).spending.schedule
    witness[CHANNELS] *= rng.uniform(0.7, 1.3, len(CHANNELS))
    dark = COMING[rng.integers(AHEAD)]
    witness.loc[witness["week"] == dark, "views"] = 0
    sets = {"(all)": CHANNELS, "Digital": ["search", "views"], "search": ["search"], "tv": ["tv"]}

    def sums(schedule, limit):
        name, _, region = limit["on"].partition(" @ ")
        rows = schedule["week"].between(
            *(
                pd.Timestamp(limit.get(end) or at)
                for end, at in (("start", COMING[0]), ("end", COMING[-1]))
            )
        )
        rows &= schedule["region"] == region if region else True
        names = [n for n in sets.get(name, [name]) if not (region and n == "tv")]
        weekly = schedule[rows].groupby("week")[names].sum().sum(axis=1)
        return weekly if limit.get("each_week") else pd.Series([weekly.sum()])

    limits = [{"on": "views", "start": dark.date(), "end": dark.date(), "high": 0}]
    for on in rng.choice(
        [*sets, "Digital @ Isle", "(all) @ South", "search @ North"], 3, replace=False
    ):
        first, last = sorted(rng.choice(COMING.date, 2))
        when = [{}, {"start": first, "end": last}, {"each_week": True}][rng.integers(3)]
        seen = sums(witness, limit := {"on": str(on), **when})
        limits.append(
            limit
            | {"low": seen.min() * rng.uniform(0.9, 1), "high": seen.max() * rng.uniform(1, 1.1)}
        )
    buy = witness.groupby("week")["tv"].sum().replace(0, np.nan).min() if seed % 2 else None
    total = witness[CHANNELS].sum().sum()
    aim = {"total": total} if seed % 3 else {"least_marginal_roi": rng.uniform(0.5, 2)}
    result = plan(
        fitted,
        by_group=seed % 4 == 1,
        limits=limits,
        bounds={"podcast": (witness["podcast"].sum(),) * 2},
        minimum_buys={"tv": buy} if buy else {},
        move_weeks=seed % 5 == 0,
        cautious=seed == 2,
        **aim,
    )
    schedule = result.schedule
    for limit in limits:
        assert sums(schedule, limit).between(limit.get("low", 0) - 1e-4, limit["high"] + 1e-4).all()
    assert schedule["podcast"].sum() == pytest.approx(witness["podcast"].sum())
    assert schedule[CHANNELS].sum().sum() == pytest.approx(aim.get("total", result.total))
    assert (schedule[CHANNELS] >= 0).all(axis=None)
    assert not schedule["print"].any()
    assert not schedule.groupby("week")["tv"].sum().between(1e-4, (buy or 0) - 1e-4).any()


def test_a_minimum_buy_above_the_weekly_spend_makes_spaced_flights(fitted):
    result = plan(fitted, reference="run_rate", minimum_buys={"podcast": 800}, locked=["podcast"])
    weekly = result.schedule.groupby("week")["podcast"].sum().to_numpy()
    assert weekly.sum() == pytest.approx(result.reference.amounts["podcast"])
    assert weekly[weekly > 0].min() >= 800 - 1e-6
    assert weekly[:4].any() and weekly[4:].any()  # noqa: PT018


def test_the_workbook_reads_back_as_the_plan_and_an_edit_as_a_scenario(usual, tmp_path):
    (file := tmp_path / "calendar.xlsx").write_bytes(calendar_workbook(usual, Words("€")))
    calendar = read_table(file).table
    again = what_if(usual, schedule=calendar)
    assert again.spending.gain == pytest.approx(usual.spending.gain)
    assert all(check.verdict == "pass" for check in again.checks[:-1])
    by_week = calendar.groupby("week", as_index=False)[["search"]].sum()
    doubled = what_if(usual, schedule=by_week.assign(search=2 * by_week["search"]))
    assert doubled.amounts == pytest.approx({"search": 2 * usual.planned["search"]})
    outcome = pd.read_excel(io.BytesIO(file.read_bytes()), "Outcome", engine="calamine")
    assert outcome["Spend"].sum() == pytest.approx(usual.total)
    assert {"The calendar", "Spend by date"} <= {block.title for block in section(usual).blocks}


def test_a_blank_target_is_a_gap_in_the_actual_line(market):
    past = market[market["week"].isin(DATES[:30])].copy()
    past.loc[past["week"].eq(DATES[26]) & past["region"].ne("Isle"), "sales"] = np.nan
    past.loc[past["week"].eq(DATES[27]), "sales"] = np.nan
    roles = {"drivers": ["search"], "date": "week", "group": "region", "model": "smooth"}
    result = plan(analyse_drivers(past, DriverSettings(target="sales", **roles)))
    found = against_actual(result.returns, past[past["week"] >= DATES[25]])
    assert "leave out 5 rows" in found.summary
    totals = past.groupby("week")["sales"].sum(min_count=3)
    for figure in (charts.actuals(found), outlook_chart(result.spending).figure):
        (line,) = figure.select_traces({"name": "Actual"})
        assert list(line.y[-5:]) == pytest.approx(list(totals[-5:]), nan_ok=True)


def test_an_earlier_plan_is_set_against_what_was_spent(market, usual):
    past = market[market["week"].isin(DATES[PAST - 4 : PAST])]
    found = against_actual(usual.returns, past[["week", "region"]].assign(podcast=0))
    assert found.row("podcast", "spend_actual").estimate == past["podcast"].sum()
    assert found.row("(target)", "observed").estimate == pytest.approx(past["sales"].sum())
    assert found.row("(target)", "due_to_spend").estimate == pytest.approx(
        1.5 * past["podcast"].sum(), rel=0.2
    )


def test_without_a_period_today_is_the_last_year_and_a_projection_spends_the_total(market, fitted):
    result = plan(fitted, horizon=None)
    last_year = market[market["week"].isin(DATES[PAST - 52 : PAST])]
    assert result.row("search", "spend_now").estimate == pytest.approx(last_year["search"].mean())
    assert result.limits["print"].binding(result.planned["print"]) == "Stopped"
    coming = projection_of(result.returns, result.moves, 13).table
    assert coming[["spend_now", "spend_changed"]].sum().tolist() == pytest.approx(
        [39 * result.total] * 2
    )


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"total": 1e7}, "feasible range"),
        ({"limits": [{"on": "Mars", "high": 1}]}, "“Mars”"),
        ({"limits": [{"on": "tv @ Isle", "high": 1}]}, "unless it is national"),
        (
            {"limits": [{"on": "Digital", "high": 900}], "bounds": {"search": (1000, None)}},
            "conflict",
        ),
        ({"limits": [{"start": "2030-01-01", "high": 0}]}, "outside the plan"),
        ({"start": "2023-06-05"}, "still to come"),
        ({"horizon": None, "move_weeks": True}, "needs a coming period"),
        ({"future": pd.DataFrame({"week": DATES[:2], "price": 1})}, "None of the rows"),
        ({"future": pd.DataFrame({"week": COMING, "search": -1})}, "0 or more"),
        ({"future": pd.DataFrame({"price": [1]})}, "lack the date"),
    ],
)
def test_what_cannot_be_planned_gets_its_cause(fitted, choices, message):
    with pytest.raises(InputError, match=message):
        plan(fitted, **choices)


def test_a_limit_on_a_group_waits_while_others_are_chosen(fitted):
    limits = [{"on": on, "high": 1} for on in ("north", "search @ South")]
    chosen = fitted.within(only=["Isle"])
    free, limited = (
        analyse_budget(chosen, BudgetSettings.parse({"horizon": AHEAD, "limits": each}))
        for each in ([], limits)
    )
    assert limited.schedule.equals(free.schedule)
    assert "Limits elsewhere" in {check.name for check in limited.checks}
    with pytest.raises(InputError, match="no paid channel"):
        analyse_budget(chosen, BudgetSettings.parse({"limits": [{"on": "Nort", "high": 1}]}))


def test_the_reference_does_not_repeat_a_lift_test(market, fitted):
    past, weeks = market[market["week"] < COMING[0]], COMING - pd.Timedelta(weeks=52)
    tests = []
    # The records show the first test. The second held out users, and spend stayed as it was.
    for region, kept in (("North", 0), ("South", 1)):
        during = (past["region"] == region) & past["week"].isin(weeks)
        dark = past.assign(search=past["search"].mask(during, 0))
        lift, cut = (sales(dark) - sales(past)).sum(), past["search"][during].sum()
        dates = {"start": weeks[0].date(), "end": (weeks[-1] + pd.Timedelta(days=6)).date()}
        found = {"spend_change": -cut, "lift": lift, "lower": 1.2 * lift, "upper": 0.8 * lift}
        tests.append({"driver": "search", "groups": [region], **dates, **found})
        past = past if kept else dark.assign(sales=past["sales"] + sales(dark) - sales(past))
    settings = DriverSettings.parse(fitted.settings.model_dump() | {"lift_tests": tests})
    result = plan(analyse_drivers(past, settings), locked=["search"])
    planned = result.schedule.pivot(index="week", columns="region", values="search")
    assert planned["North"].to_numpy() == pytest.approx(150 * SIZES["North"], rel=0.3)
    year_ago = past[(past["region"] == "South") & past["week"].isin(weeks)]
    assert planned["South"].to_numpy() == pytest.approx(year_ago["search"].to_numpy())
    assert "Past tests" in {check.name for check in result.checks}
