"""Tables that mark spend and exposure by a prefix of their own, as in sp_tv and im_tv."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from apportion.tables.kinds.costs import CostGuess, spend_behind
from apportion.tables.kinds.vocabulary import words

_LEAST_CHANNELS = 3  # Fewer pairs do not make a convention.


def with_prefixes(table: pd.DataFrame, guesses: Mapping[str, CostGuess]) -> dict[str, CostGuess]:
    """The guesses, with a plain name read by the prefix that it shares with spend or exposure."""
    plain = [name for name, guess in guesses.items() if guess.ground == "plain_name"]
    pairs = spend_behind(table).items() if plain else ()
    uses = Counter((_prefix(seen), _prefix(paid)) for seen, paid in pairs)
    found = dict(guesses)
    for (seen, paid), channels in uses.items():
        if channels >= _LEAST_CHANNELS and seen != paid:
            found |= {n: CostGuess(n, "named_spend") for n in plain if _prefix(n) == paid}
            found |= {n: CostGuess(None, "not_money") for n in plain if _prefix(n) == seen}
    return found


def _prefix(name: str) -> tuple[str, ...]:
    return tuple(words(name)[:1])
