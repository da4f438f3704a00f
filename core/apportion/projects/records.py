"""What a project remembers of a result, to tell whether it still comes out the same."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from apportion.results import Result
from apportion.wording import count, in_full

_TOLERANCE = 1e-4  # Relative. A smaller change hardly shows in the three digits of a page.


@dataclass(frozen=True, eq=False)
class Record:
    result: Result
    """Only the table, checks, summary and claim."""
    dataset: str
    digest: str
    settings: tuple[dict[str, Any], ...]
    """The analysis's own, then those of the analysis it builds on."""
    release: str

    def change_to(self, result: Result) -> str:
        """How a result from the same data and settings differs, if it does."""
        old, new = (r.table.set_index(["measure", "item"]) for r in (self.result, result))
        old, new = (table[~table.index.duplicated()] for table in (old, new))
        new = new.reindex(old.index)
        scale = old["estimate"].abs().groupby("measure").transform("max").fillna(0).to_numpy()
        same = np.isclose(new, old, _TOLERANCE, 1e-6 * np.nan_to_num(scale[:, None]), True)
        if same.all():
            return ""
        row, column = np.argwhere(~same)[0]
        measure, item = old.index[row]
        was, now = (in_full(float(f"{table.iloc[row, column]:.6g}")) for table in (old, new))
        return (
            f"Computed again, this result differs in {count(int((~same).any(axis=1).sum()), 'row')}"
            f" from the one that Apportion {self.release} saved. For example, the "
            f"{old.columns[column]} of {measure} for “{item}” was {was} and is now {now}."
        )


def bare(result: Result) -> Result:
    return Result(
        table=result.table, checks=result.checks, summary=result.summary, claim=result.claim
    )
