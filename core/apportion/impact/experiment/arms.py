"""Each row's arm, and the control."""

from typing import NamedTuple

import pandas as pd

from apportion.arrays import Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.columns import BLANK
from apportion.impact.experiment.settings import MOST_ARMS, ExperimentSettings
from apportion.results import Guess
from apportion.tables.columns import quoted
from apportion.tables.kinds.treatments import control_among
from apportion.tables.read.cells import GAPS


class Arms(NamedTuple):
    codes: Ints
    """Each row's place in `names`, or -1 for none."""
    names: list[str]
    control: int
    guesses: list[Guess]


def arms_of(table: pd.DataFrame, settings: ExperimentSettings) -> Arms:
    found = columns.labels(table, settings.arm)
    if len(found.names) > MOST_ARMS:
        raise InputError(
            f"“{settings.arm}” holds {len(found.names)} arms; the limit is {MOST_ARMS}.",
            setting="arm",
        )
    control, guesses = settings.control, []
    if control is None:
        control = _guessed_control(found, settings.arm)
        others = {name: name for name in found.names}
        guesses = [Guess(f"“{control}” is taken as the control.", ("control",), control, others)]
    # Many programs save an arm called “None” or “N/A” as a blank.
    if columns.plain_label(control) in {BLANK, *GAPS} and found.find(control) is None:
        found = found.with_blanks(control)
    found = found._replace(
        names=[*found.names, *(n for n in settings.split if found.find(n) is None)]
    )
    listed = quoted(found.names) or "blank"
    for name, setting in ((control, "control"), *((name, "costs") for name in settings.costs)):
        if found.find(name) is None:
            raise InputError(
                f"Too little data: no row is in an arm “{name}”. The arms are {listed}.",
                setting=setting,
            )
    if len(found.names) < 2:
        raise InputError(f"Too little data: the only arm is {listed}, so the split is 100% to 0%.")
    return Arms(found.codes, found.names, found.find(control) or 0, guesses)


def possible_controls(found: columns.Labels) -> list[str]:
    return [*found.names, *[BLANK] * bool((found.codes < 0).any())]


def _guessed_control(found: columns.Labels, column: str) -> str:
    names = possible_controls(found)
    if len(names) == 1:
        return names[0]
    if control := control_among(found.names):
        return control
    raise InputError(
        f"Which arm is the control? The names in “{column}” do not say: {quoted(names)}.",
        setting="control",
    )
