"""The forms that are weighed against each other, and the problem that each one poses."""

from dataclasses import dataclass

import numpy as np

from apportion.drivers.records import Records
from apportion.drivers.smooth.inputs import Reader
from apportion.drivers.smooth.links import Family, Link, LinkKind, family_of
from apportion.drivers.smooth.noise import Noise
from apportion.drivers.smooth.state import Problem, State
from apportion.drivers.smooth.terms import Term, plain_terms, time_terms

_LINK_WORDS: dict[LinkKind, str] = {
    "sum": "Drivers add to the base",
    "positive_sum": "Drivers add to the base",
    "chance_sum": "Drivers add to the chance",
    "product": "Drivers multiply the base and each other",
    "odds": "Drivers multiply the odds",
}


@dataclass(frozen=True)
class Form:
    link: LinkKind
    sized: bool
    """Whether effects, and the spend that they take, are in proportion to a group's size."""
    from_zero: bool = False
    """Whether there was no activity before the first date."""

    def describe(self, *, grouped: bool, carries_over: bool) -> str:
        words = _LINK_WORDS[self.link]
        if grouped and self.link == "product":
            words += ", with spend set against each group's size" if self.sized else ""
        elif grouped and self.link in ("sum", "positive_sum"):
            words += ", scaled to each group's size" if self.sized else ", alike in every group"
        if carries_over:
            start = "began on" if self.from_zero else "was already running before"
            words += f"; activity {start} the first date"
        return words


def forms_for(records: Records) -> list[Form]:
    family = family_of(records.target)
    if family == "yes_no":
        return [Form("odds", sized=False), Form("chance_sum", sized=False)]
    if records.target.min() < 0 or records.target.max() == 0:
        return [Form("sum", sized=False)]
    links: tuple[LinkKind, ...] = ("positive_sum" if family == "count" else "sum", "product")
    sizings = (True, False) if records.settings.group else (False,)
    return [Form(link, sized) for sized in sizings for link in links]


def first_state(reader: Reader, form: Form, family: Family) -> State:
    """Every group at its mean, and every term at zero."""
    inputs, target = reader.read(from_zero=form.from_zero), reader.records.target
    per_size = target / inputs.sizes
    counts = np.bincount(inputs.groups)
    level = float(per_size.mean())
    means = np.bincount(inputs.groups, per_size) / counts
    spread = float(np.std(per_size - means[inputs.groups]) or per_size.std() or 1.0)
    if family == "yes_no":
        level = float(np.clip(level, 1e-6, 1 - 1e-6))
    link = Link.of(form.link, family, level, spread)
    if family == "continuous":
        level_means, level_variance = link.terms(means), 30.0**2
    else:
        # A group with no events at all would have no finite level of its own.
        level_means = link.terms((means * counts + level) / (counts + 1))
        level_variance = 1.5**2
    problem = Problem(reader, link, inputs, target, level_means, level_variance)
    noise = Noise(
        family,
        level=float(target.mean()) if target.min() >= 0 else 0.0,
        variance=(spread / 2) ** 2 if family == "continuous" else 1.0,
        group_spreads=reader.sizes[:-1],
        overdispersion=max(spread**2 - level, 1e-4) / level**2 if family == "count" else 0.0,
    )
    latents = {
        j: np.zeros(variable.response.latents)
        for j, variable in enumerate(reader.variables)
        if variable.response
    }
    terms = time_terms(reader, inputs) + [
        term for term in plain_terms(reader) if term.kind != "latents"
    ]
    empty = State(problem, {}, {}, np.zeros(len(counts)), noise, latents)
    return empty.with_terms([Term("constant")], 30.0**2).with_terms(terms, 0.1)
