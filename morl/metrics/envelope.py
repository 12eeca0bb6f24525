"""The best linear value as a function of the weights: a convex, piecewise linear surface.

The region above it is an intersection of halfspaces: one per point, one per wall `w[j] ≥ 0` of the
simplex, and a lid. Its vertices are the facets of the polar polytope, which Qhull finds.
"""

import math
from typing import NamedTuple

import numpy as np

from morl.errors import UnsupportedError
from morl.metrics.arrays import Floats, Indices, best_linear

MAX_CORNERS = 250_000

# Corners per point among many points in general position, by the number of objectives. These are
# the mean numbers of Delaunay simplices per vertex in one dimension fewer, roughly.
_CORNERS_PER_POINT = (0, 1, 1, 2, 7, 32, 190, 1_300, 10_000, 90_000)


class DegenerateError(UnsupportedError):
    """Qhull could not resolve the surface to working precision."""


class Envelope(NamedTuple):
    """The corners of the surface, for points that `rescale` has put in the unit box.

    Exactly `d` halfspaces meet at each corner; where more do, the corner is repeated.
    """

    weights: Floats  # (corners, d), on the simplex
    touching: Indices  # (corners, d): a point's index, or n + j for the wall of objective j


def rescale(points: Floats) -> tuple[Floats, Floats]:
    """Map each objective onto [0, 1], which changes no point's being best under some weight.

    Returns the mapped points and each objective's divisor.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    # The floor keeps rounding errors in a nearly constant objective from being blown up.
    spans = np.maximum(high - low, 2e-5 * np.maximum(np.abs(low), np.abs(high)))
    spans[spans == 0] = spans.max() or 1.0
    return (points - low) / spans, spans


def original_weights(weights: Floats, spans: Floats) -> Floats:
    """The weights that rank the original points as `weights` ranks the rescaled ones."""
    mapped = weights * (spans.min() / spans)
    return np.asarray(mapped / mapped.sum(axis=1, keepdims=True))


def estimate_corners(n: int, d: int) -> int:
    """About the most corners that `n` points in `d` objectives have, short of contrived sets."""
    # McMullen's upper bound theorem, which is the tighter of the two for few points.
    facets, half = n + d + 1, d // 2
    bound = math.comb(facets - (d - half), half) + math.comb(facets - half - 1, d - half - 1)
    return min(bound, (n + d) * _CORNERS_PER_POINT[d]) if d < len(_CORNERS_PER_POINT) else bound


def find_envelope(unit: Floats, *, joggle: bool = False) -> Envelope:
    """Find the corners for points in the unit box.

    Where ties defeat Qhull, or with `joggle`, it moves its input by about 1e-11 to break them.
    """
    from scipy.spatial import ConvexHull, QhullError

    n, d = unit.shape
    if n == 1 or d == 1:
        touching = np.tile(n + np.arange(d), (d, 1))
        np.fill_diagonal(touching, unit[:, 0].argmax())
        return Envelope(np.eye(d), touching)

    # Coordinates: the first d − 1 weights and the height, from a point above the simplex's centre.
    polar = np.zeros((n + d + 1, d))
    polar[:n, :-1] = unit[:, :-1] - unit[:, -1:]
    polar[:n, -1] = -1.0
    polar[:n] /= 1.5 - unit.mean(axis=1, keepdims=True)
    polar[n : n + d - 1, :-1] = -d * np.eye(d - 1)
    polar[n + d - 1, :-1] = d
    polar[n + d, -1] = 1.0
    try:
        hull = ConvexHull(polar, qhull_options="QJ" if joggle else "Qx" if d > 4 else "")
    except QhullError as error:
        if joggle:
            raise DegenerateError("the points are too nearly tied for Qhull") from error
        return find_envelope(unit, joggle=True)

    below_lid = (hull.simplices != n + d).all(axis=1) & (hull.simplices < n).any(axis=1)
    touching = hull.simplices[below_lid].astype(np.intp)
    planes = hull.equations[below_lid]
    weights = planes[:, :-1] / -planes[:, -1:]
    heights = weights[:, -1] + 1.5
    weights[:, :-1] += 1 / d
    weights[:, -1] = 1 - weights[:, :-1].sum(axis=1)
    corner, slot = np.nonzero(touching >= n)
    weights[corner, touching[corner, slot] - n] = 0.0
    weights[weights < 1e-14] = 0.0
    weights /= weights.sum(axis=1, keepdims=True)
    if joggle and np.abs(best_linear(unit, weights) - heights).max() > 1e-7:
        raise DegenerateError("the points are too nearly tied for Qhull")
    return Envelope(weights, touching)
