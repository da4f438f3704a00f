"""The forms that are weighed against each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apportion.drivers.records import Records
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.links import Family, LinkKind, family_of
from apportion.drivers.smooth.model.variables import Variable

_LINK_WORDS: dict[LinkKind, str] = {
    "sum": "Drivers add to the base",
    "positive_sum": "Drivers add to the base",
    "chance_sum": "Drivers add to the chance",
    "product": "Drivers multiply the base and each other",
    "odds": "Drivers multiply the odds",
}


@dataclass(frozen=True)
class ModelForm:
    link: LinkKind
    sized: bool
    """Whether effects, and the spend that they take, are in proportion to a group's size."""
    family: Family = "continuous"
    from_zero: bool = False
    """Whether there was no activity before the first date."""
    saturates_first: bool = False

    def log_prior(self, variables: Sequence[Variable]) -> float:
        curves = {variable.response.curve for variable in variables if variable.response}
        is_of_prices = "elastic" in curves and "saturating" not in curves
        odds = priors.ELASTICITY_ODDS if is_of_prices and self.link == "product" else 1
        return float(np.log(odds * (priors.SATURATES_FIRST_ODDS if self.saturates_first else 1)))

    def describe(self, *, grouped: bool, carries_over: bool) -> str:
        words = _LINK_WORDS[self.link]
        if grouped and self.link == "product":
            words += ", with spend set against each group's size" if self.sized else ""
        elif grouped and self.link in ("sum", "positive_sum"):
            words += ", scaled to each group's size" if self.sized else ", alike in every group"
        if self.saturates_first:
            words += "; spend saturates before it carries over"
        if carries_over:
            start = "began on" if self.from_zero else "was already running before"
            words += f"; activity {start} the first date"
        return words


def forms_for(records: Records) -> list[ModelForm]:
    family = family_of(records.target)
    if family == "yes_no":
        return [ModelForm("odds", False, family), ModelForm("chance_sum", False, family)]
    if records.target.min() < 0:
        return [ModelForm("sum", sized=False)]
    links: tuple[LinkKind, ...] = ("positive_sum" if family == "count" else "sum", "product")
    sizings = (True, False) if records.settings.group else (False,)
    return [ModelForm(link, sized, family) for sized in sizings for link in links]
