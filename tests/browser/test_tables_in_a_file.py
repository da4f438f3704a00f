def test_another_table_can_be_chosen_and_the_first_keeps_its_roles(visitor, tmp_path):
    days = [f"2025-03-{day:02}" for day in range(1, 29)]
    rows = "".join(f"{day},{n % 7},{n % 5},{n * n}\n" for n, day in enumerate(days))
    path = tmp_path / "report.csv"
    path.write_text(f"Day,TV,Rain,Sales\n{rows}\nLast year\nDay,Radio,Heat,Orders\n{rows}")

    visitor.open("data")
    visitor.upload(path)
    visitor.choose("Change several columns at once", "TV", "Rain")
    visitor.choose("To the role", "Not used")
    visitor.click("Set role")
    visitor.sees("Choose at least one driver")
    visitor.choose("Table", "Day, Radio, Heat")
    visitor.sees("Read the table “Day, Radio, Heat”")
    visitor.settle()  # What the last run drew stays on the page until this one ends.
    assert not visitor.main.get_by_text("Choose at least one driver").count()
    visitor.unfold("preview or replace")
    visitor.fill("Header row", 1)
    visitor.sees("Read the table “Day, TV, Rain”")
    visitor.sees("Choose at least one driver")
