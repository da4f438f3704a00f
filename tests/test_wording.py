import math

import pytest

from apportion.wording import interval, listing, number, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.012345, "0.0123"),
        (-12.345, "−12.3"),
        (12345.6, "12,346"),
        (2_345_678, "2.35M"),
        (-7.1e9, "−7.1B"),
        (math.nan, "–"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text


def test_a_share_that_rounds_to_nothing_has_no_sign():
    assert (percent(-0.0001), percent(0.256, signed=True)) == ("0.0%", "+25.6%")


def test_intervals_and_lists():
    assert (interval(-1, 2), interval(math.nan, math.nan)) == ("−1 to 2", "")
    assert interval(-5e-12, 117) == "0 to 117"
    assert [listing(names, most=3) for names in ("", "a", "abc", "abcde")] == [
        "",
        "a",
        "a, b and c",
        "a, b and 3 more",
    ]
