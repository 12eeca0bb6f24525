"""At given weights: the best policy that we have, what it earns, and a bound on all others."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from morl.benchmarks.regulator.clipping import clipping_bound, open_loop, stays_finite
from morl.benchmarks.regulator.policy import RegulatorPolicy
from morl.benchmarks.regulator.riccati import MOST_STEPS, moments, optimal_feedback
from morl.benchmarks.regulator.system import DIVERGED, System
from morl.core.arrays import Floats
from morl.evaluation.evaluator import Evaluator

if TYPE_CHECKING:
    from morl.benchmarks.regulator.instance import RegulatorInstance

ROUNDING = 1e-9
"""The share of a value that is put down to rounding."""

_BATCH_CELLS = 2**15
_GAIN_CELLS = 2**24


class Optima(NamedTuple):
    """A row for each weight."""

    values: Floats  # (k, d)
    slack: Floats  # the policy earns its values to within this, in every objective
    bounds: Floats  # no policy earns a larger weighted sum
    policies: list[RegulatorPolicy]

    def joined(self, other: "Optima") -> "Optima":
        values, slack, bounds = map(np.concatenate, zip(self[:3], other[:3], strict=True))
        return Optima(values, slack, bounds, self.policies + other.policies)

    def are_exact(self, weights: Floats) -> bool:
        gaps = self.bounds - (self.values * weights).sum(axis=1) + self.slack * weights.sum(axis=1)
        allowed = ROUNDING * abs(self.values).max(axis=1) * weights.sum(axis=1)
        return bool((gaps <= allowed + 1e-200).all())


class Optimiser:
    def __init__(self, instance: "RegulatorInstance") -> None:
        self.instance, self.system = instance, instance.system
        n, m = self.system.controls.shape
        gain_cells = n * m * min(self.system.steps, MOST_STEPS)
        self._batch = max(1, min(_BATCH_CELLS // (n * n), _GAIN_CELLS // gain_cells))
        self._limited = open_loop(self.system) if self.system.noise else (0.0, 0.0)
        self._no_plan = np.zeros((0, m))

    def solve(self, weights: Floats) -> Optima:
        found = self._solve_batch(weights[: self._batch])
        for first in range(self._batch, len(weights), self._batch):
            found = found.joined(self._solve_batch(weights[first : first + self._batch]))
        return found

    def _solve_batch(self, weights: Floats) -> Optima:
        system, instance = self.system, self.instance
        with np.errstate(over="ignore", invalid="ignore"):
            feedback, steepest = optimal_feedback(system, weights)
            free = moments(system, feedback)
            values, slack = free.values, np.zeros(len(weights))
            bounds = (values * weights).sum(axis=1)
            bounds[~(_dearest_escape(system, steepest) <= system.penalty * weights.sum(axis=1))] = 0
            if system.noise:
                slack = clipping_bound(system, free, self._limited)
        policies = [
            RegulatorPolicy(system, instance.warp, instance.warp_seed, each, self._no_plan)
            for each in weights
        ]
        if not system.noise:
            inside = abs(free.means).max(axis=(0, 2)) <= system.action_limit
            for row in np.flatnonzero(~(inside & stays_finite(free))):
                values[row] = Evaluator(instance, 2, 0).evaluate(policies[row]).value
        return Optima(values, slack, np.nan_to_num(bounds, neginf=0.0), policies)


def _dearest_escape(system: System, steepest: Floats) -> Floats:
    """A bound on the least cost to come, without limits, from where an episode can diverge.

    While the penalty is above it, no policy gains by ending its episode.
    """
    n, m = system.controls.shape
    moves = np.linalg.norm(np.hstack([system.dynamics, system.controls, np.eye(n)]))
    squares = moves**2 * (2 * n + m) * DIVERGED**2
    # Staying near the goals, against the noise, costs a step far less than such a state does.
    return np.asarray(2 * (steepest + system.action_costs.max()) * squares)
