import math

import pytest

from apportion.wording import interval, listing, number, percent, probability, said_together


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


@pytest.mark.parametrize(
    ("ends", "text"),
    [
        ((-0.00335, 12_345.6), "0 to 12,346"),
        ((37.2, 123_456), "37 to 123,456"),
        ((-366_502, 6.24e9), "0 to 6.24B"),
        ((-5.89e6, 725_227), "−5.89M to 725,227"),
        ((-0.00655, 25.8), "−0.01 to 25.8"),
        ((0.00123, 0.00456), "0.00123 to 0.00456"),
        ((0.004, math.inf), "0.004 to –"),
    ],
)
def test_a_bound_is_no_finer_than_the_other_can_bear(ends, text):
    assert interval(*ends) == text


def test_a_tiny_p_value_is_only_said_to_be_small():
    assert (probability(6.33e-11), probability(0.0342)) == ("< 0.001", "0.0342")


def test_sentences_are_said_together_only_if_nothing_is_lost():
    said = ["“a” starts at 1.", "Dates are weeks.", "“b” starts at 2.", "“c” starts at 1."]
    assert said_together([*said, said[1]]) == ["“a” starts at 1. Likewise “c”.", *said[1:3]]
