"""The optimum of each named utility over a hull, with a proof from what is known of its shape."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from morl.core.arrays import Floats
from morl.core.tabular import padded
from morl.evaluation.constraints import Constraint, constraint_of, thresholds_of
from morl.evaluation.returns.utility import CheckedUtility
from morl.metrics import welfare
from morl.reference.mixing.concave import (
    MAX_ROUNDS,
    Concave,
    least_of,
    maximise,
    proven_gap,
    term_size,
)
from morl.reference.mixing.constrained import best_within, in_order
from morl.reference.mixing.hull import Found, Hull
from morl.reference.mixing.programme import Planes, heights
from morl.reference.mixing.search import search

_SMOOTH_TOLERANCE = 1e-7
_ON_THE_WAY = np.array([[0.05], [0.5], [0.95]])


def best_mixture(hull: Hull, utility: CheckedUtility) -> Found:
    """A subclass of a named utility may have any shape, and so counts as a user's own."""
    if (method := _METHODS.get(type(utility.function))) is None:
        return search(hull, utility)
    utility.unchecked(hull.values)  # it names the objectives and amounts that it cannot take
    return method(hull, utility.function)


def _amounts(utility: welfare.Welfare, hull: Hull) -> Planes:
    """For each objective that counts, the plane that gives its amount."""
    axes = np.eye(hull.values.shape[1])
    axes = axes if utility.objectives is None else axes[list(utility.objectives)]
    return np.column_stack([axes, np.broadcast_to(utility.offset, len(axes))])


def _egalitarian(hull: Hull, utility: welfare.Egalitarian) -> Found:
    return maximise(hull, Concave(utility, _amounts(utility, hull)))


def _gini(hull: Hull, utility: welfare.GeneralisedGini) -> Found:
    """It is the least of the weighted sums over all orders of the weights."""
    amounts = _amounts(utility, hull)
    weights = utility.weights_for(amounts[:, -1])

    def touching(points: Floats) -> Planes:
        ranks = heights(amounts, points).argsort(axis=1).argsort(axis=1)
        return np.asarray(np.unique(weights[ranks], axis=0) @ amounts)

    def tangents(point: Floats, best: Floats) -> Planes:
        # Amounts tie at the optimum, and each way to break the ties has a plane.
        aside = hull.values[rng.integers(len(hull.values), size=64)]
        return touching(np.vstack([point, (point + best) / 2, point + 1e-3 * (aside - point)]))

    rng = np.random.default_rng(0)
    return maximise(hull, Concave(utility, touching(hull.values[:64]), tangents))


def _power_mean(hull: Hull, utility: welfare.Nash | welfare.PMean) -> Found:
    p, amounts = getattr(utility, "p", 0.0), _amounts(utility, hull)
    if p > 1:
        return _convex(hull, utility, p)
    if p <= 0:  # an amount that is always 0 leaves nothing to gain, and no tangent
        for plane in amounts[heights(amounts, hull.values).max(axis=0) <= 0]:
            if hull.bound(plane[:-1]) + plane[-1] <= 0:
                return Found(hull.shares(0), 0.0, plane[:-1])

    def tangent(point: Floats) -> Floats:
        own = heights(amounts, point)
        logs = (p - 1) * np.log(own.clip(min=1e-12 * own.max() or 1.0))
        weights = welfare.plane_above(utility, np.exp((logs - logs.max()).clip(min=-60)))
        assert weights is not None
        return np.asarray(weights @ amounts)

    def tangents(point: Floats, best: Floats) -> Planes:
        return np.array([tangent(each) for each in point + (best - point) * _ON_THE_WAY])

    found = _ascend(hull, utility, tangent)
    if found.error <= _SMOOTH_TOLERANCE * term_size(hull, found.shares, found.weights):
        return found
    # With a very low p it is nearly the least amount, which has kinks.
    planes = tangents(hull.values.mean(axis=0), hull.point(found.shares))
    other = maximise(hull, Concave(utility, planes, tangents, _SMOOTH_TOLERANCE), found.shares)
    return min(found, other, key=lambda each: each.error)


def _ascend(hull: Hull, utility: welfare.Welfare, tangent: Callable[[Floats], Floats]) -> Found:
    """Simplicial decomposition: the best mixture of a few vertices, then the next vertex."""
    rows = np.unique(hull.values.argmax(axis=0))
    shares = hull.shares(rows, 1 / len(rows))
    upper, weights = math.inf, np.zeros(hull.values.shape[1])
    for _ in range(MAX_ROUNDS):
        shares = padded(shares, len(hull.values))
        shares[rows] = _best_shares(hull.values[rows], shares[rows], utility, tangent)
        plane = tangent(point := hull.point(shares))
        if (bound := hull.bound(plane[:-1]) + plane[-1]) <= upper:
            upper, weights = bound, plane[:-1]
        error = proven_gap(hull, shares, weights, upper - utility(point))
        leading = np.argsort(-hull.values @ plane[:-1])[: len(point)]
        if not error or leading[0] in rows:
            break
        rows = np.union1d(np.flatnonzero(shares), leading)
    return Found(shares, error, weights)


