"""In up to three objectives, the weights under which a point is best form a polygon.

EUM is an integral over these polygons, and the largest loss lies at one of their corners.
"""

from typing import NamedTuple

import numpy as np

from morl.metrics.arrays import Floats, Indices
from morl.metrics.envelope import DegenerateError, find_envelope, original_weights, rescale

_MOST_CUTS = 12  # past this, Qhull is quicker for a lone set


class Polygons(NamedTuple):
    """Each point's corners lie together, in order around it. A segment is walked there and back."""

    corners: Floats  # (corners, d), on the simplex
    rows: Indices  # ascending: the point whose corner it is

    def masses(self, count: int) -> Floats:
        """For each of the `count` points, the integral of the weights over its polygon."""
        here, d = self.corners, self.corners.shape[1]
        first, following = _neighbours(self.rows)
        apex, then = here[first], here[following]
        if d == 3:  # a fan of triangles
            one, other = here - apex, then - apex
            shares = abs(one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0])
            centres = (apex + here + then) / 3
        else:
            shares = abs(then[:, 0] - here[:, 0]) / 2 if d == 2 else np.ones(len(here))
            centres = (here + then) / 2
        return np.column_stack([np.bincount(self.rows, shares * each, count) for each in centres.T])


def find_polygons(points: Floats, starts: Indices, sizes: Indices) -> Polygons:
    """For several sets of distinct points, which lie one after another."""
    parts, to_cut = [], np.ones(len(sizes), dtype=bool)
    for each in np.flatnonzero(sizes > _MOST_CUTS):
        if found := _from_envelope(points[starts[each] :][: sizes[each]]):
            parts.append(Polygons(found.corners, found.rows + starts[each]))
            to_cut[each] = False
    if to_cut.any():
        parts.append(_by_cutting(points, starts, sizes, to_cut))
    corners, rows = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = rows.argsort(kind="stable")
    return Polygons(corners[order], rows[order])


def _by_cutting(points: Floats, starts: Indices, sizes: Indices, to_cut: np.ndarray) -> Polygons:
    """Each point starts with the whole simplex, and each rival in turn cuts its own part off."""
    d, (first_rival, rivals) = points.shape[1], np.repeat([starts, sizes], sizes, axis=1)
    rows = np.flatnonzero(np.repeat(to_cut, sizes))
    corners, rows = np.tile(np.eye(d), (len(rows), 1)), rows.repeat(d)
    done = []
    for turn in range(sizes[to_cut].max() + 1):
        if not (going := rivals[rows] > turn).all():
            done.append((corners[~going], rows[~going]))
            corners, rows = corners[going], rows[going]
        if not len(rows):
            break
        margins = points.take(rows, axis=0) - points.take(first_rival[rows] + turn, axis=0)
        lead = np.einsum("cd,cd->c", corners, margins)
        following = _neighbours(rows)[1]
        crossed = np.flatnonzero(np.sign(lead) * np.sign(lead[following]) < 0)
        ends = following[crossed]
        near, far = lead[crossed, None], lead[ends, None]
        crossings = (near * corners[ends] - far * corners[crossed]) / (near - far)
        # A crossing goes after the corner at which its edge begins.
        kept = np.flatnonzero(lead >= 0)
        places = np.concatenate([kept, crossed])
        order = places.argsort(kind="stable")
        corners = np.concatenate([corners.take(kept, axis=0), crossings]).take(order, axis=0)
        rows = rows[places[order]]
    return Polygons(*(np.concatenate(each) for each in zip(*done, strict=True)))


def _from_envelope(points: Floats) -> Polygons | None:
    """None if ties have left overlaps or holes."""
    (n, d), (unit, spans) = points.shape, rescale(points)
    try:
        weights, touching = find_envelope(unit)
    except DegenerateError:
        return None
    corner, slot = np.nonzero(touching < n)
    rows, places = touching[corner, slot], weights[corner]
    counts = np.bincount(rows)[rows]
    x, y = (each - np.bincount(rows, each)[rows] / counts for each in places.T[:2])
    order = np.lexsort([np.arctan2(y, x) if d == 3 else x, rows])
    found = Polygons(original_weights(places[order], spans), rows[order])
    return found if abs(found.masses(n).sum() - 1) <= 1e-11 else None


def _neighbours(rows: Indices) -> tuple[Indices, Indices]:
    """For each corner, the first of its polygon and the next."""
    bounds = np.concatenate([[0], np.flatnonzero(rows[1:] != rows[:-1]) + 1, [len(rows)]])
    following = np.arange(1, len(rows) + 1)
    following[bounds[1:] - 1] = bounds[:-1]
    return bounds[:-1].repeat(bounds[1:] - bounds[:-1]), following
