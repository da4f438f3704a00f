import numpy as np
import pandas as pd
import pytest

from apportion.tables.kinds.costs import guess_costs

RNG = np.random.default_rng(0)
TV, SEARCH, RADIO, OTHER = RNG.gamma(2, 4000, (4, 120))
INDEX = RNG.normal(0, 1, 120).clip(0)


def costs(columns, *drivers):
    found = guess_costs(pd.DataFrame(columns), drivers or list(columns))
    return {name: guess.column for name, guess in found.items()}


@pytest.mark.parametrize("names", [("TV", "Radio"), ("tv_S", "ooh_S"), ("TV spend", "Radio")])
@pytest.mark.parametrize("scale", [1e-5, 1, 1e3])
def test_plain_names_are_spend_in_any_unit(names, scale):
    columns = dict(zip(names, (TV * scale, RADIO * scale / 20), strict=True))
    assert costs(columns) == {name: name for name in names}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Competitor spend", OTHER),
        ("competitor_tv", OTHER),
        ("Rival GRPs", OTHER),
        ("Werbeausgaben Wettbewerber", OTHER),
        ("Discounts", OTHER),
        ("Discount per item ($)", OTHER),
        ("Rainfall", OTHER),
        ("Category ad spend", OTHER),
        ("Website sessions", OTHER),
        ("Emails sent", OTHER),
        ("Newsletter subscribers", OTHER),
        ("Organic impressions", OTHER),
        ("Promo", INDEX),
        ("Aktion", 100 + 10 * INDEX),
        ("Launch", INDEX > 0),
        ("Mood", TV - TV.mean()),
        ("Theme", np.where(INDEX > 0, "red", "blue")),
    ],
)
def test_what_is_not_our_money_has_no_cost(name, values):
    assert costs({"TV spend": TV, name: values}) == {"TV spend": "TV spend", name: None}


def test_an_index_beside_plain_names_is_not_money():
    assert costs({"TV": TV, "Radio": RADIO, "Promo": INDEX})["Promo"] is None


@pytest.mark.parametrize("others", [["TV impressions"], []])
def test_an_index_is_not_money_beside_spend_that_is_no_driver(others):
    table = {"TV spend": TV, "TV impressions": 90 * TV, "Promo": INDEX, "Radio": RADIO}
    assert costs(table, *others, "Promo")["Promo"] is None
    assert costs(table, *others, "Radio")["Radio"] == "Radio"


def test_an_exposure_costs_the_spend_of_its_own_channel():
    table = {"Channel1_spend": TV, "Channel2_spend": SEARCH, "social_S": RADIO}
    seen = {"Channel1_impression": OTHER, "Channel2 clicks": OTHER, "social_I": 300 * RADIO}
    assert costs(table | seen, *seen) == dict(zip(seen, table, strict=True))


def test_one_spend_is_never_the_cost_of_two_drivers():
    table = pd.DataFrame({"TV spend": TV, "TV GRPs": TV / 500, "TV impressions": TV * 90})
    with_spend = guess_costs(table, ["TV spend", "TV GRPs"])
    assert [guess.column for guess in with_spend.values()] == ["TV spend", None]
    counts = guess_costs(table, ["TV GRPs", "TV impressions"])
    assert {guess.ground for guess in counts.values()} == {"unpriced"}


@pytest.mark.parametrize(
    "name",
    [
        *("Category sponsorship spend", "Industry fairs cost", "Search spend - Target ROAS"),
        *("Price comparison", "Weather Channel", "Sales promotion", "Competitor - Exact"),
    ],
)
def test_our_channel_may_be_named_after_a_rival_a_rate_or_a_price(name):
    assert costs({"TV spend": TV, name: OTHER})[name] == name


def test_cents_tell_a_campaign_for_leads_from_a_count_of_them():
    assert costs({"TV": TV, "Meta Leads": OTHER.round(2)})["Meta Leads"] == "Meta Leads"
    assert costs({"TV": TV, "Meta Leads": OTHER.round()})["Meta Leads"] is None
