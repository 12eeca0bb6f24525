"""A Pareto set with a proven additive ε, for models whose exact front is out of reach.

Several methods contribute policies, all measured exactly. Each of two proofs bounds the pooled set:
no policy passes the convex hull, and none passes the ceilings of a thinned search.
"""

import contextlib
from collections.abc import Iterator

import numpy as np

from morl.core.arrays import Floats
from morl.core.policy import Policy
from morl.core.solutions import SolutionSet
from morl.core.tabular import TabularModel
from morl.errors import TooLargeError
from morl.metrics import additive_epsilon
from morl.reference.chains import controller_value
from morl.reference.handovers import handovers
from morl.reference.hull_gap import hull_gap
from morl.reference.paths import search_paths, thinned_paths
from morl.reference.selection import front_rows, spread_rows
from morl.reference.sets.pareto import pareto_sets
from morl.reference.support import linear_support

DEFAULT_SHARE = 0.01
"""Without a tolerance, the aim is this share of the front's widest range."""

_WORK, _POINTS = 4 * 10**8, 1000
_EFFORT_FOR_A_TOLERANCE = 10
_HANDOVER_CELLS = 3 * 10**6  # policies × states
_REFINEMENTS = 12
_ROUNDING = 1e-10


def approximate_front(
    model: TabularModel, tolerance: float | None, can_randomise: bool
) -> SolutionSet:
    """Policies that see noise can randomise, so that only the hull bounds them."""
    effort = 1 if tolerance is None else _EFFORT_FOR_A_TOLERANCE
    work, most = _WORK * effort, _POINTS * effort
    exact = _exact_front(model, work // 4) if can_randomise or not model.deterministic else None
    if exact and not can_randomise:
        return exact
    rough = linear_support(model, abs(model.rewards).max() / 20 or 1.0, 10 * work)
    span = float(np.ptp(rough.values, axis=0).max() or abs(model.rewards).max() or 1.0)
    aim = tolerance or DEFAULT_SHARE * span
    convex = linear_support(model, min(aim, DEFAULT_SHARE * span) / 20, 20 * work)
    pool = _pooled([convex, exact or convex], most)
    # Each round lets a policy hand over once more, which reaches faces of one more dimension.
    affordable = min(most // 2, _HANDOVER_CELLS // model.n_states)
    if affordable >= 100 and not exact:
        for _ in range(min(model.n_objectives - 1, 3)):
            pool = _pooled([pool, handovers(model, pool, convex, affordable)], most)
    error, ceilings = hull_gap(pool.values, convex), []
    best = pool, error
    with contextlib.suppress(TooLargeError):
        searches = iter(()) if exact else _finer_searches(model, span, work, most)
        while best[1] > aim and (found := next(searches, None)):
            pool = _pooled([pool, found[0]], most)
            ceilings += [] if can_randomise else [found[1]]
            bounds = [additive_epsilon(pool.values, each) for each in ceilings]
            if (error := min([hull_gap(pool.values, convex), *bounds])) <= best[1]:
                best = pool, max(error, _ROUNDING * span)
    method = "convex policies, handovers between them and thinned search, pooled"
    return SolutionSet(best[0].values, best[0].policies, "pareto", best[1], method=method)


def _exact_front(model: TabularModel, work: int) -> SolutionSet | None:
    """Under chance this succeeds for short horizons only."""
    with contextlib.suppress(TooLargeError):
        if model.deterministic:
            return search_paths(model, "pareto")
        sets, _ = pareto_sets(model, 0.0, work)
        rows = front_rows(sets.values)
        found = _measured(model, sets.policies(rows))
        return SolutionSet(found.values, found.policies, error=0.0, method="Pareto value iteration")
    return None


def _finer_searches(
    model: TabularModel, span: float, work: int, most: int
) -> Iterator[tuple[SolutionSet, Floats]]:
    """Sets with their ceilings at ever finer resolutions, until one is too much work."""
    for refinements in range(_REFINEMENTS):
        if model.deterministic:
            plans, ceilings = thinned_paths(model, 3**refinements, work // 2, most)
            yield _measured(model, plans), ceilings
        else:
            sets, loss = pareto_sets(model, span / 16 / 3**refinements, work)
            yield (
                _measured(model, sets.policies(spread_rows(sets.values, most))),
                sets.values + loss,
            )


def _measured(model: TabularModel, policies: list[Policy]) -> SolutionSet:
    controllers = filter(None, (policy.as_controller() for policy in policies))
    values = [controller_value(model, controller)[0] for controller in controllers]
    return SolutionSet(np.array(values), tuple(policies))


def _pooled(sets: list[SolutionSet], most: int) -> SolutionSet:
    values = np.vstack([each.values for each in sets])
    policies = [policy for each in sets for policy in each.policies]
    rows = spread_rows(values, 2 * most)
    rows = rows[front_rows(values[rows])]
    return SolutionSet(values[rows], tuple(policies[row] for row in rows))
