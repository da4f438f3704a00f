import pandas as pd
import pytest

from apportion.tables.kinds.quantities import adds_up, quantity_named, quantity_of

NAMES = {
    "own_spend": "TV spend; tv_spend; TVSpend2; Cost; Amount spent (EUR); Radio (£); adspend"
    "; Facebook / Instagram spend; Spend Facebook/Instagram; CPC spend; spend_cpc; Spend per week"
    "; Cost/day; Pay-per-click spend; Price comparison spend; Cost: Video views; Werbekosten"
    "; Dépenses radio; Inversión TV; Competitor keywords cost; Sales promotion spend; 広告費"
    "; Spend on 20% off; cost_micros",
    "other_money": "Competitor spend; comp_tv_spend; Wettbewerber Ausgaben; Discounts; Net sales"
    "; Sales ($); Cost of goods sold; Shipping cost; Consumer spending; Full-price sales"
    "; Sales in stores; Conv. value; Umsatz pro Woche; Price cut; Rival TV ($)",
    "exposure": "Impr.; Channel0_impression; TV GRPs; CPC clicks; Klicks; Competitor GRPs",
    "price": "Price; Sales price; Unit cost; Verkaufspreis; Precio; Promo index; spend_index"
    "; Temperature (°C); sentiment_score_control; Number of stores; Prix (€)",
    "rate": "Cost / conv.; Conv. value / cost; Cost / all conv.; Discount %; % new sessions; CTR"
    "; Discount per item ($); Avg. CPC; CPM (cost per 1,000 impressions); Return on ad spend"
    "; Share of spend; Search impr. share; revenue_per_conversion; Average order value; CPA (EUR)"
    "; Kosten pro Klick; Coût par clic; Taux de conversion; Views/session; Margin (%)"
    "; costPerClick",
    None: "TV; tv_S; x1; Promo; google / cpc; Time spent; Corporate; Pro plan; Pay per click",
}


@pytest.mark.parametrize("quantity", NAMES)
def test_a_name_says_what_it_measures(quantity):
    names = NAMES[quantity].split("; ")
    assert {name: quantity_named(name) for name in names} == dict.fromkeys(names, quantity)


@pytest.mark.parametrize(
    ("name", "values", "quantity", "is_summed"),
    [
        ("Discounts", [-10.5, 0, -3], "other_money", True),
        ("Discount", [0.15, 0, 0.2], "rate", False),
        ("Discount", [1, 0, None], "yes_no", False),
        ("Holiday", [1, 0, 0], "yes_no", False),
        ("Orders", [1, 0, 0], "amount", True),
        ("Sales", [0.4, 0.7, 0.2], "other_money", True),
        ("x1", [0.3, 0, 1], "amount", True),
        ("TV", [None, None], "amount", True),
    ],
)
def test_values_settle_what_the_name_leaves_open(name, values, quantity, is_summed):
    column = pd.Series(values, name=name, dtype="Float64")
    assert (quantity_of(column), adds_up(column)) == (quantity, is_summed)


def test_totals_add_up_and_what_stands_at_a_date_does_not():
    summed = "total_price; Prix total; Gesamtpreis; TV rating points; Ratings count; New followers"
    others = "Unit price; Total unit price; ACOS; Stock on hand; Followers; MRR; Sales YTD"
    for names, is_summed in ((summed, True), (others, False)):
        found = {name: adds_up(pd.Series([3, 8], name=name)) for name in names.split("; ")}
        assert found == dict.fromkeys(found, is_summed)
