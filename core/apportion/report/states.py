"""What the states and neutral levels come to: the network beside the smooth model."""

from dataclasses import dataclass, replace

import pandas as pd

from apportion.caching import cached_property
from apportion.charts.states import steps_over_curve
from apportion.drivers.analysis import level_name
from apportion.drivers.checks.against_smooth import gap_check, lost_without
from apportion.drivers.measures.effects import response_curve
from apportion.drivers.model import DriverModel, Estimates
from apportion.drivers.network import BayesianNetwork
from apportion.drivers.records import Records
from apportion.report.blocks import Chart, Table
from apportion.results import Check
from apportion.wording import interval, outcome


@dataclass(frozen=True, eq=False)
class StatesPreview:
    network: BayesianNetwork
    stepped: DriverModel
    """The network with the links between drivers, where there are any."""
    smooth: DriverModel

    @cached_property
    def records(self) -> Records:
        """As the network sees them: carried over, and with the neutral levels that it uses."""
        network = self.network
        return replace(network.records, table=network.coded.uncut.table, neutral=network.neutral)

    @cached_property
    def _lost(self) -> tuple[Estimates, Estimates]:
        return lost_without(self.stepped), lost_without(self.smooth)

    @property
    def check(self) -> Check:
        return gap_check(list(self.smooth.neutral), *self._lost)

    def contributions(self, name: str) -> list[tuple[str, str]]:
        """The network's and the smooth model's, each with its interval."""
        j, level = list(self.smooth.neutral).index(name), self.records.settings.level
        found = []
        for lost in self._lost:
            lower, upper = lost.interval(level)
            found.append((outcome(lost.value[j]), interval(lower[j], upper[j], outcome)))
        return [("Left out", ""), found[1]] if name in self.stepped.left_out else found

    def chart(self, name: str) -> Chart:
        records = self.network.records
        curves = (response_curve(model, records, name) for model in (self.stepped, self.smooth))
        figure = steps_over_curve(self.records, self.network.states[name], *curves)
        caption = "The network knows one value for each state. Steps far from the curve need cuts."
        return Chart("The steps over the smooth curve", figure, caption)

    def table(self) -> Table:
        records, network = self.network.records, self.network
        settings, drivers = records.settings, list(records.neutral)
        defaults = {"activity": "The lowest", "condition": "The median", None: "The commonest"}
        usual = {name: defaults[settings.kinds.get(name)] for name in drivers}
        usual |= dict.fromkeys(records.unit_costs, "No spend")
        frame = pd.DataFrame(
            {
                "Driver": drivers,
                "Neutral": [level_name(records.neutral[name]) for name in drivers],
                "Why": ["Your choice" if n in settings.neutral else usual[n] for n in drivers],
                "The network uses": [level_name(network.neutral[name]) for name in drivers],
                "States": [len(network.states[name].labels) for name in drivers],
                "Network": self._lost[0].value,
                "Smooth model": self._lost[1].value,
            }
        )
        frame["Network"] = frame["Network"].mask(frame["Driver"].isin(self.stepped.left_out))
        caption = f"Contributions are Type 1: the {settings.target} lost {records.each} at neutral."
        terms = {"The network uses": "The mean of the state that is nearest to the neutral level."}
        return Table(
            "Every driver", frame, caption, {"Network": "outcome", "Smooth model": "outcome"}, terms
        )
