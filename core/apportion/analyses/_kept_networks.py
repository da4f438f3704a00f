"""In a project, sequence networks are read from the weights that were kept, and never trained."""

from collections.abc import Mapping

import pandas as pd
from pydantic import Field

from apportion.errors import DoesNotApplyError
from apportion.journeys import JourneyResult
from apportion.journeys.neural import SequenceResult, SequenceSettings, analyse_sequences
from apportion.journeys.neural.rows import rows_of
from apportion.journeys.neural.settings import Kind
from apportion.journeys.neural.trained import weight_names, why_outdated
from apportion.results import Progress


class TrainedSettings(SequenceSettings):
    """Unfinished until a network has been trained, so that reports pass over it until then."""

    trained: tuple[Kind, ...] = Field(min_length=1)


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
    return analyse_sequences(source, chosen, progress, weights=kept)
