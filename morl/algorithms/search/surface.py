"""How far a vector lies beyond an archive or behind it: the score that guides the tree search."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay, QhullError

from morl.core.arrays import Floats
from morl.core.compile.kernel import kernel

_MAX_BOXES = 1024
_MAX_FACET_ENTRIES = 4096
_MARGIN = 0.05


class Surface(NamedTuple):
    """An archive in units of the range of returns, from an origin just under the worst of them."""

    origin: Floats
    scale: Floats
    points: Floats
    boxes: Floats  # (n, 2, d): disjoint boxes that fill the undominated region; none if too many
    facets: Floats  # (n, d, d): each maps a vector to its shares of a facet's points


def surface_of(values: Floats, low: Floats, high: Floats, linear: bool) -> Surface:
    scale = np.where(high > low, high - low, 1.0)
    origin = np.vstack([values, low]).min(axis=0) - _MARGIN * scale
    points, d = (values - origin) / scale, values.shape[1]
    boxes = np.zeros((_MAX_BOXES, 2, d))
    boxes[0, 1] = np.inf
    facets = _facets(points) if linear else np.zeros((0, d, d))
    return Surface(origin, scale, points, boxes[: _carve(points, boxes)], facets)


def _facets(points: Floats) -> Floats:
    """Join the points that are neighbours as seen from the origin."""
    n, d = points.shape
    directions = (points / points.sum(axis=1, keepdims=True))[:, 1:]
    groups = np.arange(d)[None] if n == d else np.zeros((0, d), dtype=np.intp)
    if n > d == 2:
        groups = np.lib.stride_tricks.sliding_window_view(directions[:, 0].argsort(), 2)
    elif n > d and n * math.factorial(d - 1) * d * d <= _MAX_FACET_ENTRIES * d:
        try:
            groups = Delaunay(directions).simplices
        except QhullError:  # the points are flat, which leaves the staircase
            return np.zeros((0, d, d))
    matrices = points[groups[(groups < n).all(axis=1)]].transpose(0, 2, 1)
    return np.ascontiguousarray(np.linalg.inv(matrices[abs(np.linalg.det(matrices)) > 1e-12]))


@kernel
def _carve(points: Floats, boxes: Floats) -> int:
    """Take what the points dominate out of box 0; returns the number of boxes, or 0 if too many."""
    count, d = 1, points.shape[1]
    for row in range(len(points)):
        for box in range(count - 1, -1, -1):
            overlaps = True
            for j in range(d):
                overlaps = overlaps and boxes[box, 0, j] < points[row, j]
            if not overlaps:
                continue
            for j in range(d):
                if boxes[box, 1, j] > points[row, j]:
                    if count == len(boxes):
                        return 0
                    _copy_box(boxes, box, count)
                    boxes[count, 0, j] = boxes[box, 1, j] = points[row, j]
                    count += 1
            count -= 1
            _copy_box(boxes, count, box)
    return count


@kernel
def _copy_box(boxes: Floats, source: int, target: int) -> None:
    for j in range(boxes.shape[2]):
        boxes[target, 0, j], boxes[target, 1, j] = boxes[source, 0, j], boxes[source, 1, j]


@kernel
def staircase_reach(surface: Surface, vector: Floats) -> float:
    """The largest multiple of the vector that the archive dominates."""
    reach = 0.0
    for row in range(len(surface.points)):
        least = np.inf
        for j in range(len(vector)):
            least = min(least, surface.points[row, j] / vector[j])
        reach = max(reach, least)
    return reach


@kernel
def distance(surface: Surface, vector: Floats, reach: float) -> float:
    """From the vector to its projection on the surface, along the ray from the origin."""
    d, facets = len(vector), surface.facets
    for facet in range(len(facets)):
        total = 0.0
        for point in range(d):
            share = 0.0
            for j in range(d):
                share += facets[facet, point, j] * vector[j]
            total += share
            if share < 0.0:
                total = np.inf
                break
        reach = max(reach, 1 / total)
    length = 0.0
    for j in range(d):
        length += vector[j] ** 2
    return abs(reach - 1) * math.sqrt(length)


@kernel
def score(surface: Surface, vector: Floats) -> float:
    """The hypervolume that the vector adds or, if it is dominated, minus its distance."""
    reach = staircase_reach(surface, vector)
    if reach >= 1.0:
        return -distance(surface, vector, reach)
    if not len(surface.boxes):
        return 1 - reach
    total, boxes = 0.0, surface.boxes
    for box in range(len(boxes)):
        volume = 1.0
        for j in range(len(vector)):
            volume *= max(0.0, min(vector[j], boxes[box, 1, j]) - boxes[box, 0, j])
        total += volume
    return total
