"""Points against the convex hull of a reference, all of which policies that draw can reach."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from morl.errors import TooLargeError
from morl.metrics.arrays import Floats, Indices, check_pairs
from morl.metrics.margins import find_margins
from morl.metrics.pruning import convex_indices
from morl.metrics.selection import Candidates

_MOST_CORNERS = 500_000
_MOST_WORK = 2 * 10**9
_MOST_EDGES = 10**6
_PROGRAMMES_AT_ONCE = 128
_MOST_VERTICES = {3: 20_000, 4: 2000, 5: 400, 6: 150}
"""By the number of objectives. With seven, even twenty vertices take half a minute."""


def hull_epsilon(points: Candidates, vertices: Floats) -> float:
    """The least ε that, added to every objective, makes the points cover the whole hull. Exact.

    What the points do not dominate is a union of orthants. How far the hull reaches into one is a
    linear programme, and ε is the furthest. Selection chooses that orthant.
    """
    both = np.vstack([points.selection, vertices])
    low, unit = both.min(axis=0), float(np.ptp(both, axis=0).max()) or 1.0
    rivals, d = (vertices - low) / unit, len(low)
    rows = _corners(points.selection)

    def corners(values: Floats) -> Floats:
        """Where an orthant has no bound, it gets one too low to matter."""
        return np.vstack([(values - low) / unit, np.full(d, -3.0)])[rows, np.arange(d)]

    chosen = corners(points.selection)
    bounds = (rivals.max(axis=0) - chosen).min(axis=1)
    furthest, worst, weights = -np.inf, 0, np.zeros(d)
    while len(left := np.flatnonzero(bounds > furthest)):
        left = left[np.argsort(-bounds[left])]
        solved, rest = left[:_PROGRAMMES_AT_ONCE], left[_PROGRAMMES_AT_ONCE:]
        margins = find_margins(chosen[solved], rivals, floor=-np.inf)
        if -margins.values[best := margins.values.argmin()] > furthest:
            furthest, worst, weights = -margins.values[best], solved[best], margins.weights[best]
        bounds[solved] = -np.inf
        # Any weights bound the programmes that are left.
        for each in np.unique(margins.weights, axis=0) if len(rest) else ():
            bounds[rest] = np.minimum(bounds[rest], (rivals @ each).max() - chosen[rest] @ each)
    return float(unit * ((rivals @ weights).max() - corners(points.values)[worst] @ weights))


def _corners(points: Floats) -> Indices:
    """The corners of those orthants: for each objective, the row that bounds it, or n for none.

    This is the update of local bounds by Klamroth, Lacour and Vanderpooten (2015). It needs
    points without ties, so it works on ranks.
    """
    n, d = points.shape
    # Of points that tie in one objective, the better in the others ranks higher.
    order = np.lexsort(points.T)
    ranks = np.empty((n + d, d), dtype=np.int32)
    ranks[order] = points[order].argsort(axis=0, kind="stable").argsort(axis=0)
    ranks[n:] = n - (n + 1) * np.eye(d)  # row n + j stands for no bound on objective j
    rows, objectives, work = n + np.arange(d)[None], np.arange(d), 0
    corners = ranks[rows, objectives]
    for point in order:
        covered = (corners < ranks[point]).all(axis=1)
        # A corner moves up to the point in one objective, if the rows that bound the others stay.
        others = np.where(np.eye(d, dtype=bool), n, ranks[rows[covered]]).min(axis=1)
        parents, moved = np.nonzero(ranks[point] < others)
        added = rows[covered][parents]
        added[np.arange(len(added)), moved] = point
        rows = np.vstack([rows[~covered], added])
        corners = np.vstack([corners[~covered], ranks[added, objectives]])
        work += rows.size
        if len(rows) > _MOST_CORNERS or work > _MOST_WORK:
            raise TooLargeError(
                f"ε against the hull is too costly for {n:,} points of {d} objectives"
            )
    return np.asarray(np.minimum(rows, n))


def hull_volume(vertices: Floats, ref_point: Floats) -> float:
    """The hypervolume of all mixtures of the vertices. Exact."""
    d, sides = len(ref_point), vertices.max(axis=0) - ref_point
    if sides.min() <= 0:
        return 0.0
    points = (vertices - ref_point) / sides
    for objective in range(d):
        points = _cut(points, objective)
        if not len(points):
            return 0.0
    if (points.max(axis=0) < 1e-12).any():
        return 0.0
    if d == 1 or len(points) == 1:
        return float(np.prod(points.max(axis=0) * sides))
    _check_size(len(points), d)
    # What they dominate is the hull of their shadows on the faces of the orthant.
    shadows = [np.zeros((1, d))]
    for face in range(1, 2**d):
        kept = (face >> np.arange(d)) & 1
        shadows.append(points[convex_indices(points[:, kept > 0])] * kept)
    try:
        return float(ConvexHull(np.vstack(shadows), qhull_options="Q12").volume * np.prod(sides))
    except QhullError as error:
        raise TooLargeError("the hypervolume of the hull is too near a tie to compute") from error


def _cut(points: Floats, objective: int) -> Floats:
    """The vertices of the part of the hull in which this objective is not negative."""
    inside = points[:, objective] >= 0
    above, below = points[inside], points[~inside]
    if not (len(above) and len(below)):
        return above
    _check_size(len(points), points.shape[1])
    check_pairs(len(above), len(below), "cutting the hull at the reference point", _MOST_EDGES)
    heights = above[:, None, objective]
    shares = (heights / (heights - below[:, objective]))[:, :, None]
    crossings = (above[:, None] + shares * (below - above[:, None])).reshape(-1, points.shape[1])
    crossings[:, objective] = 0.0
    found = np.vstack([above, crossings])
    return np.asarray(found[convex_indices(found)])


def _check_size(count: int, d: int) -> None:
    if d > 2 and count > (limit := _MOST_VERTICES.get(d, 1)):
        raise TooLargeError(
            f"the hypervolume of a hull in {d} objectives takes at most {limit:,} vertices, not "
            f"{count:,}"
        )
