"""Optimal feedback without an action limit, and what it earns, for many weights at once."""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.regulator.system import System
from morl.core.arrays import Flags, Floats
from morl.errors import TooLargeError

MOST_STEPS = 20_000
"""A recursion that has not settled by then is given up."""

_SETTLED = 1e-13
_CHECK_EVERY = 16


class Feedback(NamedTuple):
    """Actions `gains @ x + offsets`. The stages end with the episode. The first fills up."""

    gains: Floats  # (stages, k, m, n)
    offsets: Floats  # (stages, k, m)

    def stage(self, step: int, steps: int) -> int:
        return max(0, len(self.gains) - max(1, steps - step))


class Moments(NamedTuple):
    """Of the Gaussian states and actions, for each of k policies."""

    values: Floats  # (k, d)
    means: Floats  # (stretches, k, m), of the actions
    deviations: Floats  # the same shape
    lengths: Floats  # (stretches,): the steps for which those hold
    reach: Floats  # (k,): the largest length of the state's mean
    scatter: Floats  # (k,): the root of the largest trace of its covariance


def optimal_feedback(system: System, weights: Floats) -> tuple[Feedback, Floats]:
    """The Riccati recursion, and the largest trace of P for each weight.

    The least cost to come is xᵀPx + 2pᵀx + a constant.
    """
    n, m = system.controls.shape
    moves = np.hstack([system.dynamics, system.controls])
    # A step's cost is zᵀCz + 2cᵀz + a constant, for z = (x, a).
    C, c = np.zeros((len(weights), n + m, n + m)), np.zeros((len(weights), n + m))
    C[:, :n, :n] = np.tensordot(weights, system.state_costs, 1)
    C[:, n:, n:] = np.tensordot(weights, system.action_costs, 1)
    c[:, :n] = -weights @ np.einsum("dij,dj->di", system.state_costs, system.goals)
    invert = _pseudoinverse if nearly_singular(C[:, n:, n:]).any() else _inverse

    P, p = np.zeros((len(weights), n, n)), np.zeros((len(weights), n))
    gains, offsets, steepest = [], [], np.zeros(len(weights))
    discounted = system.gamma * moves
    for stage in range(1, system.steps + 1):
        H = _times(_times(P, moves).swapaxes(1, 2), discounted)
        H += C
        h = c + p @ discounted
        inverse, cross = -invert(H[:, n:, n:]), H[:, :n, n:]
        gains.append(inverse @ H[:, n:, :n])
        offsets.append(_applied(inverse, h[:, n:]))
        before = P, p
        P, p = H[:, :n, :n] + cross @ gains[-1], h[:, :n] + _applied(cross, offsets[-1])
        P = 0.5 * (P + P.swapaxes(1, 2))
        steepest = np.maximum(steepest, np.einsum("kii->k", P))
        if _settled(stage, before, (P, p)):
            break
    return Feedback(np.array(gains[::-1]), np.array(offsets[::-1])), steepest


def moments(system: System, feedback: Feedback) -> Moments:
    """What the feedback earns if its actions are never clipped."""
    _, k, m, n = feedback.gains.shape
    mean, covariance = np.tile(system.start, (k, 1)), np.zeros((k, n, n))
    costs, (reach, variance) = np.zeros((k, len(system.goals))), np.zeros((2, k))
    means, deviations, lengths = list[Floats](), list[Floats](), list[int]()
    step, settled = 0, False
    while step < system.steps:
        stage = feedback.stage(step, system.steps)
        gains = feedback.gains[stage]
        # Nothing more changes until the last stages begin.
        length = max(1, system.steps - len(feedback.gains) - step) if settled else 1
        action = _applied(gains, mean) + feedback.offsets[stage]
        cost, deviation, before = system.costs(mean, action), np.zeros((k, m)), (mean, covariance)
        mean = mean @ system.dynamics.T + action @ system.controls.T
        if system.noise:
            of_actions = gains @ covariance @ gains.swapaxes(1, 2)
            deviation = np.sqrt(np.einsum("kii->ki", of_actions).clip(min=0))
            cost += covariance.reshape(k, -1) @ system.state_costs.reshape(-1, n * n).T
            cost += of_actions.reshape(k, -1) @ system.action_costs.reshape(-1, m * m).T
            closed = system.controls @ gains
            closed += system.dynamics
            covariance = closed @ (covariance @ closed.swapaxes(1, 2).copy())
            covariance.reshape(k, -1)[:, :: n + 1] += system.noise**2
            variance = np.maximum(variance, np.einsum("kii->k", covariance))
        costs += system.discounts(step, step + length) * cost
        reach = np.maximum(reach, np.linalg.norm(mean, axis=1))
        means.append(action)
        deviations.append(deviation)
        lengths.append(length)
        step += length
        settled = _settled(len(lengths), before, (mean, covariance), reach)
    stretches = np.array(means), np.array(deviations), np.array(lengths, dtype=float)
    return Moments(0.0 - costs, *stretches, reach, np.sqrt(variance))


def nearly_singular(costs: Floats) -> Flags:
    eigenvalues = np.linalg.eigvalsh(costs)
    return np.asarray(eigenvalues[:, 0] <= 1e-6 * eigenvalues[:, -1])


def _settled(
    count: int, before: tuple[Floats, ...], after: tuple[Floats, ...], size: Floats | float = 0.0
) -> bool:
    """Whether no array changes any more, beside itself or, if it is a vector, beside `size`.

    One that has overflowed will not change either.
    """
    if count % _CHECK_EVERY:
        return False
    if count > 2 * MOST_STEPS:
        raise TooLargeError(
            f"the regulator does not settle in {MOST_STEPS:,} steps: give a horizon of at most that"
        )
    for old, new in zip(before, after, strict=True):
        change, largest = (abs(each).reshape(len(new), -1).max(axis=1) for each in (new - old, new))
        if (change > _SETTLED * np.maximum(largest, size if new.ndim == 2 else 0.0)).any():
            return False
    return True


def _times(matrices: Floats, matrix: Floats) -> Floats:
    """One large product is quicker than many small ones."""
    return np.asarray(matrices.reshape(-1, len(matrix)) @ matrix).reshape(*matrices.shape[:2], -1)


def _applied(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("kij,kj->ki", matrices, vectors))


def _inverse(matrices: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.inv(matrices), dtype=float)
    except np.linalg.LinAlgError:  # the action cost was lost in rounding
        return _pseudoinverse(matrices)


def _pseudoinverse(matrices: Floats) -> Floats:
    """An action that costs and changes nothing is 0. The actions' units must not decide which."""
    roots = np.sqrt(np.einsum("kii->ki", matrices).clip(min=0))
    roots[roots == 0] = 1
    scales = roots[:, :, None] * roots[:, None]
    return np.asarray(
        np.linalg.pinv(np.nan_to_num(matrices / scales), 1e-13, hermitian=True) / scales
    )
