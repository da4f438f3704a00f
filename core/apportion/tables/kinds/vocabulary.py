"""The words that more than one guess looks for, and how a column's name is matched against them.

Each pattern is a regular expression of alternatives in lower case, which `says` matches to whole
words. A leading wildcard lets in compounds such as “Werbekosten”.
"""

import re
from typing import Literal, TypeAlias

Period: TypeAlias = Literal["day", "week", "month", "quarter", "year"]

ROWS_LOOKED_AT = 20_000
"""Ample for a correlation or a count of distinct values, and quick on any table."""

# Money.
SPEND = (
    r"\w*spend(s|ings?)?|(?<!time )spent|(ad)?costs?|\w*budgets?|expenses?|expenditures?|invest"
    r"|invest(ments?|issements?|itionen|iment[oi]s?)|co[uû]ts?|d[ée]pens[ée]s?|\w*kosten"
    r"|\w*ausgaben|ausgegebener|cost[eoi]s?|custos?|gast(ad)?os?|inversi[óo]n|presupuestos?"
    r"|spes[aeo]|billed charges?|uitgaven|kostnad(er)?|koszty?"
    r"|расходы?|\w*(費用?|费用?|비용)"
)
SALES = r"sales|revenues?|turnover|ventes|chiffre d affaires|\w*umsatz|ventas|vendas|vendite|omzet"
AMOUNT = "amount|value|betrag|montant|importe"
CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪₫฿₴₦₱]|kr\.?|zł|Kč|USD|EUR|GBP|JPY|CHF|CAD|AUD"
    r"|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|CNY|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED"
)
"""As it is written beside a number, in its own case."""
CURRENCY_CODES = "usd|eur|gbp|chf|cad|aud|nzd|jpy|inr|brl"

# Levels and rates.
PRICE = (
    r"prices?|pricing|prix|(?!gesamt|total)\w*preise?|precios?|pre[çc]os?|prezz[oi]|prijs|pris"
    r"|cen[ay]|цена|fiyat|\w*(価格|价格)"
)
WEATHER = "weather|temp|temp[ée]ratur[ea]?"
RAIN = "rain(fall)?|precipitation"
RATE = "(conversion|klick|bounce|absprung)?rates?|taux|tasa|taxa|ctr|cvr"
BID = "e?cp[aclmv]|cpp"

# What people see and do.
EXPOSURE = (
    "impressions?|impr|imps|clicks|reach|[gt]rps?|rating points|views|pageviews|sends|opens|spots"
    "|impressionen|klicks|reichweite|clics|impresiones|impressões|cliques|vertoningen"
)
VISITS = "sessions|visits|sitzungen|besuche|visites|sesiones|visitas|sessões"
CONVERSIONS = "conversions?|orders|units|sign ?ups|bookings"
CONVERTING = r"conver\w*|purchas\w*"

# Who and where.
USER = "user|visitor|client|customer"
ACCOUNT_HOLDER = f"{USER}|member|account"
PARTICIPANT = f"{ACCOUNT_HOLDER}|subject|participant|patient|player"
REGION = "regions?|geo|markets?|country"
CHANNEL = r"channels?|\w*kanal|canale?|kanaal"
ID_NUMBER = "id|no|nr|number"

# Treatment.
CONTROL = (
    r"controls?|controlgroup|ctr?l|cntrl|cg|contr[oô]l+[eo]\w*|kontroll\w*|t[ée]moin|testigo"
    r"|hold ?(out|back)|placebo|untreated|unexposed|контрол\w*|\w*[对対]照\w*|コントロール|대조군"
)
JOINING = r"treat\w*|enrol\w*|adopt\w*"
NEGATION = "no|not|non|never|without|ohne|keine?|sans|sin|sem"

# Time.
PERIOD_WORDS: dict[Period, str] = {
    "day": "days?|tag|jour|d[ií]a|giorno|dag",
    "week": "weeks?|wk|kw|cw|(kalender)?woche|semaine|semana|settimana|yearweek|yyww|yyyyww",
    "month": "months?|monat|mois|mes|mês|mese|maand",
    "quarter": "quarters?|qtr|quartal|trimestre",
    "year": "years?|yr|jahr|année|año|ano|anno|jaar",
}

# Rows that add up other rows. The last two patterns are for whole cells.
TOTAL = (
    r"totals?|totaux|totale|totaal|totalt|sum|summe|gesamt(summe|ergebnis)?|razem|toplam|итого"
    r"|合計|总计|(zwischen|teil)summe|(teil)?ergebnis|sous.total"
)
SURE_TOTAL = rf"(?i)^(({TOTAL}) ?:.*|(grand|sub|overall)[ -]?totals?\b.*|total g[ée]n[ée]ral)$"
"""Nothing else is called this."""
MAYBE_TOTAL = (
    rf"(?i)^(\(?({TOTAL}|all|alle|tous|todos|overall|average|mean|results from)(\W.*)?"
    rf"|.* ({TOTAL}))$"
)
"""A firm or a campaign may be called this too, so the numbers have to show it."""


def words(name: str) -> list[str]:
    """“TVSpend_2”, “tv.spend” and “TV spend” are all tv and spend."""
    breaks = r"[\W_\d]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
    return re.sub(breaks, " ", name).lower().split()


def says(name: str, pattern: str) -> bool:
    """Whether the name has a whole word, or a run of words, that matches."""
    return bool(re.search(rf"\b({pattern})\b", " ".join(words(name))))
