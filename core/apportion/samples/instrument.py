"""Hidden intent drives both a book's visits and the clicks on what its page recommends."""

import numpy as np
import pandas as pd

from apportion.samples.sample import Sample, Simulation


def recommendation(
    rows: int = 1500, effect: float = 0.05, seed: int = 0, *, strength: float = 1.0
) -> Simulation:
    """A homepage slot and a radio mention move visits alone; a genre sale also moves the clicks."""
    rng = np.random.default_rng(seed)
    intent = rng.normal(size=rows)
    homepage, radio, sale, weekend = rng.random((4, rows)) < np.array([[0.3], [0.15], [0.2], [0.3]])
    nudges = strength * (220 * homepage + 150 * radio) + 120 * sale
    visits = 1000 + nudges + 80 * weekend + 150 * intent + rng.normal(0, 80, rows)
    noise = rng.normal(0, 8, rows) * (1 + homepage / 2)
    clicks = 40 + effect * visits + 18 * intent + 20 * sale + 5 * weekend + noise
    table = pd.DataFrame(
        {
            "clicks to sequel": clicks.round(),
            "visits to book": visits.round(),
            "homepage slot": homepage,
            "radio mention": radio,
            "genre sale": sale,
            "weekend": weekend,
        }
    )
    choices = {
        "outcome": "clicks to sequel",
        "treatment": "visits to book",
        "instruments": ["homepage slot", "radio mention"],
        "controls": ["weekend"],
    }
    return Simulation(table, choices, {("visits to book", "effect"): effect})


def with_broken_instrument() -> Simulation:
    sound = recommendation()
    instruments = ["homepage slot", "genre sale"]
    return Simulation(sound.table, {**sound.choices, "instruments": instruments}, sound.truth)


SAMPLES = (
    Sample(
        "valid_instrument",
        "A valid instrument",
        "A homepage slot brings visitors to a book at random. How many go on to its sequel?",
        "instrument",
        "pages/instrument.py",
        recommendation,
    ),
    Sample(
        "broken_instrument",
        "A broken instrument",
        "A genre sale lifts demand for the sequel too, so it is no instrument. A check catches it.",
        "instrument",
        "pages/instrument.py",
        with_broken_instrument,
    ),
)
