"""Who is trained on, who stops the training, and who is kept back for the scores."""

from dataclasses import dataclass

from apportion.errors import DoesNotApplyError
from apportion.journeys.journeys import Journeys, require_both_outcomes
from apportion.journeys.neural.inputs import Reader

FEWEST_OUTCOMES = 50


@dataclass(frozen=True, eq=False)
class Splits:
    """No user is in two of training, validation and held out."""

    reader: Reader
    everyone: Journeys
    fitted: Journeys
    """Training and validation together."""
    training: Journeys
    validation: Journeys
    held_out: Journeys
    """The same users that the Incremental model is scored on."""

    @classmethod
    def of(cls, journeys: Journeys) -> "Splits":
        require_enough(journeys)
        fitted, held_out = journeys.split()
        reader = Reader.learn(fitted)
        parts = [*fitted.split(0.125, seed=1), held_out]
        if not all(part.conversions.any() and part.nulls.any() for part in parts):
            raise DoesNotApplyError(
                "A sequence network does not apply: so few users account for the conversions, or "
                "for the rest, that they cannot be split into some to train on and some to score."
            )
        return cls(reader, *map(reader.readable, (journeys, fitted, *parts)))


def require_enough(journeys: Journeys) -> None:
    require_both_outcomes(journeys, FEWEST_OUTCOMES, "A sequence network")
