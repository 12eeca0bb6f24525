"""From candidate value vectors to a front, with rounding errors kept out of it."""

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.solutions import FrontKind
from morl.metrics.pruning import convex_indices, pareto_indices

ROUNDING = 1e-12
"""Values that differ by less than this share of their size count as equal."""


def front_rows(values: Floats, kind: FrontKind = "pareto") -> Ints:
    """The rows that form the front, in descending lexicographic order; of equal rows, the first.

    The same rewards summed in another order differ in their last bits, which an exact comparison
    would take for a trade-off.
    """
    rows = pareto_indices(values)
    ranks = _ranks(values[rows])
    kept = pareto_indices(ranks)
    if kind == "convex":
        kept = kept[convex_indices(values[rows[kept]])]
    return rows[kept[np.lexsort(-ranks[kept].T[::-1])]]


def _ranks(values: Floats) -> Floats:
    """Each entry's rank in its column, shared by entries that differ only by rounding."""
    order, columns = values.argsort(axis=0), np.arange(values.shape[1])
    ascending = values[order, columns]
    rises = np.diff(ascending, axis=0) > ROUNDING * np.abs(ascending[1:])
    ranks = np.zeros(values.shape)
    ranks[order[1:], columns] = rises.cumsum(axis=0)
    return ranks


def spread_rows(values: Floats, most: int) -> Ints:
    """Up to `most` undominated rows that leave a small additive ε, each objective's best among
    them.

    The row that is furthest from being covered joins next.
    """
    rows = pareto_indices(values)
    if len(rows) <= most:
        return rows
    front = np.ascontiguousarray(values[rows])
    chosen, gaps = list(dict.fromkeys(front.argmax(axis=0).tolist())), np.full(len(rows), np.inf)
    for row in chosen:
        furthest = _narrow(front, row, gaps)
    while len(chosen) < most and gaps[furthest] > 0:
        chosen.append(furthest)
        furthest = _narrow(front, furthest, gaps)
    return rows[chosen]


@kernel
def _narrow(front: Floats, joining: int, gaps: Floats) -> int:
    furthest = 0
    for row in range(len(front)):
        gap = -np.inf
        for j in range(front.shape[1]):
            gap = max(gap, front[row, j] - front[joining, j])
        gaps[row] = min(gaps[row], gap)
        if gaps[row] > gaps[furthest]:
            furthest = row
    return furthest
