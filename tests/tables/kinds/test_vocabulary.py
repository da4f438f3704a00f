import pandas as pd
import pytest

from apportion.tables.kinds.quantities import quantity_named, without_micros
from apportion.tables.kinds.treatments import control_among, treated_rows


@pytest.mark.parametrize("name", ["Spend per week", "Kosten pro Jahr", "Gasto por trimestre"])
def test_spend_for_a_period_is_no_rate_in_any_language(name):
    assert quantity_named(name) == "own_spend"


@pytest.mark.parametrize("money", ["cost", "Kosten", "ventas"])
def test_any_word_for_money_can_be_in_micros(money):
    assert without_micros(f"{money}_micros") == money


@pytest.mark.parametrize("negation", ["No", "Without", "Ohne", "Sans"])
def test_experiments_and_panels_agree_on_who_lacks_the_treatment(negation):
    labels = ["Bonus", f"{negation} bonus"]
    assert control_among(labels) == labels[1]
    assert treated_rows(pd.Series(labels)).tolist() == [1, 0]
