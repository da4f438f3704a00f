import pytest

ROLES = ["--target", "Sales", "--date", "Week", "--spend", "TV", "--spend", "Social"]
GROUP = ["--channel-group", "Brand", "TV", "Social"]


def test_change_gives_every_part_and_they_add_up(command, shop):
    table = shop.table[52:]
    more = ["--confounder", "Price", "--from", "2025-07-01", "--to", "2025-09-30"]
    done = command("change", table, *ROLES, *GROUP, *more)
    parts = done.table.loc["due_to", "estimate"]
    times = ["(trend)", "(season)", "(holidays)"]
    assert set(parts.index) == {"TV", "Social", "Price", *times, "(unexplained)", "(total)"}
    sales = table.set_index("Week")["Sales"]
    actual = sales["2025-07-07":"2025-09-29"].sum() - sales["2024-07-08":"2024-09-30"].sum()
    assert [parts.drop("(total)").sum(), parts["(total)"]] == pytest.approx([actual, actual])
    assert done.table.loc[("subtotal_due_to", "Brand"), "estimate"] == pytest.approx(
        parts["TV"]
        + parts["Social"]
        + done.table.loc[("due_to_overlap", "(unexplained)"), "estimate"]
    )


def test_contributions_by_period_and_a_refresh(command, shop, tmp_path):
    table = shop.table[26:60]
    done = command("contributions", table, *ROLES, "--by-period", "year")
    spend = done.table.loc[("period_spend", "TV in 2023"), "estimate"]
    assert spend == pytest.approx(table["TV"][:26].sum())
    table[:26].to_csv(earlier := tmp_path / "earlier.csv", index=False)
    moved = command("refresh", table, *ROLES, "--earlier", str(earlier))
    now = moved.table.loc[("roi_after", "TV"), "estimate"]
    assert now == pytest.approx(done.table.loc[("roi", "TV"), "estimate"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "Sales", "--spend", "TV"], "needs dates"),
        ([*ROLES, "--channel-group", "Brand", "TV", "Socail"], "“Socail”"),
        ([*ROLES, "--versus-from", "soon"], "versus from"),
    ],
)
def test_a_slip_is_named_before_any_fit(command, shop, options, message):
    done = command("change", shop.table, *options)
    assert (done.status, message in done.err) == (2, True)
