"""What a project keeps of each ROI when newer data take the place of its table."""

from contextlib import suppress
from typing import TYPE_CHECKING

from apportion.analyses import drivers
from apportion.errors import DoesNotApplyError, InputError
from apportion.projects.aside import Choices
from apportion.projects.contents import Contents
from apportion.projects.datasets import Dataset

if TYPE_CHECKING:
    from apportion.drivers import DriverResult
    from apportion.drivers.change import RefreshResult

_GROUP = f"{drivers.ANALYSIS.key}:refresh"


def rois_to_keep(project: Contents, key: str, newer: Dataset) -> Choices:
    """Choices that hold the last ROIs of the data that are about to go. No fit is needed."""
    record, old = project.records.get(key), project.datasets.get(key)
    if key != drivers.ANALYSIS.key or not record or not old:
        return {}
    if record.digest != old.digest or newer.digest == old.digest:
        return {}
    from apportion.drivers.change.refresh import EarlierRois
    from apportion.drivers.records import prepare

    with suppress(InputError):  # Settings that an earlier release saved may be refused today.
        asked = drivers.ANALYSIS.settings.parse(record.settings[0])
        source = old.source if old.source != newer.source else f"the earlier {old.source}"
        earlier = EarlierRois.of(record.result, prepare(old.table, asked), asked, source)
        return {_GROUP: earlier.model_dump(mode="json") if earlier.rois else {}}
    return {}


def refresh_of(project: Contents, fitted: "DriverResult") -> "RefreshResult | None":
    """Today's ROIs beside those that were kept, if there are any to compare."""
    from apportion.drivers.change.refresh import EarlierRois, compare_refresh

    if kept := project.choices.get(_GROUP):
        with suppress(DoesNotApplyError):
            return compare_refresh(EarlierRois.parse(kept), fitted)
    return None
