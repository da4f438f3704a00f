"""What a file states twice counts once, and the nearest innocent file is added up as it is."""

import numpy as np
import pandas as pd
import pytest

from apportion.errors import InputError
from apportion.tables import Recipe, prepare
from apportion.tables.preparation.recipe import guess_steps

DAYS = pd.date_range("2025-06-02", periods=28)
WEEKLY = Recipe(period="week")
A, B, C = np.random.default_rng(0).integers(50, 500, (3, 28)).astype(float)


def long(label, measure, **parts):
    return pd.concat(
        [pd.DataFrame({"Date": DAYS, label: name, measure: v}) for name, v in parts.items()],
        ignore_index=True,
    )


def weekly(table, **choices):
    steps = guess_steps(table).choosing(**choices)
    prepared = prepare([table], Recipe(files=[steps], period="week"))
    assert not any(total.unexplained for total in prepared.totals)
    return prepared.table.select_dtypes("number").sum().to_dict()


def test_a_label_that_sums_the_others_is_a_total_under_any_name():
    regions = long("Region", "Sales", Norte=A, Iberia=A + B, Sur=B)
    assert weekly(regions) == {"Sales": sum(A + B)}
    assert weekly(regions, repeats="keep") == {"Sales": 2 * sum(A + B)}
    assert "“Iberia” is the sum" in prepare([regions], WEEKLY).guesses[0].sentence
    assert weekly(long("Campaign", "Cost", a=A, b=B, Yhteensä=A + B)) == {"a": sum(A), "b": sum(B)}


@pytest.mark.parametrize("parts", [(2 * A, A, A), (A + B, A, B[::-1]), (A, B, C)])
def test_a_large_campaign_is_no_total(parts):
    costs = dict(zip("abc", parts, strict=True))
    assert weekly(long("Campaign", "Cost", **costs)) == {n: sum(v) for n, v in costs.items()}


def test_a_regions_sales_on_each_channels_row_count_once():
    regions = long("Region", "Sales", N=A, S=B)
    table = pd.concat([regions.assign(Channel=name, Spend=5) for name in ("TV", "Web")])
    assert weekly(table) == {"TV": 280, "Web": 280, "Sales": sum(A + B)}


def test_national_spend_on_each_regions_row_counts_once():
    table = long("Region", "Sales", N=A, S=B).assign(TV=np.tile(C, 2), Rent=7)
    assert weekly(table) == {"Sales": sum(A + B), "TV": sum(C), "Rent": 7 * 56}
    assert weekly(table, group="Region")["TV"] == 2 * sum(C)


def test_an_orders_total_on_each_of_its_lines_counts_once():
    orders = long("Shop", "Summa", x=A, y=B).assign(Nr=[f"#{n}" for n in range(56)], Quantity=1)
    lines = pd.concat([orders.assign(Item="hat"), orders[::2].assign(Item="scarf")])
    assert weekly(lines) == {"Summa": sum(A + B), "Quantity": 84}


def test_like_sales_count_each():
    till = pd.DataFrame({"Date": DAYS.repeat(3), "Item": ["tea", "tea", "cake"] * 28})
    till = till.assign(Receipt=[f"#{n}" for n in range(84)], Sales=np.tile([2, 2, 3], 28))
    assert weekly(till) == {"Sales": 196}
    plans = pd.DataFrame({"Date": DAYS[[*range(28), 3, 9]], "Product": "Plan", "Amount": 10})
    assert weekly(plans) == {"Amount": 300}


def test_a_period_that_is_stated_again_with_other_numbers_is_asked_about():
    table = pd.DataFrame({"Week": DAYS[[0, 7, 14, 21, 7]], "Sales": [1, 20, 3, 4, 22]})
    with pytest.raises(InputError, match="2025-06-09") as refusal:
        weekly(table)
    assert refusal.value.setting == "repeats"
    assert [weekly(table, repeats=how)["Sales"] for how in ("once", "keep")] == [30, 50]
    orders = pd.DataFrame({"Date": DAYS[[0, 2, 3, 3, 9, 13]], "Sales": [1, 2, 3, 4, 5, 6]})
    assert weekly(orders, gaps="zero") == {"Sales": 21}


def test_the_hour_that_repeats_in_autumn_is_not_restated():
    hours = pd.date_range("2025-10-20", periods=169, freq="h", tz="Europe/Paris").tz_localize(None)
    assert weekly(pd.DataFrame({"Hour": hours, "Sales": range(169)})) == {"Sales": sum(range(169))}
