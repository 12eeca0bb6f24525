"""The exact mean and variance of the best linear value under uniform weights.

Each point is best on a polytope of weights, on which the value is linear. A face of such a polytope
is a union of cones, from one of its corners over its own facets, and a cone's volume and moments
follow from those of its base. So they are worked out for all edges, then all polygons, and so on.
Each face is visited once, where a triangulation would visit it for every simplex that it bounds.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from morl.errors import TooLargeError
from morl.metrics.arrays import Floats, Indices
from morl.metrics.envelope import (
    MAX_CORNERS,
    DegenerateError,
    estimate_corners,
    find_envelope,
    original_weights,
    rescale,
)
from morl.metrics.pruning import best_points, convex_indices, undominated

_MAX_FACES = 5_000_000  # corners × 2^d


class _Faces(NamedTuple):
    """The faces of one dimension k, each of which lies where d − k halfspaces meet."""

    halfspaces: Indices  # (faces, d − k)
    keys: NDArray[np.uint64]  # the sum of their random tags, which names the face
    apexes: Indices  # the lowest-numbered corner
    bases: Floats  # (k, d − 1, faces): orthonormal directions within the face
    volumes: Floats
    means: Floats  # of the value
    variances: Floats


def linear_moments(points: Floats) -> tuple[float, float]:
    """The mean and the standard deviation of `max_v w · v` for `w` uniform on the simplex.

    Raises `TooLargeError`, before the costly part, where that would take more than seconds.
    """
    points = undominated(points)
    points = points[_affordable_rows(points)]
    n, d = points.shape
    if n == 1:
        return float(points.mean()), float(points.std() / np.sqrt(d + 1))
    level = points.mean()
    regions, shares, _, _ = _partition(points, level)
    mean = shares @ regions.means
    variance = shares @ (regions.variances + (regions.means - mean) ** 2)
    return float(level + mean), float(np.sqrt(variance))


def linear_masses(front: Floats) -> Floats:
    """For each undominated point, the integral of the weights under which it is best: `(n, d)`."""
    rows, masses = _affordable_rows(front), np.zeros(front.shape)
    if len(rows) == 1:
        masses[rows] = 1 / front.shape[1]
        return masses
    _, shares, touching, weights = _partition(front[rows], front.mean())
    for j, heights in enumerate(weights.T):
        regions = _regions(touching, weights, heights, len(rows))
        masses[rows[regions.halfspaces[:, 0]], j] = shares * regions.means
    return masses


def _partition(points: Floats, level: float) -> tuple[_Faces, Floats, Indices, Floats]:
    """The regions with values from `level`, their shares, and what meets where at the corners."""
    n, d = points.shape
    unit, spans = rescale(points)
    for joggle, tolerance in ((False, 1e-11), (True, 1e-7)):
        envelope = find_envelope(unit, joggle=joggle)
        weights = original_weights(envelope.weights, spans)
        heights = (weights * (points[envelope.touching.min(axis=1)] - level)).sum(axis=1)
        regions = _regions(envelope.touching, weights, heights, n)
        shares = regions.volumes * math.factorial(d - 1)
        # Overlaps or holes, which Qhull's treatment of ties can leave, show in the total.
        if abs(shares.sum() - 1) <= tolerance:
            return regions, shares / shares.sum(), envelope.touching, weights
    raise DegenerateError("the points are too nearly tied to integrate exactly")


def _affordable(n: int, d: int) -> bool:
    return n == 1 or estimate_corners(n, d) <= min(MAX_CORNERS, _MAX_FACES >> d)


def _affordable_rows(front: Floats) -> Indices:
    """All of the front, or its convex coverage set if only that is small enough."""
    n, d = front.shape
    if _affordable(n, d):
        return np.arange(n)
    probes = np.random.default_rng(0).dirichlet(np.ones(d), 2_000)
    winners = len(best_points(rescale(front)[0], probes))
    # Where most probes find a winner of their own, there are many more, and pruning is slow.
    if winners < 1_000 and _affordable(winners, d):
        rows = convex_indices(front)
        if _affordable(len(rows), d):
            return rows
    raise TooLargeError(f"{n:,} points in {d} objectives are too many to integrate exactly")


def _regions(touching: Indices, weights: Floats, heights: Floats, n: int) -> _Faces:
    """The polytopes on which each of the `n` points is best, from the corners and their values."""
    corners, d = touching.shape
    tags = np.random.default_rng(0).integers(2**64, size=n + d, dtype=np.uint64)
    places = np.ascontiguousarray(weights[:, :-1].T)
    faces = _Faces(
        np.sort(touching, axis=1),
        tags[touching].sum(axis=1),
        np.arange(corners),
        np.empty((0, d - 1, corners)),
        np.ones(corners),
        heights,
        np.zeros(corners),
    )
    for _ in range(d - 1):
        faces = _widen(faces, tags, places, heights, n)
    return faces


def _widen(
    facets: _Faces, tags: NDArray[np.uint64], places: Floats, heights: Floats, n: int
) -> _Faces:
    """The faces of one dimension more, which leaving out one halfspace gives."""
    k, slots = len(facets.bases) + 1, facets.halfspaces.shape[1]
    wanted = np.ones(facets.halfspaces.shape, dtype=bool)
    wanted[:, 0] = facets.halfspaces[:, 1] < n  # walls alone bound no point's region
    pairs = np.flatnonzero(wanted)
    keys = (facets.keys[:, None] - tags[facets.halfspaces]).ravel()[pairs]
    order = keys.argsort()
    pairs, keys = pairs[order], keys[order]
    base = pairs // slots
    first = _starts_run(keys)
    face, bases_apex = first.cumsum() - 1, facets.apexes[base]
    apex = np.minimum.reduceat(bases_apex, np.flatnonzero(first))[face]

    # A facet that holds the apex gives a flat cone.
    cones = np.flatnonzero(apex != bases_apex)
    pairs, keys, base, apex = pairs[cones], keys[cones], base[cones], apex[cones]
    normals = places.take(apex, axis=1) - places.take(bases_apex[cones], axis=1)
    for directions in facets.bases:
        along = directions.take(base, axis=1)
        along *= np.einsum("ij,ij->j", along, normals)
        normals -= along
    lengths = np.sqrt(np.einsum("ij,ij->j", normals, normals))
    sizes = lengths * facets.volumes[base] / k
    cones = np.flatnonzero(sizes)  # ties leave faces without volume
    keys, base, apex, sizes = keys[cones], base[cones], apex[cones], sizes[cones]

    # A uniform point of a cone lies a Beta(k, 1) share of the way from the apex to the base.
    rise = facets.means[base] - heights[apex]
    rises = rise * (k / (k + 1))
    squares = (facets.variances[base] + rise**2) * (k / (k + 2))
    first = _starts_run(keys)
    face, starts = first.cumsum() - 1, np.flatnonzero(first)
    volumes = np.add.reduceat(sizes, starts)
    rises, squares = (np.bincount(face, sizes * each) / volumes for each in (rises, squares))

    # The largest cone gives the most accurate directions.
    largest = np.flatnonzero(sizes == np.maximum.reduceat(sizes, starts)[face])
    largest = largest[_starts_run(face[largest])]
    cones, base, apex = cones[largest], base[largest], apex[largest]
    normal = normals.take(cones, axis=1) / lengths[cones]
    kept = np.arange(slots) != (pairs[cones] % slots)[:, None]
    return _Faces(
        facets.halfspaces[base][kept].reshape(-1, slots - 1),
        keys[starts],
        apex,
        np.concatenate([facets.bases.take(base, axis=2), normal[None]]),
        volumes,
        heights[apex] + rises,
        (squares - rises**2).clip(min=0),
    )


def _starts_run(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which entries differ from the one before."""
    first = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first
