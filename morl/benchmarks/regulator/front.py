"""The reference front, by optimistic linear support."""

from typing import TYPE_CHECKING

import numpy as np

from morl.benchmarks.regulator.optima import ROUNDING, Optimiser
from morl.core.solutions import FrontKind, SolutionSet
from morl.metrics import corner_weights
from morl.metrics.arrays import best_linear
from morl.reference.hull_gap import hull_gap

if TYPE_CHECKING:
    from morl.benchmarks.regulator.instance import RegulatorInstance


def regulator_front(
    instance: "RegulatorInstance", kind: FrontKind, tolerance: float | None
) -> SolutionSet:
    optimiser, d = Optimiser(instance), instance.n_objectives
    ends = optimiser.solve(np.eye(d))
    values, policies = ends.values, ends.policies
    tolerance = tolerance or (1e-4 if d == 2 else 1e-3) * np.ptp(values, axis=0).max()
    while True:
        corners = corner_weights(values)
        found = optimiser.solve(corners)
        gaps = found.bounds - best_linear(values, corners)
        due = np.flatnonzero(gaps > tolerance)
        if not len(due) or len(values) > (1000 if d < 5 else 20):
            break
        values = np.vstack([values, found.values[due]])
        policies = policies + [found.policies[row] for row in due]
    error = float(gaps.max() + found.slack.max() + ROUNDING * abs(values).max())
    front = SolutionSet(values, tuple(policies), "convex", error, method="Riccati recursion")
    if kind == "pareto":
        error = hull_gap(values, front)
    return SolutionSet(values, front.policies, kind, error, method=front.method)
