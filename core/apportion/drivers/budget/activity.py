"""Which channels have stopped, and which have only lately begun."""

from typing import NamedTuple

import numpy as np

from apportion.arrays import Flags, Floats
from apportion.drivers.budget.horizon import timeline_of
from apportion.drivers.records import Records

# A judgement. A flighted or seasonal channel has pauses, and seldom one twice its longest so far.
_TIMES_ITS_LONGEST_PAUSE = 2


class Activity(NamedTuple):
    """Of one channel, by the code of the group."""

    stopped: Flags
    began: Floats
    """The period of its first spend, counted from the last record, if it began within them."""

    @classmethod
    def of(cls, records: Records, spend: Floats) -> "Activity":
        calendar, _, when = timeline_of(records)
        count, codes = records.group_codes.max() + 1, records.group_codes
        stopped, began = np.ones(count, bool), np.full(count, -np.inf)
        year, month = calendar.periods_in("year"), calendar.periods_in("month")
        for rows in records.groups.values() or [np.arange(len(records))]:
            if not len(on := when[rows][spend[rows] > 0]):
                continue
            pause = int(np.diff(on).max(initial=1)) - 1
            telling = min(max(_TIMES_ITS_LONGEST_PAUSE * pause, month, 2), year + month)
            stopped[codes[rows[0]]] = when[rows[-1]] - on[-1] >= telling
            if on[0] - when[rows[0]] >= telling:
                began[codes[rows[0]]] = on[0]
        return cls(stopped, began)
