"""National amounts, which a panel repeats in every group's row. Their money counts once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.results import Guess
from apportion.tables.kinds.national import SCOPES, is_repeated, national_sentence
from apportion.wording import listing


@dataclass(frozen=True, eq=False)
class National:
    """`name in national` says whether a column is national."""

    columns: frozenset[str] = frozenset()
    shares: Floats = field(default_factory=lambda: np.ones(0))
    """By position in the user's table: the group's share, by size, of all those in its period."""

    @classmethod
    def of(
        cls, source: pd.DataFrame, rows: pd.DataFrame, sizes: Floats, settings: DriverSettings
    ) -> "National":
        """`rows` are typed, and incomplete ones too: their groups had their share of the spend."""
        said = {name for name, is_national in settings.national.items() if is_national}
        if not settings.group or not settings.date:
            if said:
                raise InputError(
                    f"To count {listing(sorted(said))} once a period, give a date and a group.",
                    setting="national",
                )
            return cls()
        rows = rows.dropna(subset=[settings.group, settings.date])
        periods = pd.factorize(rows[settings.date])[0]
        own = sizes[rows[settings.group].cat.codes.to_numpy()].clip(1e-12 * sizes.max())
        shares = np.zeros(len(source))
        shares[rows.index] = own / np.bincount(periods, own)[periods]
        numbers = source.select_dtypes("number")
        repeated = (
            str(name)
            for name in numbers.columns
            if name not in settings.national
            if is_repeated(numbers[name].to_numpy(float, na_value=np.nan)[rows.index], periods)
        )
        return cls(frozenset({*said, *repeated}), shares)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def counted(self, column: "pd.Series[float]") -> "pd.Series[float]":
        """Each record's part of a column, whose index holds positions in the user's table."""
        return column * self.shares[column.index] if column.name in self else column

    def guesses(self, money: Iterable[str], settings: DriverSettings) -> Iterator[Guess]:
        for name in dict.fromkeys(money):
            if name in self and name not in settings.national:
                sentence = national_sentence(name, settings.group)
                yield Guess(sentence, ("national", name), True, SCOPES)
