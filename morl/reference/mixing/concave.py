"""The maximum of a concave function over a hull, by cutting planes and column generation.

A concave function is the least of the planes above it. A linear programme maximises the least of
some planes over the known vertices, and its duals mix the planes into one. The hull's bound at
that plane's slopes then bounds the optimum, or else brings a better vertex. So the proof rests on
the planes and that bound, and not on the accuracy of the programme.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from morl.core.arrays import Floats
from morl.core.tabular import padded
from morl.evaluation.constraints import Constraint
from morl.reference.mixing.hull import Found, Hull
from morl.reference.mixing.programme import Planes, best_point, heights

ROUNDING = 1e-10
"""A gap of this share of the terms that were summed is none."""
MAX_ROUNDS = 300

_MOST_PLANES, _PATIENCE = 600, 20


class Concave(NamedTuple):
    """A function of `(n, d)` points, some planes above it, and a way to more.

    `tangents(point, best)` gives planes that touch it near a point, or on the way from there to the
    best so far. Without it, the function is the least of `planes`.
    """

    function: Callable[[Floats], Floats]
    planes: Planes
    tangents: Callable[[Floats, Floats], Planes] | None = None
    tolerance: float = ROUNDING


def least_of(slopes: Floats, offsets: Floats | float = 0.0) -> Concave:
    planes = np.column_stack([slopes, np.broadcast_to(offsets, len(slopes))])
    return Concave(lambda points: heights(planes, points).min(axis=-1), planes)


def maximise(
    hull: Hull,
    concave: Concave,
    start: Floats | None = None,
    within: Constraint | None = None,
    enough: float = math.inf,
) -> Found:
    """`start` holds the shares of a point that is `within` the bounds. It stops at `enough`."""
    shares = hull.shares(int(concave.function(hull.values).argmax())) if start is None else start
    best, planes = float(concave.function(hull.point(shares)[None])[0]), concave.planes
    upper, weights, stalled = math.inf, np.zeros(hull.values.shape[1]), 0
    for _ in range(MAX_ROUNDS):
        if best >= enough or not (solved := best_point(hull.values, planes, within)):
            break
        proposed, plane = solved
        point, known, before = hull.point(proposed), len(hull.values), (best, upper)
        proposed = _repaired(hull, proposed, shares, within) if within else proposed
        if (value := float(concave.function(hull.point(proposed)[None])[0])) > best:
            shares, best = proposed, value
        # While the planes are too coarse, a new vertex would be for the wrong slopes.
        overestimate = heights(planes, point).min() - best if concave.tangents else 0.0
        coarse = overestimate > (upper - best) / 2
        if not coarse and (bound := hull.bound(plane[:-1]) + plane[-1]) <= upper:
            upper, weights = bound, plane[:-1]
        allowed, grown = (
            concave.tolerance * term_size(hull, shares, weights),
            len(hull.values) > known,
        )
        stalled = 0 if grown or (best, upper) != before else stalled + 1
        if upper - best <= allowed or stalled > _PATIENCE:
            break
        if not (grown or coarse) and overestimate <= allowed:  # the rest is the hull's own error
            break
        if concave.tangents:
            nearest = np.argsort(heights(planes, point))[:_MOST_PLANES]
            planes = np.vstack([planes[nearest], concave.tangents(point, hull.point(shares))])
    return Found(shares, proven_gap(hull, shares, weights, upper - best), weights)


def term_size(hull: Hull, shares: Floats, weights: Floats) -> float:
    """The size of the terms whose sum is a point's worth at these weights."""
    return float(shares @ abs(hull.values[: len(shares)]) @ abs(weights))


def proven_gap(hull: Hull, shares: Floats, weights: Floats, gap: float) -> float:
    return 0.0 if gap <= ROUNDING * term_size(hull, shares, weights) else float(gap)


def _repaired(hull: Hull, shares: Floats, feasible: Floats, within: Constraint) -> Floats:
    """The programme may miss a bound by its tolerance: go as far to a feasible point as needed."""
    point = hull.point(shares)
    if not (missed := within.shortfalls(point)).any():
        return shares
    room = (hull.point(feasible) - point)[within.bounded]
    step = (missed[missed > 0] / np.maximum(room, missed)[missed > 0]).max()
    return np.asarray((1 - step) * shares + step * padded(feasible, len(shares)))
