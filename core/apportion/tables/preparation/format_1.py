"""What a recipe stored by the first release left unsaid, so that it gives the table it gave."""

import re
from typing import Any, Literal

import pandas as pd

FIELDS = {
    *("label", "date", "dated_by", "group", "columns", "summaries", "campaign", "channels", "gaps")
}
"""All that it stored of a file's steps."""
UNSAID = {"first_release": True, "repeats": "keep", "week_numbering": "iso"}

_WORD = r"(?<![a-z])({})s?(?![a-z])".format
_LEVEL = "%|" + _WORD(
    "price|prix|preis|rate|ratio|share|index|score|avg|average|mean|temp|temperature|ctr|cp[acmi]"
    "|roas|roi|per|pct|percent|discount|distribution|stores|frequency|position|sentiment"
)
_COUNT = _WORD("conversion|order|sale|click|lead|purchase|signup|cost|spend|unit|quantity")


def summary(column: "pd.Series[Any]") -> Literal["sum", "mean"]:
    name = str(column.name)
    is_level = re.search(_LEVEL, re.sub("(?<=[a-z])(?=[A-Z])", " ", name), re.I)
    is_flag = column.dtype.kind == "b" or (
        (column.min(), column.max()) == (0, 1) and not (column % 1).any()
    )
    return "mean" if is_level or (is_flag and not re.search(_COUNT, name, re.I)) else "sum"
