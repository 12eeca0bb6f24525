"""The best actions within the limit where there is no noise: least squares in a box."""

import numpy as np
from scipy.optimize import lsq_linear

from morl.benchmarks.regulator.system import System
from morl.core.arrays import Floats

MOST_ACTIONS = 400
"""In an episode, counting each entry."""


class Planner:
    """Objective i costs |Fᵢ (u, 1)|², where u holds all the actions in units of the limit."""

    def __init__(self, system: System) -> None:
        self._system, (n, m) = system, system.controls.shape
        size = system.steps * m
        # The last column stands for the constant 1.
        state = np.column_stack([np.zeros((n, size)), system.start])
        goals = np.zeros((*system.goals.shape, size + 1))
        goals[:, :, -1] = system.goals
        state_roots, action_roots = _roots(system.state_costs), _roots(system.action_costs)
        rows = []
        for step in range(system.steps):
            action, root = system.action_limit * np.eye(m, size + 1, step * m), system.gamma**0.5
            rows += [root**step * state_roots @ (state - goals), root**step * action_roots @ action]
            state = system.dynamics @ state + system.controls @ action
        self._factors = np.linalg.qr(np.concatenate(rows, axis=1), mode="r")

    def solve(self, weights: Floats) -> tuple[Floats, float]:
        """The `(steps, m)` actions, and a bound on the weighted return of any policy."""
        stacked = np.concatenate(np.sqrt(weights)[:, None, None] * self._factors)
        factor, system = np.asarray(np.linalg.qr(stacked, mode="r")), self._system
        scale = abs(factor).max() or 1.0
        matrix, target = factor[:, :-1] / scale, -factor[:, -1] / scale
        actions = lsq_linear(matrix, target, (-1, 1), "bvls", tol=1e-14).x.clip(-1, 1)
        # The cost is convex, so it lies above its tangent, whose least value is at a corner.
        residual = matrix @ actions - target
        slope = 2 * residual @ matrix
        least = scale**2 * (residual @ residual - slope @ actions - abs(slope).sum())
        escape = system.penalty * weights.sum() * system.gamma**system.steps
        return system.action_limit * actions.reshape(system.steps, -1), -min(least, escape)


def _roots(costs: Floats) -> Floats:
    """For each C, an F with FᵀF = C."""
    eigenvalues, vectors = np.linalg.eigh(costs)
    return np.asarray(np.sqrt(eigenvalues.clip(min=0))[:, :, None] * vectors.swapaxes(1, 2))
