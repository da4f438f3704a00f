"""Sums by date, without the dips that rows left out for a blank would put in them."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from apportion.drivers.records import Records

_SLIGHT = 0.02  # Of the groups' size. A smaller dip is lost in a line's own noise.


def with_gaps(by_date: pd.DataFrame, records: Records, groups: Collection[str]) -> pd.DataFrame:
    """NaN on the dates with such rows in these `groups`. The index is as `Records.times`."""
    date, group = str(records.settings.date), records.settings.group
    blank = records.incomplete.dropna(subset=[date, group] if group else [date])
    shares = records.sizes
    if group:
        shares = shares * records.table[group].cat.categories.astype(str).isin(list(groups))
    lost = pd.Series(shares[records.group_codes_in(blank)] / shares.sum())
    lost = lost.groupby(records.as_written(blank[date]).to_numpy()).sum()
    gaps = lost.index[lost > _SLIGHT]
    gaps = gaps[(gaps >= by_date.index.min()) & (gaps <= by_date.index.max())]
    found = by_date.reindex(by_date.index.append(gaps).unique().sort_values())
    found.loc[gaps] = np.nan
    return found
