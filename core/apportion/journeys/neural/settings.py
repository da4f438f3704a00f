"""The choices of a comparison of sequence networks."""

from typing import Literal, TypeAlias, get_args

from pydantic import Field, field_validator

from apportion.settings import Settings

Kind: TypeAlias = Literal["lstm", "attention_lstm", "tcn", "ode_lstm", "transformer"]
NETWORKS: tuple[Kind, ...] = get_args(Kind)
WITH_ATTENTION: tuple[Kind, ...] = ("attention_lstm", "ode_lstm")
"""These credit touches by attention; the others by integrated gradients."""
NETWORK_TITLES: dict[str, str] = {
    "lstm": "LSTM",
    "attention_lstm": "Attention LSTM",
    "tcn": "Temporal convolution",
    "ode_lstm": "ODE-LSTM",
    "transformer": "Transformer",
}


class SequenceSettings(Settings):
    """Which networks to train, and for how long.

    >>> SequenceSettings(networks=["transformer", "lstm"], most_rounds=10).networks
    ('lstm', 'transformer')
    """

    networks: tuple[Kind, ...] = NETWORKS
    hidden_units: int = Field(default=32, ge=8, le=256, multiple_of=4)
    most_rounds: int = Field(default=40, ge=1, le=1000)
    """Training stops sooner, once validation users are predicted no better."""
    seed: int = Field(default=0, ge=0, lt=2**32)

    @field_validator("networks")
    @classmethod
    def _each_once(cls, networks: tuple[Kind, ...]) -> tuple[Kind, ...]:
        if not networks:
            raise ValueError("Choose at least one network.")
        return tuple(kind for kind in NETWORKS if kind in networks)
