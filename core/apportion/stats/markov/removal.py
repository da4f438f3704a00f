"""What the chain loses without each channel, solved exactly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from apportion.arrays import Flags, Floats
from apportion.stats.markov.chain import Chain, Paths, fit


class Attribution(NamedTuple):
    """Each holds one number a channel. Without values, each conversion is worth 1."""

    conversions: Floats
    value: Floats
    removal_effects: Floats
    """The relative fall in the chance of conversion when the channel's states lead to null."""


class Removal(NamedTuple):
    """The chain without one channel."""

    lost: Floats
    """By outcome."""
    visits: Floats
    worth: Floats
    """States × outcomes: what is still to come from each state."""


def attribute(paths: Paths, order: int = 1) -> Attribution:
    """Share out conversions and value by removal effect. Empty paths credit nobody."""
    chain = fit(paths, order)
    totals = chain.rewards.sum(axis=0)
    lost = np.array([removal.lost for removal in removals(chain)]).reshape(-1, len(totals))
    return shared_out(lost, totals)


def shared_out(lost: Floats, totals: Floats) -> Attribution:
    credit = totals * ratio(lost, lost.sum(axis=0))
    return Attribution(credit[:, 0], credit[:, -1], ratio(lost[:, 0], totals[:1]))


def removals(chain: Chain) -> Iterator[Removal]:
    per_visit = ratio(np.ones(len(chain.visits)), chain.visits)
    steps = sparse.csr_array(sparse.diags_array(per_visit) @ chain.counts)
    is_small = len(per_visit) <= min(max(800, 4 * len(chain.paths.channels)), 6000)
    solver = _by_one_inverse if is_small else _by_sparse_solves
    return solver(chain, steps, chain.rewards * per_visit[:, None])


def _by_one_inverse(chain: Chain, steps: sparse.csr_array, rewards: Floats) -> Iterator[Removal]:
    """With N = (I − Q)⁻¹ and a channel's states S, the loss is (sN)ₛ (Nₛₛ)⁻¹ (Nr)ₛ."""
    stays = np.linalg.inv(np.eye(len(rewards)) - steps.toarray())
    worth = stays @ rewards
    for code in range(len(chain.paths.channels)):
        own = np.flatnonzero(chain.states.channel == code)
        inner = np.linalg.inv(stays[np.ix_(own, own)])
        arrivals = chain.visits[own] @ inner
        yield Removal(
            arrivals @ worth[own],
            chain.visits - arrivals @ stays[own],
            worth - stays[:, own] @ (inner @ worth[own]),
        )


def _by_sparse_solves(chain: Chain, steps: sparse.csr_array, rewards: Floats) -> Iterator[Removal]:
    """Each solve is for what the removal changes, which keeps rare channels' effects precise."""
    backward = sparse.csr_array(steps.T)
    everywhere = np.ones(len(rewards), bool)
    worth = np.column_stack([_settle(steps, everywhere, reward) for reward in rewards.T])
    for code in range(len(chain.paths.channels)):
        free = chain.states.channel != code
        barred = _settle(backward, free, chain.visits * ~free)
        forgone = np.column_stack([_settle(steps, free, each * ~free) for each in worth.T])
        yield Removal(chain.visits[0] * forgone[0], chain.visits - barred, worth - forgone)


def _settle(steps: sparse.csr_array, free: Flags, given: Floats) -> Floats:
    """The x that equals `given`, plus `steps @ x` where `free`."""
    from scipy.sparse.linalg import LinearOperator, bicgstab, spsolve

    size = np.linalg.norm(given)
    if size == 0:
        return given
    system = LinearOperator(steps.shape, lambda x: x - free * (steps @ x), dtype=float)
    target = given / size
    found, _ = bicgstab(system, target, target + 1e-9, rtol=1e-13, maxiter=300)
    if not np.linalg.norm(system @ found - target) < 1e-11:
        # Very long paths stall the iteration; they are also the ones that factorise cheaply.
        masked = sparse.diags_array(free.astype(float)) @ steps
        found = spsolve(sparse.csc_array(sparse.eye_array(len(free)) - masked), target)
    return np.asarray(found * size)


def ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
