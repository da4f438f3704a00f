"""Fitting the candidate models, and choosing between them on records that they have not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.model import DriverModel
from apportion.drivers.network import fit_network
from apportion.drivers.records import Records
from apportion.results import Progress, no_progress
from apportion.wording import count, listing, number

HELD_OUT_SHARE = 0.2  # The customary fifth.
MOST_TRIAL_RECORDS = 50_000  # Chosen for speed: trial fits only compare and check.


@dataclass(frozen=True, eq=False)
class Contest:
    """How the candidates did on held-out records, in the target's unit."""

    held_out: Ints
    """Positions in the records."""
    actual: Floats
    predicted: dict[str, Floats]
    plain_guess: Floats
    """The mean of the fitted records, by group where there are groups."""
    described: str
    chosen: str
    reason: str

    def error(self, name: str | None) -> float:
        """The root mean squared error of a candidate, or of the plain guess."""
        guess = self.predicted[name] if name else self.plain_guess
        return float(np.sqrt(np.mean((self.actual - guess) ** 2)))


def fit(
    records: Records, name: str, progress: Progress = no_progress, **options: Any
) -> DriverModel:
    """The one place that knows each model by name. The network has no `options`."""
    if name == "network":
        return fit_network(records)
    from apportion.drivers.smooth import fit_smooth

    return fit_smooth(records, progress, **options)


def refit(model: DriverModel, records: Records) -> DriverModel:
    """A quick fit of the same model, in its leading form, to other records."""
    return fit(records, model.name, quick=True, **model.refit_options)


def trial_positions(records: Records) -> Ints:
    """The records that trial fits use: all of them, or an even sample of a large table."""
    everything = np.arange(len(records))
    step = -(-len(records) // MOST_TRIAL_RECORDS)
    if records.settings.group and records.calendar:
        groups = records.table[records.settings.group].cat.codes.to_numpy()
        return everything[np.isin(groups, np.unique(groups)[::step])]
    return everything[-MOST_TRIAL_RECORDS:] if records.calendar else everything[::step]


def hold_contest(records: Records) -> Contest:
    settings = records.settings
    fitted, held_out, described = _split(records)
    training, unseen = records.subset(fitted), records.table.iloc[held_out]
    names = ("smooth", "network") if settings.model == "auto" else (settings.model,)
    # A driver that the trial fit never sees move could only be answered from its prior.
    still = {name: training.table[name].iloc[0] for name in _still_drivers(training)}
    inputs = unseen.drop(columns=settings.target).assign(**still)
    predicted = {
        name: fit(training, name, quick=True).forecast(inputs, draws=False).value for name in names
    }
    plain = np.full(len(unseen), training.target.mean())
    if settings.group:
        means = training.table.groupby(settings.group, observed=False)[settings.target].mean()
        plain = means.fillna(plain[0]).to_numpy()[unseen[settings.group].cat.codes]
    actual = records.target[held_out]
    chosen, reason = _choose(records, held_out, {name: actual - predicted[name] for name in names})
    return Contest(held_out, actual, predicted, plain, described, chosen, reason)


def _split(records: Records) -> tuple[Ints, Ints, str]:
    """Fitted and held-out positions: the last periods are held out, or every fifth record."""
    trial = trial_positions(records)
    if records.periods is None or records.calendar is None:
        unseen = np.arange(len(trial)) % round(1 / HELD_OUT_SHARE) == 2
        return trial[~unseen], trial[unseen], f"{count(unseen.sum(), 'record')} spread evenly"
    last, before = _last_periods(records.periods[trial]), ""
    # Periods with a driver that is new in them would test the model on what it cannot know.
    if new := _still_drivers(records.subset(trial[records.periods[trial] < last[0]])):
        values = records.table[new].to_numpy()[trial]
        launch = records.periods[trial][(values != values[records.periods[trial].argmin()]).any(1)]
        trial = trial[records.periods[trial] < launch.min(initial=last[-1] + 1)]
        last, before = _last_periods(records.periods[trial]), f" before {listing(new)} began"
    unseen = records.periods[trial] >= last[0]
    if records.settings.group:
        # A group that begins in the held-out periods has no level to forecast from.
        groups = records.table[records.settings.group].cat.codes.to_numpy()[trial]
        known = np.isin(groups, groups[~unseen])
        trial, unseen = (trial[known], unseen[known]) if unseen[known].any() else (trial, unseen)
    described = f"the last {count(len(last), records.calendar.unit)}{before}"
    return trial[~unseen], trial[unseen], described


def _last_periods(periods: Ints) -> Ints:
    distinct = np.unique(periods)
    return distinct[-max(1, round(HELD_OUT_SHARE * len(distinct))) :]


def _still_drivers(records: Records) -> list[str]:
    numbers = (name for name in records.settings.drivers if records.kinds[name] != "category")
    return [name for name in numbers if np.ptp(records.table[name].to_numpy()) == 0]


def _choose(records: Records, held_out: Ints, errors: dict[str, Floats]) -> tuple[str, str]:
    """The smooth model, unless the network beats it by more than chance could."""
    settings = records.settings
    if settings.model != "auto":
        return (
            settings.model,
            f"You chose the {'smooth model' if 'smooth' in errors else 'network'}.",
        )
    smooth, network = (number(float(np.sqrt(np.mean(errors[name] ** 2)))) for name in errors)
    scores = f"Its held-out error is {smooth}, against the network's {network}."
    if np.mean(errors["smooth"] ** 2) <= np.mean(errors["network"] ** 2):
        return "smooth", f"The smooth model predicts best. {scores}"
    if settings.signs or settings.lift_tests:
        return "smooth", f"Only the smooth model uses your signs and lift tests. {scores}"
    if _network_clearly_wins(records, held_out, errors):
        scores = f"Its held-out error is {network}, against the smooth model's {smooth}."
        return "network", f"The network predicts clearly better. {scores}"
    why = "The network's lead is too small or too unsteady to outweigh the bias of its states"
    return "smooth", f"{why}, so the smooth model stays. {scores}"


def _network_clearly_wins(records: Records, held_out: Ints, errors: dict[str, Floats]) -> bool:
    smooth, network = errors["smooth"], errors["network"]
    if records.periods is not None:
        group = records.settings.group
        groups = records.table[group].cat.codes.iloc[held_out] if group else 0 * held_out
        codes = np.asarray(groups, np.int64)
        times = records.periods[held_out]
        smooth, network = (_without_drift(e, times, codes) for e in (smooth, network))
    gains = smooth**2 - network**2
    if records.periods is not None:
        # Neighbouring periods share their luck, so the evidence is counted in stretches of time.
        in_time = gains[np.argsort(records.periods[held_out], kind="stable")]
        gains = np.array([part.mean() for part in np.array_split(in_time, min(8, len(gains)))])
    beyond_chance = len(gains) >= 8 and gains.mean() > 3 * gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(beyond_chance and np.mean(network**2) < 0.9 * np.mean(smooth**2))


def _without_drift(errors: Floats, periods: Ints, groups: Ints) -> Floats:
    """A level or trend that turns after the fitted dates says nothing of the drivers."""
    sizes = np.maximum(np.bincount(groups), 1)
    errors = errors - (np.bincount(groups, errors) / sizes)[groups]
    bend = np.vander((periods - periods.mean()) / max(np.ptp(periods), 1), 3)
    steady: Floats = errors - bend @ np.linalg.lstsq(bend, errors)[0]
    return steady