def _best_shares(
    values: Floats, start: Floats, utility: welfare.Welfare, tangent: Callable[[Floats], Floats]
) -> Floats:
    unit = utility(start @ values) or 1.0

    def loss(shares: Floats) -> tuple[float, Floats]:
        """It is the same for any multiple of the shares, and a tangent touches the utility."""
        point = shares @ values / (total := shares.sum() or 1.0)
        plane = tangent(point) / unit
        return -(plane[:-1] @ point + plane[-1]), (point - values) @ plane[:-1] / total

    n = len(start)
    to_one = {"type": "eq", "fun": lambda s: s.sum() - 1, "jac": lambda s: np.ones(n)}
    limits = {"bounds": [(0, 1)] * n, "constraints": to_one, "options": {"ftol": 1e-16}}
    shares = minimize(loss, start, jac=True, method="SLSQP", **limits).x
    shares = np.where(shares > 1e-12, shares, 0.0)
    better = shares.any() and utility(shares @ values / shares.sum()) >= utility(start @ values)
    return np.asarray(shares / shares.sum()) if better else start


def _convex(hull: Hull, utility: welfare.Welfare, p: float) -> Found:
    """The maximum is at a vertex, and no vertex passes the convex set by more than its error."""
    front, amounts, known = hull.add_front("convex"), _amounts(utility, hull), 0
    while len(hull.values) > known:
        utilities, known = utility(hull.values), len(hull.values)
        own = heights(amounts, hull.values[utilities.argmax()]).clip(min=0)
        hull.bound(weights := (own / (own.max() or 1.0)) ** (p - 1) @ amounts[:, :-1])
    upper = utility(front.values + front.error).max() if front.error < math.inf else math.inf
    shares = hull.shares(int(utilities.argmax()))
    return Found(shares, proven_gap(hull, shares, weights, upper - utilities.max()), weights)


def _thresholded(hull: Hull, utility: welfare.ThresholdedLexicographic) -> Found:
    """The lexicographic optimum is the best wherever the penalties outweigh its multipliers."""
    constraint, penalties = thresholds_of(utility), utility.penalties
    *stages, last = in_order(hull, constraint)
    missed = constraint.shortfalls(hull.point(last.shares))
    weights, error, proven = last.weights, last.error, True
    for number, stage in reversed(list(enumerate(stages))):
        spare = penalties[number] - weights[constraint.bounded[number]]
        proven &= bool(spare >= 0)
        if missed[number] and spare > 0:
            weights, error = weights + spare * stage.weights, error + spare * stage.error
    if proven:
        return Found(last.shares, error, weights)
    amounts = _amounts(utility, hull)
    slack = amounts[:-1].copy()
    slack[:, -1] -= utility.thresholds

    def tangents(point: Floats, best: Floats) -> Planes:
        return np.asarray(
            amounts[-1] + (heights(slack, np.array([point, best])) < 0) * penalties @ slack
        )

    return maximise(hull, Concave(utility, amounts[-1:], tangents), last.shares)


def _meals(hull: Hull, utility: welfare.FishwoodMeals) -> Found:
    """If half meals counted, the optimum would be m. So it is ⌊m⌋, or takes wood for one more."""
    fish, wood = _amounts(utility, hull)
    unrounded = least_of(np.array([fish, wood / 2])[:, :-1], np.array([fish, wood / 2])[:, -1])
    found = maximise(hull, unrounded)
    most = float(unrounded.function(hull.point(found.shares)))
    whole = math.floor(most + 1e-12 * abs(most))
    more = Constraint(
        fish[:-1].argmax(), [wood[:-1].argmax()], np.array([2 * whole + 2 - wood[-1]])
    )
    other = best_within(hull, more)
    point = hull.point(other.shares)
    if (missed := more.shortfalls(point).max()) > other.error:
        upper = float(whole)
    else:
        upper = math.inf if missed else max(whole, heights(fish[None], point)[0] + other.error)
    upper = min(upper, most + found.error) if most + found.error < whole + 1 else most + found.error
    best = max(found, other, key=lambda each: utility(hull.point(each.shares)))
    gap = upper - utility(hull.point(best.shares))
    return best._replace(error=proven_gap(hull, best.shares, best.weights, gap))


def _constrained(hull: Hull, utility: welfare.Constrained) -> Found:
    constraint = constraint_of(utility)
    assert constraint
    return best_within(hull, constraint)


_METHODS: dict[Any, Callable[[Hull, Any], Found]] = {
    welfare.Constrained: _constrained,
    welfare.Egalitarian: _egalitarian,
    welfare.FishwoodMeals: _meals,
    welfare.GeneralisedGini: _gini,
    welfare.Nash: _power_mean,
    welfare.PMean: _power_mean,
    welfare.ThresholdedLexicographic: _thresholded,
}
