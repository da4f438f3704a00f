"""What the engine guesses about a driver, and that it says so."""

import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings
from apportion.drivers.data.role_guesses import guess_roles
from apportion.drivers.records import prepare
from apportion.errors import InputError


@pytest.fixture
def shelf():
    """A price that is now and then cut by more than half."""
    rng = np.random.default_rng(0)
    price = rng.normal(3, 0.15, 300) * rng.choice([1, 0.8, 0.4], 300, p=[0.8, 0.15, 0.05])
    return pd.DataFrame({"price": price, "sales": 900 - 150 * price + rng.normal(0, 30, 300)})


@pytest.fixture
def weeks():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.gamma(2, 2000, (104, 3)), columns=["TV spend", "Radio", "Rival spend"])
    table["Sales"] = 50_000 + table @ [2, 1, -1] + rng.normal(0, 500, 104)
    return table.assign(Week=pd.date_range("2023-01-02", periods=104, freq="7D"))


def roles(*drivers, **more):
    return DriverSettings.parse({"target": "Sales", "date": "Week", "drivers": drivers} | more)


@pytest.mark.parametrize("name", ["price", "Verkaufspreis", "x7"])
def test_a_price_with_deep_cuts_is_a_condition_from_the_page_or_not(shelf, name):
    table = shelf.rename(columns={"price": name})
    for choices in (guess_roles(table), {"target": "sales", "drivers": [name]}):
        records = prepare(table, DriverSettings.parse(choices))
        assert records.neutral == {name: table[name].median()}
        assert [(g.setting, g.taken) for g in records.guesses] == [(("kinds", name), "condition")]
    said = prepare(table, DriverSettings(target="sales", drivers=[name], kinds={name: "activity"}))
    assert (said.neutral, said.guesses) == ({name: table[name].min()}, ())


def test_a_spend_is_no_condition_however_steady_and_harmful(shelf):
    table = shelf.rename(columns={"price": "Print spend"})
    records = prepare(table, DriverSettings(target="sales", drivers=["Print spend"]))
    assert records.settings.kinds == {"Print spend": "activity"}
    assert [guess.setting for guess in records.guesses] == [("costs", "Print spend")]


def test_only_our_own_money_is_planned_and_the_command_says_so(command, weeks):
    weeks["Promo"] = np.random.default_rng(2).normal(0, 1, 104).clip(0)
    drivers = [
        word for name in weeks.columns.drop(["Sales", "Week"]) for word in ("--driver", name)
    ]
    done = command("budget", weeks, "--target", "Sales", *drivers, "--model", "network")
    found = done.table["estimate"]
    assert found["spend_planned"].sum() == pytest.approx(weeks[["TV spend", "Radio"]].mean().sum())
    assert found["roi"][["Rival spend", "Promo"]].isna().all()
    guesses = [line for line in done.err.splitlines() if "--free X" in line]
    assert [line.split("”")[0] for line in guesses] == [
        f"[guess] “{name}" for name in ("TV spend", "Radio", "Rival spend", "Promo")
    ]
    assert "The model does not use Week." in done.err


def test_names_and_values_may_hold_an_equals_sign(command, weeks):
    table = weeks.rename(columns={"TV spend": "A × B=1", "Radio": "a", "Rival spend": "a=b"})
    table["plan"] = np.where(table.index % 3, "x=1", "x=2")
    drivers = ["--driver", "A × B=1", "--driver", "a", "--driver", "plan", "--neutral", "plan=x=2"]
    costs = ["--cost", "A × B=1=A × B=1", "--cost", "a=a=b", "--bounds", "A × B=1=:4,100"]
    done = command("budget", table, "--target", "Sales", *drivers, *costs, "--model", "network")
    spends = done.table["estimate"]["spend_now"]
    assert spends[["A × B=1", "a"]].tolist() == pytest.approx(table[["A × B=1", "a=b"]].mean())
    assert "plan at x=2" in done.err
    assert done.table["estimate"]["spend_planned", "A × B=1"] <= 4100.001


def test_a_channel_that_has_just_begun_is_named_and_zero_before_it_is_offered(weeks):
    table = weeks.assign(Radio=weeks["Radio"].where(weeks.index >= 100))
    with pytest.raises(InputError, match=r"“Radio” is blank in the 100 rows before") as refusal:
        prepare(table, roles("TV spend", "Radio"))
    assert refusal.value.setting == "blanks"
    assert "zero before its start" in str(refusal.value)
    table.loc[102, "Radio"] = np.nan
    records = prepare(
        table[::-1], roles("TV spend", "Radio", blanks={"radio": "zero-before-start"})
    )
    assert records.table["Radio"].tolist() == table["Radio"].fillna(0).drop(102).tolist()
    assert len(prepare(table, roles("TV spend", "Radio", blanks={"Radio": "zero"}))) == 104


def test_rows_lost_to_a_late_start_are_a_guess_and_each_group_has_its_own_start(weeks):
    late = [
        weeks.assign(Radio=weeks["Radio"].where(weeks.index >= n), Town=n) for n in (20, 60, 200)
    ]
    table = pd.concat(late, ignore_index=True)
    records = prepare(table, roles("Radio", group="Town"))
    assert [(g.setting, g.taken) for g in records.guesses] == [(("blanks", "Radio"), "unknown")]
    filled = prepare(table, roles("Radio", group="Town", blanks={"Radio": "zero-before-start"}))
    assert (len(filled), filled.table["Radio"].sum()) == (312, pytest.approx(table["Radio"].sum()))


def test_a_rivals_spend_is_held_and_not_credited(weeks):
    guess = guess_roles(weeks)
    assert (guess["drivers"], guess["confounders"]) == (["TV spend", "Radio"], ["Rival spend"])
