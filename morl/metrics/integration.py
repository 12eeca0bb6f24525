"""The exact mean and variance of the best linear value under uniform weights.

Each point is best on a polytope of weights. These are cut into simplices, on which the value is
linear and both moments have closed forms. The cut is the pulling triangulation: every face is coned
from its lowest-numbered corner. It needs only to know which halfspaces meet at each corner, so it
runs on all faces at once and needs no further convex hulls.
"""

from collections.abc import Iterator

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
_MAX_SIMPLICES = 3_000_000
_SIMPLICES_AT_ONCE = 50_000


def linear_moments(points: Floats) -> tuple[float, float]:
    """The mean and the standard deviation of `max_v w · v` for `w` uniform on the simplex.

    Raises `TooLargeError`, before the costly part, where that would take more than seconds.
    """
    points = _affordable_subset(undominated(points))
    n, d = points.shape
    if n == 1:
        return float(points.mean()), float(points.std() / np.sqrt(d + 1))
    unit, spans = rescale(points)
    level = points.mean()
    for joggle, tolerance in ((False, 1e-11), (True, 1e-7)):
        envelope = find_envelope(unit, joggle=joggle)
        weights = original_weights(envelope.weights, spans)
        heights = (weights * (points[envelope.touching.min(axis=1)] - level)).sum(axis=1)
        pieces = [
            (np.abs(np.linalg.det(weights[ids])), heights[ids].mean(axis=1), heights[ids].var(1))
            for ids in _simplices(envelope.touching, n)
        ]
        shares, means, variances = map(np.concatenate, zip(*pieces, strict=True))
        # Overlaps or holes, which Qhull's treatment of ties can leave, show in the total.
        if abs(shares.sum() - 1) <= tolerance:
            mean = np.average(means, weights=shares)
            variance = np.average(variances / (d + 1) + (means - mean) ** 2, weights=shares)
            return float(level + mean), float(np.sqrt(variance))
    raise DegenerateError("the points are too nearly tied to integrate exactly")


def _affordable(n: int, d: int) -> bool:
    return n == 1 or estimate_corners(n, d) <= min(MAX_CORNERS, _MAX_FACES >> d)


def _affordable_subset(front: Floats) -> Floats:
    """The front, or its convex coverage set if only that is small enough."""
    n, d = front.shape
    if _affordable(n, d):
        return front
    probes = np.random.default_rng(0).dirichlet(np.ones(d), 2_000)
    winners = len(best_points(rescale(front)[0], probes))
    # Where most probes find a winner of their own, there are many more, and pruning is slow.
    if winners < 1_000 and _affordable(winners, d):
        front = front[convex_indices(front)]
        if _affordable(len(front), d):
            return front
    raise _too_large(n, d)


def _too_large(n: int, d: int) -> TooLargeError:
    return TooLargeError(f"{n:,} points in {d} objectives are too many to integrate exactly")


def _simplices(touching: Indices, n: int) -> Iterator[Indices]:
    """Yield `(k, d)` arrays of corner numbers, whose rows together tile the weight simplex.

    A face is named by a corner and a bit mask, which picks some of the halfspaces that meet there.
    A simplex is a chain of faces from a corner up to a point's region, each with a new apex.
    """
    corners, d = touching.shape
    apex = _apexes(touching)
    bits = 1 << np.arange(d)
    chains = np.zeros(apex.shape, dtype=np.float32)  # how many lead up from each face
    chains[bits] = (touching < n).T
    for mask in range(3, 1 << d):
        if mask & (mask - 1):
            wider = mask ^ bits[mask & bits > 0]
            chains[mask] = (chains[wider] * (apex[wider] < apex[mask])).sum(axis=0)
    total = chains[-1].cumsum(dtype=np.float64)
    if total[-1] > _MAX_SIMPLICES:
        raise _too_large(n, d)

    cuts = np.flatnonzero(np.diff(total // _SIMPLICES_AT_ONCE)) + 1
    for corner in np.split(np.arange(corners), cuts):
        masks = np.full(len(corner), (1 << d) - 1)
        ids = corner[:, None]
        for _ in range(d - 1):
            wider, at = masks[:, None] & ~bits, corner[:, None]
            row, bit = np.nonzero((apex[wider, at] < ids[:, -1:]) & (chains[wider, at] > 0))
            corner, masks = corner[row], wider[row, bit]
            ids = np.column_stack([ids[row], apex[masks, corner]])
        yield ids


def _apexes(touching: Indices) -> NDArray[np.int32]:
    """The lowest-numbered corner of each face, indexed by mask and corner."""
    corners, d = touching.shape
    # A sum of random 64-bit tags identifies a set of halfspaces, in whatever order they come.
    tags = np.random.default_rng(0).integers(2**64, size=touching.max() + 1, dtype=np.uint64)
    keys = np.zeros((1 << d, corners), dtype=np.uint64)
    for slot in range(d):
        keys[1 << slot : 2 << slot] = keys[: 1 << slot] + tags[touching[:, slot]]
    apex = np.zeros(keys.shape, dtype=np.int32)
    sizes = np.bitwise_count(np.arange(1 << d))
    for size in range(1, d + 1):
        same_size = keys[sizes == size].T.ravel()
        _, first, face = np.unique(same_size, return_index=True, return_inverse=True)
        apex[sizes == size] = (first[face] // (len(same_size) // corners)).reshape(corners, -1).T
    return apex
