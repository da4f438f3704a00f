"""In a project, sequence networks are read from the weights that were kept, and never trained."""

from collections.abc import Mapping

import pandas as pd
from pydantic import Field

from apportion.errors import DoesNotApplyError
from apportion.journeys import JourneyResult
from apportion.journeys.neural import SequenceResult, SequenceSettings, analyse_sequences
from apportion.journeys.neural.settings import Kind
from apportion.journeys.neural.trained import weight_names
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
    names = weight_names(source.journeys, settings, kept)
    if not (ready := tuple(kind for kind, name in names.items() if name in kept)):
        raise DoesNotApplyError(
            "No network has been trained on these journeys with these settings. "
            "Open the Sequence networks page."
        )
    chosen = settings.model_copy(update={"networks": ready})
    return analyse_sequences(source, chosen, progress, weights=kept)
