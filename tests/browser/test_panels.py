import re

import pandas as pd
import pytest

from apportion.samples.cohort import adoption
from apportion.samples.programmes import overlapping


def amount(answer):
    return float(re.search(r"\+([\d.,]+)", answer)[1].replace(",", ""))


def test_a_pilot_needs_only_its_start_and_every_programme_is_found(visitor, tmp_path):
    made = adoption(120, starts=(24, 24), untreated=0.7, leaving=0)
    pilot = made.table["adopted"].notna().map({True: "Yes", False: "No"})
    table = made.table.drop(columns=["adopted", "signed"]).assign(pilot=pilot)
    table.drop(index=[5, 50]).to_csv(tmp_path / "pilot.csv", index=False)
    visitor.open("cohort")
    visitor.upload(tmp_path / "pilot.csv")
    visitor.sees("says whether each unit was treated, not when")
    visitor.choose("One start for all", "2025-01-01")
    assert amount(visitor.answer()) == pytest.approx(made.truth["(treatment)", "impact"], abs=2)
    visitor.sees("That is read as unknown")

    table = overlapping(150).table.rename(columns={"Training": "Signup bonus"})
    table["signup date"] = pd.Timestamp("2022-06-01")
    table.to_csv(tmp_path / "programmes.csv", index=False)
    visitor.go("Programmes")
    visitor.upload(tmp_path / "programmes.csv")
    visitor.sees("the largest part is Signup bonus")
    visitor.sees("Not chosen: signup date.")
