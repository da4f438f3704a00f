"""What exports and pivot tables call a row that adds up other rows."""

TOTAL = (
    r"totals?|totaux|totale|totaal|totalt|sum|summe|gesamt(summe|ergebnis)?|razem|toplam|итого"
    r"|合計|总计"
)
SURE_TOTAL = rf"(?i)^(({TOTAL}) ?:.*|(grand|sub|overall)[ -]?totals?\b.*|total g[ée]n[ée]ral)$"
"""Nothing else is called this."""
MAYBE_TOTAL = (
    rf"(?i)^(({TOTAL}|all|alle|tous|todos|overall|average|mean|results from)(\W.*)?|.* ({TOTAL}))$"
)
"""A firm or a campaign may be called this too, so the numbers have to show it."""
