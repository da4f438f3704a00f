"""Columns that say which units were treated."""

from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.tables.columns import plain
from apportion.tables.kinds.arms import control_among
from apportion.tables.kinds.names import says
from apportion.tables.parse.coercion import as_numbers, as_yes_no

_TREATED = (
    r"treat\w*|\w*pilot\w*|piloto|test(ed|gruppe)?|experiment\w*|intervention|exposed"
    r"|enrol\w*|adopt\w*|particip\w*|rollout|behand\w*|teiln\w*|trait(ée?|ement)|trata\w*"
)
_DENIAL = "non|not|no|never"


def treated_rows(column: "pd.Series[Any]") -> Floats | None:
    """1 and 0, with NaN for blanks, from yes and no, from Test and Control, or from a tick."""
    if column.dtype.kind == "M":
        return None
    try:
        return np.asarray(as_numbers(as_yes_no(column)))
    except InputError:
        treated = _treated_label(column)
    if treated is None:
        return None
    codes, found = pd.factorize(column)
    marks = [float(label == treated) if label else np.nan for label in map(plain, found)]
    return np.array([*marks, np.nan])[codes]


def speaks_of_treatment(column: "pd.Series[Any]") -> bool:
    """By its name or by its labels. A column called “Non-pilot” marks the untreated."""
    name = str(column.name)
    if any(says(label, _TREATED) or says(label, "control") for label in _labels(column)):
        return True
    return says(name, _TREATED) and not says(name, _DENIAL)


def _labels(column: "pd.Series[Any]") -> list[str]:
    """One or two words. With a digit they may be periods, such as “Week 3” beside “never”."""
    found = column.dropna().unique() if column.dtype.kind == "O" else ()
    labels = sorted({plain(value) for value in found} - {""}) if len(found) < 10 else []
    return labels if len(labels) <= 2 and not any(map(str.isdigit, "".join(labels))) else []


def _treated_label(column: "pd.Series[Any]") -> str | None:
    labels = _labels(column)
    control = control_among(labels)
    possible = [label for label in labels if label != control and not says(label, _DENIAL)]
    if len(possible) == 2:
        possible = [label for label in possible if says(label, _TREATED)]
    return possible[0] if len(possible) == 1 else None
