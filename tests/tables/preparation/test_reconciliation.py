import numpy as np
import pandas as pd
import pytest

from apportion.tables import FileSteps, Recipe, prepare
from apportion.tables.preparation.reconciliation import Total, totals_table


def untidy(table, random):
    """With rows missing, repeated and undated, and with blanks."""
    table = table.sample(frac=0.97, random_state=random)
    table = pd.concat([table, table.head(3)], ignore_index=True)
    table.loc[random.choice(len(table), 2), "day"] = pd.NaT
    table.loc[random.choice(len(table), 2), table.columns[-1]] = np.nan
    return table


def export(random, every, label, names, *amounts):
    first = pd.Timestamp("2024-01-01") + pd.Timedelta(days=7 * random.integers(3))
    days = pd.date_range(
        first + pd.Timedelta(days=random.integers(7) * (every == "D")), "2024-09-10", freq=every
    )
    table = pd.DataFrame({"day": days.repeat(len(names)), label: names * len(days)})
    return untidy(table.assign(**{n: random.normal(90, 60, len(table)) for n in amounts}), random)


@pytest.mark.parametrize("seed", range(24))
def test_the_whole_difference_between_a_file_and_the_table_is_accounted_for(seed):
    random = np.random.default_rng(seed)

    def any_of(*options):
        return options[random.integers(len(options))]

    def steps(label, **chosen):
        gaps = any_of(None, "unknown", "zero", "always-zero")
        return FileSteps(label=label, date="day", gaps=gaps, repeats=any_of(None, "keep"), **chosen)

    tables = {
        "shops": export(random, any_of("D", "7D"), "region", ["N", "S"], "revenue"),
        "ads": export(random, "D", "campaign", ["a", "b", "c"], "clicks", "revenue", "cost"),
    }
    merged = {
        "channels": {"a": "Search", "b": "Search"},
        "columns": ["cost"],
        "totals": ["revenue"],
    }
    recipe = Recipe(
        files=[
            steps("shops", group=any_of(None, "region")),
            steps("ads", campaign="campaign", **merged),
        ],
        period=any_of(None, "week", "month"),
        keep_partial=any_of(False, True),
        start=any_of(None, "2024-03-05"),
        end=any_of(None, "2024-08-20"),
    )
    prepared = prepare(list(tables.values()), recipe)
    totals = totals_table(prepared.totals)
    in_files = totals.groupby(["File", "Amount"])["In the file"].sum().to_dict()
    assert in_files == pytest.approx(
        {(file, n): t[n].sum() for file, t in tables.items() for n in t.select_dtypes("number")}
    )
    in_table = totals[totals["Column"] != ""].set_index("Column")["In the table"].to_dict()
    assert in_table == pytest.approx(prepared.table.select_dtypes("number").sum().to_dict())
    assert "Not accounted for" not in totals
    np.testing.assert_allclose(totals.iloc[:, 3:-1].sum(axis=1), totals["In the table"], atol=1e-6)


def test_each_loss_is_put_down_to_its_own_cause():
    days = pd.date_range("2025-01-04", "2025-02-02")
    table = pd.DataFrame({"day": days, "sales": np.arange(30.0)})
    table.loc[10, "sales"] = np.nan
    table = pd.concat([table, table[3:4], pd.DataFrame({"day": [pd.NaT], "sales": [500.0]})])
    (total,) = prepare([table], Recipe(period="week", end="2025-01-26")).totals
    assert total.differences == {
        "Repeated rows": -3,
        "Rows without a date": -500,
        "Partly covered periods": -1,
        "Periods with a gap": -(sum(range(9, 16)) - 10),
        "Outside the date range": -sum(range(23, 30)),
    }


def test_a_difference_without_a_cause_is_shown():
    assert str(Total("f", "cost", "cost", 10, 7.5, {})).endswith("not accounted for −2.50.")
