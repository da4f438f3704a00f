"""What a fit says of some records: the rows of its result, its verdicts, and its sentence."""

import numpy as np
import pandas as pd

from apportion.drivers.checks.fit import Evidence, evidence_for
from apportion.drivers.measures.catalogue import pair_name, table_rows
from apportion.drivers.measures.contributions import Contributions, contributions
from apportion.drivers.measures.effects import direct_effect, total_effect
from apportion.drivers.measures.increments import Increments
from apportion.drivers.measures.roi_draws import (
    Update,
    spends_above_neutral,
)
from apportion.drivers.measures.subtotals import subtotal_rows
from apportion.drivers.model import DriverModel, Estimates, interval_of
from apportion.drivers.records import Records
from apportion.results import tidy
from apportion.wording import bracketed, outcome, percent


def answers_of(
    model: DriverModel,
    records: Records,
    source: pd.DataFrame,
    moves: dict[str, Update],
    all_dates: tuple[DriverModel, Records] | None = None,
) -> tuple[pd.DataFrame, Contributions, dict[str, Evidence]]:
    """What comes from a plain regression uses `all_dates`: a window may hold too few records."""
    all_dates = all_dates or (model, records)
    found = contributions(model, records, all_dates)
    drivers = records.settings.drivers
    direct = {name: direct_effect(model, records, name) for name in drivers}
    total = {name: total_effect(*all_dates, name) for name in drivers}
    increments = Increments(model, records)
    rows = tidy(table_rows(increments, found, direct, total))
    left_out = model.left_out
    unknown = {*left_out, *(pair_name(pair) for pair in found.pairs if set(pair) & set(left_out))}
    rows.loc[rows["item"].isin(unknown), "estimate"] = np.nan
    evidence: dict[str, Evidence] = {}
    for j, name in enumerate(drivers):
        spread = 0.5 if records.kinds[name] == "category" else records.table[name].std()
        lost = Estimates(increments.each[:, [j]])
        swing = Estimates(direct[name].rows * spread)
        evidence[name] = (
            "Left out" if name in left_out else evidence_for(name, lost, swing, records)
        )
        # A channel that is too small to measure is small beside the target, but may still pay well.
        if evidence[name] == "No effect" and name in moves and moves[name].hardly_moved:
            evidence[name] = "The data cannot tell"
    sums = subtotals_of(increments, source, found)
    return pd.concat([rows, sums], ignore_index=True), found, evidence


def subtotals_of(
    increments: Increments, source: pd.DataFrame, found: Contributions
) -> pd.DataFrame:
    spends = spends_above_neutral(increments.model, increments.records, source)
    return tidy(subtotal_rows(increments, spends, shares_apply=found.shares_apply))


def summary_of(records: Records, found: Contributions) -> str:
    settings = records.settings
    in_shares = found.shares_apply and found.factual > 0
    data = found.bases["data"]
    whole = data.factual if in_shares else np.ones_like(data.factual)
    parts = data.type1 / whole
    write = percent if in_shares else outcome
    top = int(np.abs(parts[0]).argmax())
    together = float(((data.factual - data.base) / whole)[0, 0])
    lower, upper = interval_of(parts[:, top], settings.level)
    bounds = bracketed(lower, upper, write)
    caveat = " The data cannot tell that from no effect." if lower <= 0 <= upper else ""
    leader, amount = settings.drivers[top], write(parts[0, top])
    if in_shares:
        base = f"; the other {percent(1 - together)} is base" if 0 <= together <= 1 else ""
        effect = f"for {amount} of {settings.target}{bounds}"
        if len(settings.drivers) == 1:
            return f"{leader} accounts {effect}{base}.{caveat}"
        lead = f"{leader} matters most, accounting {effect}.{caveat}"
        return f"{lead} Together the drivers make {write(together)}{base}."
    effect = f"{leader} changes {settings.target} by {amount} a record{bounds}"
    others = f", the most of any driver.{caveat} Together they change it by {write(together)}."
    return effect + (f".{caveat}" if len(settings.drivers) == 1 else others)
