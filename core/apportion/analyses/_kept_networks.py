"""In a project, sequence networks are read from the weights that were kept, and never trained."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import pandas as pd
from pydantic import model_validator

from apportion.errors import DoesNotApplyError
from apportion.journeys import JourneyResult
from apportion.journeys.neural import SequenceResult, SequenceSettings, analyse_sequences
from apportion.journeys.neural.rows import rows_of
from apportion.journeys.neural.settings import NETWORK_TITLES, Kind
from apportion.journeys.neural.trained import weight_names, why_outdated
from apportion.results import Check, Progress
from apportion.wording import listing


class TrainedSettings(SequenceSettings):
    """Unfinished until a network has been trained, so that reports pass over it until then."""

    trained: tuple[Kind, ...]
    outdated: tuple[Kind, ...] = ()
    """Those that were trained, but on other journeys or with other settings."""

    @model_validator(mode="after")
    def _has_begun(self) -> Self:
        if not (self.trained or self.outdated):
            raise ValueError("No network has been trained.")
        return self


def from_weights(
    source: JourneyResult,
    settings: TrainedSettings,
    progress: Progress,
    weights: Mapping[str, pd.DataFrame] | None = None,
) -> SequenceResult:
    kept = dict(weights or {})
    names = weight_names(rows_of(source.prepared), settings, kept)
    if not (ready := tuple(kind for kind, name in names.items() if name in kept)):
        cause = (
            why_outdated(source.prepared, settings, kept)
            or "No network has been trained on these journeys with these settings."
        )
        raise DoesNotApplyError(f"{cause} Open the Sequence networks page.")
    chosen = settings.model_copy(update={"networks": ready})
    result = analyse_sequences(source, chosen, progress, weights=kept)
    once = {*settings.trained, *settings.outdated}.difference(ready)
    if not (left_out := [NETWORK_TITLES[kind] for kind in names if kind in once]):
        return result
    seen = f"Left out, as trained on other journeys or with other settings: {listing(left_out)}."
    check = Check("Outdated networks", "review", seen, "Train again on the Sequence networks page.")
    return replace(result, checks=(*result.checks, check))
