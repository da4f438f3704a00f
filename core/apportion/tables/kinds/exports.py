"""The parts of an export: its campaigns, their spend, and the results beside it."""

from typing import Any

import pandas as pd

from apportion.tables.kinds.identifiers import names_identifiers
from apportion.tables.kinds.period_names import names_only_time
from apportion.tables.kinds.quantities import adds_up, quantity_named, quantity_of
from apportion.tables.kinds.vocabulary import AMOUNT, CHANNEL, ID_NUMBER, REGION, says
from apportion.tables.parse.coercion import text_cells
from apportion.tables.parse.conversion import holds_values

_CAMPAIGN = (
    rf"{CHANNEL}|campaigns?|platforms?|sources?|medium|media|publishers?|networks?|vendors?"
    r"|partners?|placements?|tactics?|ad|adset|adgroup|\w*kampagnen?|quelle|campagnes?"
    r"|campañas?|campanhas?|campagna|fuente"
)
_ABOUT_A_CAMPAIGN = "status|state|type|delivery|objective|currency|budget|strategy"
_WITHIN_A_CAMPAIGN = "ad ?(groups?|sets?)|^ad( name| id)?$|placements?"
_CODE = f"{ID_NUMBER}|code|zip|postcode|sku"
_PLACE = (
    f"{REGION}|state|city|dma|stores?|shop|branch|location|area|territory|land"
    "|filiale|pays|ville|país|tienda"
)
_MOST_PLAIN_CODE = 99
"""Sources that are numbered by hand have one or two digits."""


def is_label(column: "pd.Series[Any]") -> bool:
    """Whether it names things, in words or in numbers that measure nothing."""
    name = str(column.name)
    if column.dtype.kind not in "iuf":
        return column.dtype.kind not in "bM"
    is_code = names_identifiers(name) or names_only_time(name) or _numbers_campaigns(column)
    return is_code and not (column.dropna() % 1).any()


def amounts(table: pd.DataFrame, roles: list[str]) -> list[str]:
    """The columns that have a total."""
    numeric = (str(name) for name in table.select_dtypes("number") if name not in roles)
    return [name for name in numeric if not is_label(table[name]) and adds_up(table[name])]


def campaign_column(table: pd.DataFrame, date: str, group: str | None) -> str | None:
    """In a table with a row for each date and campaign, the column of campaigns."""
    media, keys = _media(table, [date]), [date, *filter(None, [group])]
    if not media:
        return None
    labels = [str(n) for n in table if n not in keys and is_label(table[n]) and table[n].count()]
    found = [name for name in labels if says(name, _CAMPAIGN)]
    if not table.duplicated(keys).any():
        # With a column for each channel already, a campaign's name is only a note.
        is_wide = sum(not says(name, "budgets?") for name in media) > 1
        found = [] if is_wide else [name for name in found if table[name].dtype.kind not in "iuf"]
    elif not found and len(media) == 1 and not results(table, [*keys, *media]):
        unknown = (name for name in labels if not says(name, _PLACE) and not names_only_time(name))
        found = [name for name in unknown if tells_apart(table, keys, name)]
    return min(
        found,
        key=lambda n: (
            says(n, _ABOUT_A_CAMPAIGN),
            says(n, _WITHIN_A_CAMPAIGN),
            names_identifiers(n),
            len(n),
            n,
        ),
        default=None,
    )


def tells_apart(table: pd.DataFrame, keys: list[str], label: str) -> bool:
    """Whether the same few names, such as regions, divide each date. Order numbers do not."""
    return table[label].nunique() <= len(table) / 2 and not table.duplicated([*keys, label]).any()


def currency_column(table: pd.DataFrame) -> str | None:
    named = (str(name) for name in table if says(str(name), "currency|währung|devise|moneda"))
    return next((name for name in named if table[name].dtype.kind not in "biuf"), None)


def campaign_measure(table: pd.DataFrame, roles: list[str]) -> str | None:
    """What each channel's column should hold: its spend or, failing that, its exposure."""
    media = _media(table, roles)
    return min(media, key=lambda name: (says(name, "budgets?"), len(name), name), default=None)


def results(table: pd.DataFrame, roles: list[str]) -> list[str]:
    """The amounts, such as revenue, that are the business's and no one campaign's."""
    media = ("own_spend", "exposure")
    return [name for name in amounts(table, roles) if quantity_of(table[name]) not in media]


def _media(table: pd.DataFrame, roles: list[str]) -> list[str]:
    kinds = {name: quantity_of(table[name]) for name in amounts(table, roles)}
    spend = [name for name, kind in kinds.items() if kind == "own_spend"]
    # Spend with a stray word is still the spend. Reading it will then name the word's row.
    texts = (str(name) for name in table if name not in roles and is_label(table[name]))
    unread = (name for name in texts if quantity_named(name) == "own_spend")
    spend += [name for name in unread if holds_values(text_cells(table[name].head(1000)))]
    exposure = [name for name, kind in kinds.items() if kind == "exposure"]
    unnamed = [name for name in kinds if says(name, f"^({AMOUNT})$")]
    return spend or next((names for names in (exposure, unnamed) if len(names) == len(kinds)), [])


def _numbers_campaigns(column: "pd.Series[Any]") -> bool:
    """“Channel no.” does, and so does “Source” with a few small numbers. “Channel 4” is spend."""
    name = str(column.name)
    if any(map(str.isdigit, name)):
        return False
    if says(name, rf"^({_CAMPAIGN}) ({_CODE})$|^(zip|postcode|sku)( code)?$"):
        return True
    if not says(name, f"^({_CAMPAIGN})$"):
        return False
    return bool(2 * column.nunique() <= len(column) and 1 < column.max() <= _MOST_PLAIN_CODE)
