"""Fitting the candidate models, and choosing between them on records that they have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.funnel import fit_funnel
from apportion.drivers.model import DriverModel
from apportion.drivers.naive_forecast import NaiveForecast, naive_forecast
from apportion.drivers.network import BayesianNetwork, fit_network
from apportion.drivers.records import Records
from apportion.drivers.trials import Fold, folds, is_costly, known_by_then, still_drivers
from apportion.results import Progress, no_progress
from apportion.threads import each_of
from apportion.wording import listing, number


@dataclass(frozen=True, eq=False)
class Contest:
    """How the candidates did on held-out records, in the target's unit."""

    folds: Sequence[Fold]
    held_out: Ints
    """Positions in the records, fold after fold."""
    actual: Floats
    predicted: dict[str, Floats]
    plain_guess: Floats
    """The mean of the fitted records, by group where there are groups."""
    naive: NaiveForecast | None
    """Where there are dates, which make the contest a rolling backtest."""
    described: str
    chosen: str
    reason: str

    def error(self, name: str | None) -> float:
        """The root mean squared error of a candidate, or of the plain guess."""
        return self.error_of(self.predicted[name] if name else self.plain_guess)

    def error_of(self, guess: Floats) -> float:
        return float(np.sqrt(np.mean((self.actual - guess) ** 2)))


def fit(
    records: Records, name: str, progress: Progress = no_progress, **options: Any
) -> DriverModel:
    """The one place that knows each model by name."""
    if records.settings.feeds:
        return fit_funnel(records, partial(fit, name=name), progress, **options)
    if name == "network":
        return fit_network(records, like=options.get("like"))
    from apportion.drivers.smooth import fit_smooth

    return fit_smooth(records, progress, **options)


def network_of(model: DriverModel, records: Records) -> BayesianNetwork:
    """The model itself if it is a plain network, and else one fitted to its records."""
    return model if isinstance(model, BayesianNetwork) else fit_network(records)


def refit(model: DriverModel, records: Records) -> DriverModel:
    """A quick fit of the same model, in its leading form, to other records."""
    return fit(records, model.name, quick=True, **model.refit_options)


@dataclass(frozen=True, eq=False)
class Refits:
    """A model fitted to all the records, and to parts of them. Each part is fitted once."""

    model: DriverModel
    records: Records
    _made: dict[bytes, DriverModel] = field(default_factory=dict)

    def on(self, positions: Ints) -> DriverModel:
        if len(positions) == len(self.records):
            return self.model
        if (key := positions.tobytes()) not in self._made:
            self._made[key] = refit(self.model, known_by_then(self.records, positions))
        return self._made[key]


def hold_contest(records: Records, progress: Progress = no_progress) -> tuple[Contest, Refits]:
    """With the winner's fits. The favourite is fitted in full first, and lends trials its form."""
    settings = records.settings
    favourite = "smooth" if settings.model == "auto" else settings.model
    leader = fit(records, favourite, lambda done, doing: progress(0.7 * done, doing))
    progress(0.7, "Predicting held-out records")
    refits, (trials, described) = Refits(leader, records), folds(records)
    earlier = each_of(refits.on, [fold.fitted for fold in trials], in_parallel=is_costly(records))
    models = {leader.name: list(earlier)}
    if settings.model == "auto" and not only_for_smooth(records):
        # The earliest trial lends its carry-over to the rest, which keeps the rival cheap.
        first = fit(known_by_then(records, trials[0].fitted), "network")
        later = (refit(first, known_by_then(records, fold.fitted)) for fold in trials[1:])
        models["network"] = [first, *later]
    predicted = {
        name: np.concatenate(
            [_predicted(records, *pair) for pair in zip(trials, fits, strict=True)]
        )
        for name, fits in models.items()
    }
    held_out = np.concatenate([fold.held_out for fold in trials])
    actual = records.target[held_out]
    errors = {name: actual - values for name, values in predicted.items()}
    chosen, reason = _choose(records, held_out, errors)
    plain = np.concatenate([_plain_guess(records, fold) for fold in trials])
    naive = naive_forecast(records, trials) if records.calendar else None
    contest = Contest(trials, held_out, actual, predicted, plain, naive, described, chosen, reason)
    return contest, refits if chosen == leader.name else Refits(fit(records, chosen), records)


def only_for_smooth(records: Records) -> list[str]:
    """What the user has said that the network cannot use."""
    settings = records.settings
    said = {
        "the costs": records.unit_costs,
        "the country's holidays": settings.country,
        "your signs": settings.signs,
        "your lift tests": settings.lift_tests,
    }
    return [name for name, given in said.items() if given]


def _predicted(records: Records, fold: Fold, model: DriverModel) -> Floats:
    training, unseen = records.subset(fold.fitted), records.table.iloc[fold.held_out]
    # A driver that the trial fit never sees move could only be answered from its prior.
    still = {name: training.table[name].iloc[0] for name in still_drivers(training)}
    inputs = unseen.drop(columns=records.settings.target).assign(**still)
    return model.forecast(inputs, draws=False).value


def _plain_guess(records: Records, fold: Fold) -> Floats:
    settings, training = records.settings, records.subset(fold.fitted)
    if settings.group is None:
        return np.full(len(fold.held_out), training.target.mean())
    means = training.table.groupby(settings.group, observed=False)[settings.target].mean()
    groups = records.group_codes[fold.held_out]
    return means.fillna(training.target.mean()).to_numpy(float)[groups]


def _choose(records: Records, held_out: Ints, errors: dict[str, Floats]) -> tuple[str, str]:
    """The smooth model, unless the network beats it by more than chance could."""
    settings = records.settings
    if settings.model != "auto":
        return (
            settings.model,
            f"You chose the {'smooth model' if 'smooth' in errors else 'network'}.",
        )
    if said := only_for_smooth(records):
        return "smooth", f"Only the smooth model takes account of {listing(said)}, so it is in use."
    smooth, network = (number(float(np.sqrt(np.mean(errors[name] ** 2)))) for name in errors)
    scores = f"Its held-out error is {smooth}, against the network's {network}."
    if np.mean(errors["smooth"] ** 2) <= np.mean(errors["network"] ** 2):
        return "smooth", f"The smooth model predicts best. {scores}"
    if _network_clearly_wins(records, held_out, errors):
        scores = f"Its held-out error is {network}, against the smooth model's {smooth}."
        return "network", f"The network predicts clearly better. {scores}"
    why = "The network's lead is too small or too unsteady to outweigh the bias of its states"
    return "smooth", f"{why}, so the smooth model stays. {scores}"


def _network_clearly_wins(records: Records, held_out: Ints, errors: dict[str, Floats]) -> bool:
    smooth, network = errors["smooth"], errors["network"]
    if records.periods is not None:
        times, codes = records.periods[held_out], records.group_codes[held_out]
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
