"""Convex regions of the plane with sides along the axes and diagonals, in exact arithmetic.

A region holds the upper bounds on x, x + y, y, y - x, -x, -x - y, -y and x - y. Each is a whole
multiple of `_GRID`, less 1 if the bound is strict, so a sum of bounds is strict if any of them is.
"""

from collections.abc import Sequence
from typing import TypeAlias

Octagon: TypeAlias = tuple[int, ...]

ONE = 2**44
"""The length 1."""
DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))

_GRID = 16


def scaled(length: float) -> int:
    return round(length * (ONE // _GRID)) * _GRID


def box(x: int, y: int, reach: int = 0) -> Octagon:
    """The closed square around a point."""
    return tuple(a * x + b * y + (abs(a) + abs(b)) * reach for a, b in DIRECTIONS)


def diamond(x: int, y: int, radius: int) -> Octagon:
    """The points within a Manhattan distance."""
    return tuple(a * x + b * y + radius for a, b in DIRECTIONS)


def contains(outer: Octagon, inner: Octagon) -> bool:
    return all(map(int.__ge__, outer, inner))


def intersection(first: Sequence[int], second: Sequence[int]) -> Octagon | None:
    """With bounds that are tight, or rounded outward by less than the grid; None if it is empty."""
    e, ne, n, nw, w, sw, s, se = map(min, first, second)
    if e + w < 0 or n + s < 0 or ne + sw < 0 or nw + se < 0:
        return None
    # In the plane, the best bound in any direction follows from at most two others.
    tight = (
        min(e, (ne + se) // 2, ne + s, se + n),
        min(ne, e + n, 2 * e + nw, 2 * n + se),
        min(n, (nw + ne) // 2, nw + e, ne + w),
        min(nw, n + w, 2 * n + sw, 2 * w + ne),
        min(w, (sw + nw) // 2, sw + n, nw + s),
        min(sw, w + s, 2 * w + se, 2 * s + nw),
        min(s, (se + sw) // 2, se + w, sw + e),
        min(se, s + e, 2 * s + ne, 2 * e + sw),
    )
    if min(map(int.__add__, tight, tight[4:])) < 0:
        return None
    return tuple(bound | (_GRID - 1) if bound % _GRID else bound for bound in tight)


def middle(region: Octagon) -> tuple[int, int]:
    """A point of the grid that lies well inside."""
    e, ne, n, nw, w, sw, s, se = region
    x = _halfway(-w, e)
    return x, _halfway(max(-s, -sw - x, x - se), min(n, ne - x, nw + x))


def _halfway(low: int, high: int) -> int:
    return (low + high + _GRID) // (2 * _GRID) * _GRID
