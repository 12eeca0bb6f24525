"""A placement's value: linear in Dellacherie's six features and Thiery and Scherrer's three."""

import numpy as np

from morl.benchmarks.tetris.board import MARGIN, lock
from morl.benchmarks.tetris.pieces import BOTTOM, TOP
from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel

FEATURES = (
    "landing height",
    "eroded cells",
    "row transitions",
    "column transitions",
    "holes",
    "wells",
    "hole depth",
    "rows with holes",
    "diversity",
)


@kernel
def best_column(
    rows: Ints, width: int, landed: tuple[int, int, int, int], weights: Floats, spare: Ints
) -> tuple[float, int]:
    """The best value and its column, among the places of one piece, rotation and row.

    `landed` is a place with a set of columns for its column. `spare` is a board to work on.
    """
    piece, rotation, columns, y = landed
    landing = len(rows) - y - (TOP[piece, rotation] + BOTTOM[piece, rotation]) / 2
    best, best_x = -np.inf, 0
    while columns:
        x = _count(~columns & (columns - 1)) - MARGIN
        columns &= columns - 1
        for row in range(len(rows)):
            spare[row] = rows[row]
        cleared, eroded = lock(spare, width, (piece, rotation, x, y))
        value = weights[0] * landing + weights[1] * cleared * eroded
        counts = _board_features(spare, width)
        for feature in range(len(counts)):
            value += weights[2 + feature] * counts[feature]
        if value > best:
            best, best_x = value, x
    return best, best_x


@kernel(inline=True)
def _board_features(rows: Ints, width: int) -> tuple[int, int, int, int, int, int, int]:
    height, full, top = len(rows), (1 << width) - 1, 0
    while top < height and rows[top] == 0:
        top += 1
    across, down, holes, wells, holed_rows = 2 * top, 0, 0, 0, 0
    covered = above = slopes = tops = tops_above = 0
    for y in range(top, height):
        row = rows[y]
        walled = row << 1 | 1 | 2 << width
        across += _count((walled ^ walled >> 1) & (full << 1 | 1))
        down += _count(row ^ above)
        if covered & ~row:
            holes += _count(covered & ~row)
            holed_rows += 1
        # A well cell counts once for itself and once for each empty cell straight below it.
        shafts, below = walled & walled >> 2 & ~row & full, y + 1
        while shafts:
            wells += _count(shafts)
            shafts = shafts & ~rows[below] if below < height else 0
            below += 1
        slopes |= _slopes(row & ~covered, tops, tops_above)
        tops, tops_above, above = row & ~covered, tops, row
        covered |= row
    down += _count(full ^ above)
    slopes |= _slopes(full & ~covered, tops, tops_above)

    depth = empty_below = 0
    for y in range(height - 1, top - 1, -1):
        depth += _count(rows[y] & empty_below)
        empty_below |= ~rows[y]
    return across, down, holes, wells, depth, holed_rows, _count(slopes)


@kernel(inline=True)
def _slopes(tops: int, one_higher: int, two_higher: int) -> int:
    """A bit for each step, from -2 to 2, between a column that ends in this row and a neighbour."""
    return (
        (1 if tops & tops >> 1 else 0)
        | (2 if tops & one_higher >> 1 else 0)
        | (4 if tops & one_higher << 1 else 0)
        | (8 if tops & two_higher >> 1 else 0)
        | (16 if tops & two_higher << 1 else 0)
    )


@kernel(inline=True)
def _count(bits: int) -> int:
    """The number of set bits, in the form that LLVM turns into one instruction."""
    n, pairs = np.uint64(bits), np.uint64(0x3333333333333333)
    n = n - (n >> np.uint64(1) & np.uint64(0x5555555555555555))
    n = (n & pairs) + (n >> np.uint64(2) & pairs)
    n = (n + (n >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(n * np.uint64(0x0101010101010101) >> np.uint64(56))  # type: ignore[return-value]
