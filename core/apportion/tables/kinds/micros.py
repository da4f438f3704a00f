"""Money in millionths, as advertising APIs give it: cost_micros, amountMicros, Spend (micros)."""

import re

from apportion.tables.kinds.names import says

_MONEY = "costs?|spen[dt]|amount|budget|bid|price|revenue|value|earnings|sales|fees?|cp[acmv]"
_MICROS = re.compile(
    r"(?:[ _.(\[]+(?i:(?:in[ _])?micros?)|(?<=[a-z])Micros?)(?i:[ _]?(?:currency|amount))?[)\]]?$"
)


def without_micros(name: str) -> str:
    """The name of the same money in whole units. Others, such as time_micros, stay as they are."""
    found = _MICROS.search(name)
    # "Spend micro" is as likely to be micro-influencers.
    is_unit = found and found[0].strip(" _.([])").casefold() != "micro"
    return name[: found.start()] if found and is_unit and says(name, _MONEY) else name
