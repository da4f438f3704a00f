"""Where each lift test of a panel ran: as the user says, or else as the driver's records show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from apportion.arrays import Flags, Floats
from apportion.drivers.lift_tests import EVERYWHERE, LiftTest
from apportion.drivers.records import Records
from apportion.drivers.window import groups_named
from apportion.errors import InputError
from apportion.results import Guess
from apportion.wording import listing

_MOST_MISPLACED = 0.05
"""Of the tested groups' usual amount: what may be expected to lie in wrongly placed groups."""
_SHARES_TESTED = {0.05: 0.2, 0.15: 0.2, 0.3: 0.15, 0.5: 0.15, 0.75: 0.1, 1.0: 0.2}
"""The prior chance of each share of the groups. A judgement: most tests use a few."""
_GRID = 29
# Judgements, as shares of a group's usual amount and of the test's stated change.
_LEAST_NOISE, _LEAST_USUAL, _MISSTATED = 0.02, 0.05, 0.25


def with_tests_located(records: Records) -> Records:
    """Each test names its groups as the records spell them. Raises where that must be asked."""
    tests, guesses = [], []
    for test in records.settings.lift_tests:
        groups = groups_of(test, records)
        tests.append(test.model_copy(update={"groups": tuple(groups)}))
        if groups and not test.groups:
            everywhere = f"every {records.settings.group}"
            where = listing(groups, most=12) if len(groups) < len(records.groups) else everywhere
            sentence = (
                f"The lift test of “{test.driver}” from {test.start} is taken to have run in "
                f"{where}, since that is where the records show its change."
            )
            guesses.append(Guess(sentence, ("lift_tests",), None, {}))
    settings = records.settings.model_copy(update={"lift_tests": tuple(tests)})
    return replace(records, settings=settings, guesses=(*records.guesses, *guesses))


def groups_of(test: LiftTest, records: Records) -> list[str]:
    """Empty without groups, and for a test that cannot be placed among the records anyway."""
    from apportion.drivers.smooth.model.period_days import PeriodDays

    if test.groups and EVERYWHERE not in test.groups:
        return where_it_ran(records, test.groups, "lift_tests")
    is_numeric = records.kinds.get(test.driver) in ("numeric", "yes_no")
    if not records.groups or not is_numeric or not (days := PeriodDays.of(records)):
        return []
    first, stop = test.periods_in(days.calendar)
    cells = [records.group_codes, np.asarray(records.periods)]
    panel = records.table[test.driver].groupby(cells).sum().unstack()
    during = np.isin(panel.columns, np.arange(first, stop))
    panel = panel[panel.loc[:, during].notna().any(axis=1)]
    names = records.table[str(records.settings.group)].cat.categories[panel.index]
    if test.groups or len(names) < 2:
        return list(names)
    sizes, is_national = records.sizes[panel.index], test.driver in records.national
    if is_national:
        if (panel.loc[:, during].nunique() <= 1).all():
            return list(names)
        panel = panel.mul(sizes / sizes.sum(), axis=0)
    change = test.spend_change / (stop - first)
    if (tested := _changed(panel, during, sizes, change)) is None:
        raise InputError(
            f"Say where the lift test of “{test.driver}” from {test.start} ran: the records do not "
            f"show clearly in which groups “{test.driver}” changed. Name each "
            f"{records.settings.group}, or {EVERYWHERE} if it ran everywhere.",
            setting="lift_tests",
        )
    return list(names[tested])


def where_it_ran(records: Records, names: Sequence[str], setting: str) -> list[str]:
    """A national model would take a region that went dark for a slight cut everywhere."""
    if not records.groups:
        raise InputError(
            f"The test ran only in {listing(names)}, and the mix model has no group column. It "
            "would read a large change in a few regions as a small one everywhere, and so "
            "misjudge the ROI. Fit the model by region.",
            setting="group",
        )
    return groups_named(records, names, setting)


def _changed(panel: pd.DataFrame, during: Flags, sizes: Floats, change: float) -> Flags | None:
    """The groups that moved by `change` a period between them, or None if that is unclear.

    Rows are groups and columns periods. Each group's level during the test is set against its
    usual one. The tested groups share one such level, and the rest another.
    """
    others, length = panel.loc[:, ~during], int(during.sum())
    if others.shape[1] < 2 * length:
        return None
    usual = others.mean(axis=1).fillna(0).to_numpy()
    least = _LEAST_USUAL * panel.abs().mean(axis=1).sum() * sizes / sizes.sum()
    scales = np.maximum(np.abs(usual), least).clip(1e-12)
    levels = panel.loc[:, during].mean(axis=1).to_numpy() / scales
    placebos = (others.T.rolling(length, min_periods=1).mean() / scales).iloc[length - 1 :]
    chances = _chances(levels, usual / scales, placebos, scales, change)
    misplaced = np.minimum(chances, 1 - chances) @ scales
    return chances > 0.5 if misplaced < _MOST_MISPLACED * (chances @ scales) else None


def _chances(
    levels: Floats, usual: Floats, placebos: pd.DataFrame, scales: Floats, change: float
) -> Floats:
    """Each group's posterior chance of having been tested, by a sum over a grid of both levels.

    `placebos` has the groups' levels in each stretch of the same length without the test.
    """
    common = placebos.mean(axis=1)
    strays = placebos.sub(common, axis=0).var().fillna(0).to_numpy()
    # One group's few stretches fix its variance poorly, so the others have as much say.
    noise = (strays + np.median(strays)) / 2 + _LEAST_NOISE**2
    is_off, chance_off = levels == 0, float((placebos == 0).to_numpy().mean())
    normals = np.linspace(-3.5, 3.5, _GRID)
    swing = np.hypot(common.std(), _LEAST_NOISE)
    # The axes are the level of the rest, the level of the tested groups, and the groups.
    rest = (1 + swing * normals).clip(0)[:, None, None] * usual
    tested = np.linspace(levels.min(), levels.max(), _GRID)[:, None]
    shifts = tested - rest

    def density(mean: Floats, spread: Floats | float) -> Floats:
        near = _normal(levels - mean, noise * mean**2 + spread**2 + _LEAST_NOISE**2)
        off: Floats = chance_off * is_off * _normal(0.0, _LEAST_NOISE**2)
        return (1 - chance_off) * near + off

    if_not = density(rest, swing * (normals[1] - normals[0]) / 2 * usual)
    if_so = density(tested, _MISSTATED * np.minimum(np.abs(shifts), np.abs(tested)))
    logs, chances = [], []
    for share, prior in _SHARES_TESTED.items():
        either = share * if_so + (1 - share) * if_not
        chance, moved = share * if_so / either, shifts * scales
        variance = ((chance * (1 - chance) + chance * noise) * moved**2).sum(axis=2)
        stated = _normal(
            change - (chance * moved).sum(axis=2), variance + (_MISSTATED * change) ** 2
        )
        logs.append(np.log(either).sum(axis=2) + np.log(prior * stated) - normals[:, None] ** 2 / 2)
        chances.append(chance)
    return np.asarray(np.tensordot(softmax(logs), chances, 3))


def _normal(errors: Floats | float, variances: Floats | float) -> Floats:
    """The density but for a constant factor, kept above zero."""
    density: Floats = np.exp(-(errors**2) / variances / 2) / np.sqrt(variances) + 1e-100
    return density
