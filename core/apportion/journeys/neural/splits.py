"""Who is trained on, who stops the training, and who is kept back for the scores."""

from dataclasses import dataclass, replace
from importlib.util import find_spec

import pandas as pd

from apportion.errors import DoesNotApplyError
from apportion.journeys.data.journeys import Journeys, require_both_outcomes
from apportion.journeys.data.names import in_order_of_names
from apportion.journeys.neural.inputs import Reader

FEWEST_OUTCOMES = 50


@dataclass(frozen=True, eq=False)
class UserSplits:
    """No user is in two of training, validation and held out."""

    reader: Reader
    everyone: Journeys
    fitted: Journeys
    """Training and validation together."""
    training: Journeys
    validation: Journeys
    held_out: Journeys
    """The same users that the Incremental model is scored on."""
    whole: tuple[Journeys, Journeys]
    """Fitted and held out, with the touches that are too far back for a network."""

    @classmethod
    def of(cls, journeys: Journeys, *, by_name: bool = False) -> "UserSplits":
        """`by_name` is for weights that know channels in the order of their names."""
        require_jax()
        require_enough(journeys)
        ordered = in_order_of_names(journeys) if by_name else journeys
        places = pd.Index(ordered.channels).get_indexer(pd.Index(journeys.channels))
        fitted, held_out = ordered.renumbered(places).split()
        reader = replace(Reader.learn(fitted), places=places)
        parts = [*fitted.split(0.125, seed=1), held_out]
        if not all(part.conversions.any() and part.nulls.any() for part in parts):
            raise DoesNotApplyError(
                "A sequence network does not apply: so few users account for the conversions, or "
                "for the rest, that they cannot be split into some to train on and some to score."
            )
        everyone, learned, training, validation, scored = map(
            reader.readable, (journeys, fitted, *parts)
        )
        return cls(reader, everyone, learned, training, validation, scored, (fitted, held_out))


def require_jax() -> None:
    if not all(map(find_spec, ("jax", "jaxlib", "optax"))):
        raise DoesNotApplyError(
            "The sequence networks need JAX and Optax, which are not installed. JAX has no build "
            "for some computers, such as Intel Macs. Every other method works without it."
        )


def require_enough(journeys: Journeys) -> None:
    require_both_outcomes(journeys, FEWEST_OUTCOMES, "A sequence network")
