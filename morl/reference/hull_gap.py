"""An additive ε that holds against every policy, even one that randomises.

No value lies above the convex set by more than that set's error. What a set of points leaves
undominated is a union of orthants, each rising from a local lower bound. So ε is at most the
longest diagonal step from such a bound to the hull, and any one weight bounds that step.
"""

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.solutions import SolutionSet
from morl.errors import TooLargeError
from morl.metrics import corner_weights
from morl.metrics.arrays import best_linear
from morl.metrics.pruning import pareto_indices

MAX_BOUNDS = 50_000


def hull_gap(values: Floats, convex: SolutionSet) -> float:
    """A bound on the additive ε of `values` against all that lies under `convex` and its error."""
    try:
        weights = corner_weights(convex.values)
    except TooLargeError:
        weights = np.eye(values.shape[1])
    both = np.vstack([values, convex.values])
    # A bound that is infinite stands further off than any gap can be.
    bounds = local_lower_bounds(values, both.min(axis=0) - 2 * np.ptp(both, axis=0).max() - 1)
    planes = np.column_stack([weights, -best_linear(convex.values, weights)])
    steps = -best_linear(planes, np.column_stack([bounds, np.ones(len(bounds))]))
    return max(0.0, float(steps.max())) + convex.error


def local_lower_bounds(values: Floats, floor: Floats) -> Floats:
    """The least points that no value exceeds in every objective (Klamroth et al., 2015).

    Where they grow too many, the rest of the values is left out, which only loosens the bound.
    """
    bounds = floor[None]
    for value in np.random.default_rng(0).permutation(values):
        if len(bounds) < MAX_BOUNDS:
            bounds, _ = raised_bounds(bounds, value)
    return bounds


def raised_bounds(bounds: Floats, value: Floats) -> tuple[Floats, Ints]:
    """The local lower bounds once a value has joined, and the old row that each comes from."""
    passed = (bounds < value).all(axis=1)
    parts, parents = [bounds[~passed]], [np.flatnonzero(~passed)]
    for objective in range(len(value)) if passed.any() else ():
        raised = bounds[passed]
        raised[:, objective] = value[objective]
        rows = pareto_indices(-raised)
        parts.append(raised[rows])
        parents.append(np.flatnonzero(passed)[rows])
    return np.vstack(parts), np.concatenate(parents)
