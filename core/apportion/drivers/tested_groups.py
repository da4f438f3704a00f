"""Where each lift test of a panel ran: as the user says, or else as the driver's records show."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import gammaln

from apportion.arrays import Flags, Floats
from apportion.drivers.lift_tests import EVERYWHERE, LiftTest
from apportion.drivers.records import Records
from apportion.drivers.window import groups_named
from apportion.errors import InputError
from apportion.results import Guess
from apportion.wording import listing

_CLEAR = np.log(20)  # Odds of twenty to one.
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
        return groups_named(records, test.groups, "lift_tests")
    is_numeric = records.kinds.get(test.driver) in ("numeric", "yes_no")
    if not records.groups or not is_numeric or not (days := PeriodDays.of(records)):
        return []
    first, stop = test.periods_in(days.calendar)
    cells = [records.group_codes, np.asarray(records.periods)]
    panel = records.table[test.driver].groupby(cells).sum().unstack()
    during = (panel.columns >= first) & (panel.columns < stop)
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


def _changed(panel: pd.DataFrame, during: Flags, sizes: Floats, change: float) -> Flags | None:
    """The groups that moved by `change` a period between them, or None if that is unclear.

    Rows are groups and columns periods. The candidates are the groups that moved most, however
    many. Each is judged against how far groups stray from each other in stretches without a test.
    """
    others = panel.loc[:, ~during]
    if others.shape[1] < 2 * during.sum():
        return None
    usual = others.mean(axis=1).fillna(0).to_numpy()
    scales = np.abs(usual) + _LEAST_USUAL * panel.abs().mean(axis=1).sum() * sizes / sizes.sum()
    scales = scales.clip(1e-12)
    moves = (panel.loc[:, during].mean(axis=1).to_numpy() - usual) / scales
    placebos = (others.T.rolling(int(during.sum()), min_periods=1).mean() - usual) / scales
    placebos = placebos.iloc[int(during.sum()) - 1 :]
    strays = placebos.sub(placebos.mean(axis=1), axis=0).var().fillna(0).to_numpy()
    # One group's few stretches fix its variance poorly, so the others have as much say.
    noise = (strays + np.median(strays)) / 2 + _LEAST_NOISE**2

    def fit(tested: Flags) -> float:
        """The log likelihood that these groups alone moved against the rest."""
        shift = tested * change / (scales[tested].sum() or 1)
        variances = noise + (_MISSTATED * shift) ** 2
        errors = moves - shift - np.average(moves - shift, weights=1 / variances)
        return -float(np.sum(errors**2 / variances + np.log(variances))) / 2

    count = len(moves)
    ranks = np.argsort(np.argsort(-np.sign(change) * moves, kind="stable"))
    tried = np.arange(1, count)
    gains = np.array([fit(ranks < k) for k in tried]) - fit(ranks < 0)
    ways = gammaln(count + 1) - gammaln(tried + 1) - gammaln(count - tried + 1) + np.log(count)
    if (odds := gains - ways).max() > _CLEAR:
        return np.asarray(ranks < tried[odds.argmax()])
    # No group stands out. It ran everywhere if a test in half of them would have shown.
    is_half = np.cumsum(scales[np.argsort(ranks)])[:-1] <= max(scales.sum() / 2, scales.max())
    return np.ones(count, bool) if gains[is_half].max() < -_CLEAR else None
