"""The corner weights of a growing set of vectors, by the double description method.

The pairs (w, h) with w ≥ 0 and h ≥ w · v for each vector v form a cone. Its extreme rays are the
corners, and the upright ray (0, 1). Each ray lies on exactly d of the cone's faces; where more
meet, the ray is repeated.
"""

from typing import NamedTuple

import numpy as np

from morl.core.arrays import Flags, Floats, Ints
from morl.core.compile.kernel import kernel

MAX_CORNERS = 2**17


class Corners(NamedTuple):
    weights: Floats  # (capacity, d); row 0 is the upright ray
    heights: Floats
    faces: Ints  # (capacity, d): j for the wall w[j] = 0, and d + i for vector i
    checked: Flags  # for the caller; false on a new corner
    gains: Floats  # scratch
    marks: Flags  # scratch, one per face
    size: Ints  # one entry: the rays in use, or 0 before the first vector


def new_corners(d: int, max_vectors: int) -> Corners:
    return Corners(
        weights=np.zeros((MAX_CORNERS, d)),
        heights=np.zeros(MAX_CORNERS),
        faces=np.zeros((MAX_CORNERS, d), dtype=np.int32),
        checked=np.zeros(MAX_CORNERS, dtype=np.bool_),
        gains=np.zeros(MAX_CORNERS),
        marks=np.zeros(d + max_vectors, dtype=np.bool_),
        size=np.zeros(1, dtype=np.int64),
    )


@kernel(inline=True)
def dot(weights: Floats, vector: Floats) -> float:
    total = 0.0
    for objective in range(len(vector)):
        total += weights[objective] * vector[objective]
    return total


@kernel
def add_vector(corners: Corners, vector: Floats, number: int, rounding: float) -> bool:
    """Cut off the corners at which vector `number` leads; false if there is no room."""
    weights, heights, faces, checked, gains, marks, _ = corners
    d, old_size = len(vector), corners.size[0]
    if old_size == 0:
        for ray in range(d + 1):
            heights[ray], checked[ray] = vector[ray - 1] if ray else 1.0, ray == 0
            for j in range(d):
                weights[ray, j] = 1.0 if j == ray - 1 else 0.0
                faces[ray, j] = d + number if j == ray - 1 else j
        corners.size[0] = d + 1
        return True

    for ray in range(old_size):
        gains[ray] = dot(weights[ray], vector) - heights[ray] - rounding
    size = old_size
    for cut in range(1, old_size):
        if gains[cut] <= 0.0:
            continue
        for j in range(d):
            marks[faces[cut, j]] = True
        for kept in range(old_size):
            if gains[kept] > 0.0:
                continue
            shared = 0
            for j in range(d):
                shared += marks[faces[kept, j]]
            if shared != d - 1:
                continue
            if size == len(heights):
                return False
            # The new corner lies on the edge between the two. Along the upright ray, w stays.
            share = min(1.0, (gains[cut] + rounding) / (gains[cut] - gains[kept])) if kept else 0.0
            for j in range(d):
                weights[size, j] = (1 - share) * weights[cut, j] + share * weights[kept, j]
                faces[size, j] = faces[kept, j] if marks[faces[kept, j]] else d + number
            heights[size], checked[size], gains[size] = dot(weights[size], vector), False, 0.0
            size += 1
        for j in range(d):
            marks[faces[cut, j]] = False

    for ray in range(size - 1, 0, -1):
        if gains[ray] > 0.0:
            size -= 1
            heights[ray], checked[ray] = heights[size], checked[size]
            for j in range(d):
                weights[ray, j], faces[ray, j] = weights[size, j], faces[size, j]
    corners.size[0] = size
    return True
