"""The currency or unit that a file gives a column."""

import re
import unicodedata

_CODES = (
    "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|CNY|BRL|MXN|ZAR|SGD|HKD|KRW|TRY"
    "|AED"
)
CURRENCY = rf"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪₫฿₴₦₱]|kr\.?|zł|Kč|{_CODES}"


def is_currency(unit: str) -> bool:
    """Whether it is a currency's sign or code alone. “€ thousands” is a unit in words."""
    is_sign = len(unit) == 1 and unicodedata.category(unit) == "Sc"
    return is_sign or bool(re.fullmatch(CURRENCY, unit))
