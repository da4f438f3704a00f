"""The checks that only the smooth model can make."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.lift_tests import LiftTest
from apportion.drivers.records import Records
from apportion.drivers.smooth.inference.term_evidence import TermEvidence
from apportion.drivers.smooth.model.inputs import Encoder
from apportion.drivers.smooth.model.likelihood import Noise
from apportion.drivers.smooth.model.parameters import Parameters
from apportion.drivers.smooth.model.terms import Term
from apportion.drivers.smooth.model.variables import Variable
from apportion.results import Check
from apportion.stats.diagnostics import diagnose, sampler_check
from apportion.wording import listing, number

_CONFLICT = 2.5
"""In standard errors: chance gives this once in eighty tests."""
_MOST_NAMED = 14
_LAST_DIGIT = 0.005
_UNSETTLED = 2.0
"""A gain in log density of this size moves an answer by up to two standard deviations."""
_OUTLYING = 3.0
"""A record whose noise is this many times the usual is all but certainly an outlier."""


class LiftForecast(NamedTuple):
    test: LiftTest
    expected: float | None
    """The lift that the records alone suggest, or None for a test that was not used."""
    surprise: float
    """The measured lift less that, in standard errors."""


def convergence_check(unsettled: float, at: Parameters) -> Iterator[Check]:
    """Where there is no noise, a fit can go on improving long after its answers are exact."""
    target = at.problem.target
    if unsettled > _UNSETTLED and np.std(target - at.mean) > _LAST_DIGIT * target.std():
        yield Check(
            "Convergence",
            "review",
            "The smooth model's fit was still improving when it stopped.",
            "Look for drivers that copy each other, and for extreme values in the target.",
        )


def sampling_check(
    effects: Floats, variables: Sequence[Variable], terms: Mapping[Term, TermEvidence]
) -> Iterator[Check]:
    """From chains × sweeps × the drivers that have a curve.

    A free-form curve or an interaction makes up for whatever its driver's curve does, and is drawn
    exactly. The chains of such a driver, like those of one that is known to the last digit shown,
    decide no answer.
    """
    completed = {
        j
        for term, found in terms.items()
        if term.kind in ("bends", "details", "interaction", "product") and found.chance > 0.5
        for j in term.variables
    }
    drivers = [j for j, variable in enumerate(variables) if variable.response]
    watched = [
        i
        for i, j in enumerate(drivers)
        if j not in completed and effects[..., i].std() > _LAST_DIGIT * abs(effects[..., i].mean())
    ]
    if watched:
        names = [variables[drivers[i]].name for i in watched]
        advice = "Look for drivers that copy each other, and merge them or leave one out."
        yield sampler_check(diagnose(effects[..., watched]), names, advice)


def outlier_check(noise: Noise, records: Records) -> Iterator[Check]:
    discounted = np.flatnonzero(np.asarray(noise.outliers) > _OUTLYING)
    if len(discounted):
        times, date = sorted(set(records.times.iloc[discounted])), records.settings.date
        if date and not records.numbering:
            named = (str(time).removesuffix(" 00:00:00") for time in times)
            where = f"on {listing(named, most=_MOST_NAMED)}"
        else:
            noun = "period" if date else "row"
            where = f"in {listing(f'{noun} {time}' for time in times)}"
        yield Check(
            "Unusual periods" if date else "Unusual records",
            "review",
            f"The target is far from anything that the model can explain {where}, "
            "so those records count less.",
            "Correct them if they are errors. If something happened, add it as a confounder; "
            "for holidays, give the country.",
        )


def unused_range_check(encoder: Encoder) -> Iterator[Check]:
    used = {variable.name for variable in encoder.variables if variable.roi_range}
    if unused := [name for name in encoder.records.roi_ranges if name not in used]:
        seen = f"Only an activity has an ROI, so the range for {listing(unused)} is not used."
        yield Check("Range for ROI", "review", seen, "Make it an activity.", setting="kinds")


def lift_checks(forecasts: Sequence[LiftForecast], records: Records) -> Iterator[Check]:
    for test, expected, surprise in forecasts:
        name = f"Lift test of {test.driver} from {test.start:%Y-%m-%d}"
        if expected is None:
            yield Check(name, "review", *_why_unused(test, records))
            continue
        seen = (
            f"The test measured a lift of {number(test.lift)}, "
            f"where the records alone suggest {number(expected)}."
        )
        if abs(surprise) <= _CONFLICT:
            yield Check(name, "pass", f"{seen} They agree within their errors.")
        else:
            yield Check(
                name,
                "review",
                f"{seen} The model follows the test, and leaves the difference in the base.",
                "Check the test's figures. If they hold, something that is not in the table "
                "moves both this driver and the target, and may bias the untested drivers too.",
            )


def _why_unused(test: LiftTest, records: Records) -> tuple[str, str]:
    if test.driver not in records.settings.drivers or records.kinds[test.driver] == "category":
        return "Not used: it needs a numeric driver of this model.", "Choose the tested driver."
    if records.calendar is None or records.numbering:
        return "Not used: the records have no dates.", "Choose a date column."
    return (
        "Not used: most of its dates lie outside the records.",
        "Check its dates, or add the records of that time.",
    )
