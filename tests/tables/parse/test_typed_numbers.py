import pytest

from apportion.errors import InputError
from apportion.tables.parse.numbers import read_lone_number, read_number


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "45,000": 45_000,
        " $900 ": 900,
        "1.200,50": 1200.5,
        "1 200,5 €": 1200.5,
        "1.234": 1.234,
        "1.234.567": 1_234_567,
        "0,125": 0.125,
        "1,5": 1.5,
        ".5": 0.5,
        "12%": 0.12,
        "(12)": -12,
        "−3": -3,
        "1.82e7": 18_200_000,
        "007": 7,
        "０": 0,
    }.items(),
)
def test_a_typed_number_is_read_as_a_cell_is(text: str, value: float) -> None:
    assert read_number(text) == read_lone_number(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["", " ", "-", "nan", "inf", "1e999", "1,2,3", "12 or so", "5²"])
def test_anything_else_is_refused(text: str) -> None:
    with pytest.raises(InputError, match="is not a number"):
        read_number(text)


@pytest.mark.parametrize(("text", "ways"), [("45.000", "45 or 45000"), ("1.500 €", "1.5 or 1500")])
def test_a_point_that_may_mark_thousands_is_asked_about(text: str, ways: str) -> None:
    with pytest.raises(InputError, match=f"could mean {ways}"):
        read_lone_number(text)


@pytest.mark.parametrize(
    ("text", "value"),
    {"£7m": 7e6, "6.45M": 6_450_000, "1,5 M €": 1.5e6, "−45k": -45_000, "$1.1bn": 1.1e9}.items(),
)
def test_an_amount_may_be_shortened_as_the_pages_shorten_it(text: str, value: float) -> None:
    assert read_lone_number(text) == value


@pytest.mark.parametrize("text", ["M", "7mm", "7k%", "1,2,3k", "6 months", "B2B"])
def test_other_letters_are_refused(text: str) -> None:
    with pytest.raises(InputError, match=f"{text}” is not a number"):
        read_lone_number(text)
