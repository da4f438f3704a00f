"""The control for the size of a panel's groups."""

import pandas as pd

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form


def size_control(table: pd.DataFrame) -> None:
    form = Form(ANALYSIS.key)
    if not (group := form.values.get("group")):
        form.set_aside("size")
        return
    numbers = table.select_dtypes("number").columns
    form.select(
        "size",
        f"Size of each {show.literal(group)}",
        [name for name in numbers if name not in (group, form.values.get("target"))],
        placeholder="Its mean of the target",
        width=280,
        help="Such as its population. Spend and effects are set against it, and national spend is "
        "shared out by it.",
    )
