"""Paid drivers whose contribution in a window was mostly bought before it."""

from collections.abc import Iterator, Mapping

import numpy as np

from apportion.drivers.model import DriverModel, PerRecord
from apportion.drivers.records import Records
from apportion.results import Check
from apportion.wording import listing, percent

CARRIED_IN = "Carried in"
_MOSTLY = 0.5  # Past this, the window's own spend is no fair divisor for an ROI.


def carried_in(model: DriverModel, records: Records) -> dict[str, float]:
    """Their shares that would remain had they spent nothing in the window."""
    whole = records.whole
    paid = [name for name in records.unit_costs if model.neutral[name] == 0]
    paid = [name for name in paid if name not in model.left_out and records.table[name].any()]
    if not (paid and model.has_adstock) or records.times.min() == whole.times.min():
        return {}
    outside = ~whole.table.index.isin(records.table.index)
    stopped = [{name: PerRecord(whole.table[name].to_numpy(float) * outside)} for name in paid]
    worth = model.expect([{}, *stopped, *({name: 0.0} for name in paid)], draws=False).value
    own, in_all = np.split(worth[0] - worth[1:], 2)
    shares = 1 - own / np.where(in_all > 0, in_all, np.nan)
    return {n: min(float(s), 1.0) for n, s in zip(paid, shares, strict=True) if s > _MOSTLY}


def carried_in_checks(shares: Mapping[str, float]) -> Iterator[Check]:
    if shares:
        parts = listing((f"{name} ({percent(share)})" for name, share in shares.items()), most=10)
        seen = (
            f"Spend before the window bought most of the contribution of {parts}. "
            "ROI and marginal ROI divide by the window's spend alone, so they are too high."
        )
        advice = "Choose a window that takes in the earlier spend."
        yield Check(CARRIED_IN, "review", seen, advice, setting="window_from")
