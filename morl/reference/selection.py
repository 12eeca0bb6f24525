"""From candidate value vectors to a front, with rounding errors kept out of it."""

import numpy as np

from morl.core.arrays import Floats, Ints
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
