"""What more of a driver brings: one slope for each, and why its other slopes differ."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from apportion.drivers import DriverResult
from apportion.drivers.budget import ReturnsSettings
from apportion.drivers.budget.channels import channels_of
from apportion.drivers.budget.measures import MARGINAL_ROI, measured
from apportion.drivers.budget.roi import marginal_effects
from apportion.drivers.carried_in import carried_in
from apportion.drivers.measures.catalogue import (
    DIRECT_EFFECT,
    ELASTICITY,
    STANDARDIZED,
    TOTAL_EFFECT,
)
from apportion.errors import InputError
from apportion.report.blocks import Format, Table
from apportion.report.columns import written_intervals
from apportion.report.paid_rows import about_carried_in
from apportion.results import Row
from apportion.wording import interval, listing, number, outcome

EFFECTS_TITLE = "Direct and total effects"
_TERMS = {m.title: m.meaning for m in (DIRECT_EFFECT, STANDARDIZED, ELASTICITY, TOTAL_EFFECT)}
_MOST_NAMED = 4  # Sentences that a caption can bear.


class Slopes:
    """A paid driver's slope is its marginal ROI, and any other's is its direct effect."""

    def __init__(self, result: DriverResult) -> None:
        self.result = result
        self.marginal: dict[str, Row] = {}
        """In the target's unit, for the drivers that were fitted as money."""
        with suppress(InputError):  # Costs that cannot be added up are refused on the ROI page.
            channels, _ = channels_of(result, result.records.costs, ReturnsSettings())
            self.marginal = {
                name: measured(name, MARGINAL_ROI, rows, result.settings.level)
                for name, rows in marginal_effects(result, channels).items()
                if name in result.records.unit_costs
            }

    def tables(self) -> tuple[Table, ...]:
        """The one to lead with first."""
        return (self._leading(), self._effects()) if self.marginal else (self._effects(),)

    def sentence(self) -> str:
        return self._about_money() if self.marginal else self._about_units()

    def _leading(self) -> Table:
        result = self.result
        rows = [
            self.marginal.get(name) or result.row(name, DIRECT_EFFECT.key)
            for name in result.settings.drivers
        ]
        rows = [row for row in rows if not np.isnan(row.estimate)]
        change, bounds = f"Change in {result.settings.target}", "Interval"
        frame = pd.DataFrame(
            {
                "Driver": [row.item for row in rows],
                "With": [self._step(row.item) for row in rows],
                change: [row.estimate for row in rows],
                bounds: [interval(row.lower, row.upper) for row in rows],
            }
        )
        caption = (
            "The next 1 is spread over the records as the spend was. What it brings is the "
            "marginal ROI, before any value that you give a unit of the target."
        )
        caption += about_carried_in(result)
        caption += "".join(list(self._against_the_curves())[:_MOST_NAMED])
        formats: dict[str, Format] = dict.fromkeys((change, bounds), "outcome")
        return Table("What more of each driver brings", frame, caption, formats, {}, len(frame))

    def _step(self, name: str) -> str:
        if name in self.marginal:
            return "The next 1 spent"
        return "One more unit" if self.result.records.kinds[name] == "numeric" else "A switch"

    def _against_the_curves(self) -> Iterator[str]:
        """Where the curve at the mean points the other way from the slope that is shown."""
        for name, row in self.marginal.items():
            if (direct := self.result.row(name, DIRECT_EFFECT.key).estimate) * row.estimate < 0:
                seen, way = self.result.curve(name).seen, "rises" if direct > 0 else "falls"
                yield (
                    f" The curve of {name} {way} at its mean of {number(seen.mean())}, but its "
                    f"money is typically spent at {number((seen**2).sum() / seen.sum())}, and over "
                    "the levels at which it is spent the slope is the other way."
                )

    def _effects(self) -> Table:
        result = self.result
        records, drivers = result.records, list(result.settings.drivers)
        numbers = records.table[drivers].select_dtypes("number").reindex(columns=drivers)
        direct, total = result.measure(DIRECT_EFFECT.key), result.measure(TOTAL_EFFECT.key)
        mean = records.target.mean() if result.contributions.shares_apply else np.nan
        frame = pd.DataFrame(
            {
                "Driver": drivers,
                DIRECT_EFFECT.title: direct["estimate"],
                "Direct interval": written_intervals(direct),
                STANDARDIZED.title: direct["estimate"] * numbers.std(ddof=0) / records.target.std(),
                ELASTICITY.title: direct["estimate"] * numbers.mean() / mean,
                TOTAL_EFFECT.title: total["estimate"],
                "Total interval": written_intervals(total),
            },
            index=drivers,
        )
        caption = "Slopes at each driver's mean. A driver with three or more categories has none."
        if self.marginal:
            caption += (
                " They are for a level that is the same in every record. Real spend rises and "
                "falls, so move money by what the next 1 brings, and not by these."
            )
        caption += " The total effect" + " is over all dates, and" * bool(result.window)
        caption += " also holds whatever moves along with the driver"
        if opposed := list(direct.index[direct["estimate"] * total["estimate"] < 0]):
            caption += f", which turns its sign for {listing(opposed, most=10)}"
        slopes = DIRECT_EFFECT.title, "Direct interval", TOTAL_EFFECT.title, "Total interval"
        formats: dict[str, Format] = dict.fromkeys(slopes, "outcome")
        return Table(EFFECTS_TITLE, frame, f"{caption}.", formats, _TERMS, len(frame))

    def _about_money(self) -> str:
        # A slope that rests on the prior tops the list by chance.
        unshown = {name for name, each in self.result.roi_updates.items() if each.hardly_moved}
        carried = carried_in(self.result.model, self.result.records)
        fair = [row for name, row in self.marginal.items() if name not in carried]
        fair = fair or list(self.marginal.values())
        shown = [row for row in fair if row.item not in unshown]
        ranked = sorted(shown or fair, key=lambda row: -row.estimate)
        first, last = (outcome(row.estimate, signed=True) for row in (ranked[0], ranked[-1]))
        sentence = f"The next 1 spent changes {self.result.settings.target} by {first} in "
        sentence += ranked[0].item + f", and by {last} in {ranked[-1].item}" * (len(ranked) > 1)
        if 0 < len(shown) < len(fair):
            sentence = f"Where the data show it, t{sentence[1:]}"
        return self.result.about_window(f"{sentence}." + " That is mostly the prior." * (not shown))

    def _about_units(self) -> str:
        result, effects = self.result, self._effects().frame.dropna(subset=DIRECT_EFFECT.title)
        if effects.empty:
            return "No driver has a slope: compare the levels in the curves."
        top = effects.iloc[int(effects[STANDARDIZED.title].abs().fillna(0).argmax())]
        direct, total = (
            outcome(top[each.title], signed=True) for each in (DIRECT_EFFECT, TOTAL_EFFECT)
        )
        name = top["Driver"]
        is_switch = result.records.kinds[name] != "numeric"
        change = f"Switching {name}" if is_switch else f"Around its mean, one more unit of {name}"
        return result.about_window(
            f"{change} changes {result.settings.target} by {direct}, with the other variables "
            f"held. With nothing held, the change seems to be {total}."
        )
