"""Many sets measured at once against the same targets, each row chosen by its selection.

A folder of results holds tens of thousands of small sets, for which separate calls would be nearly
all overhead. No set's result depends on the others in its batch.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from morl.metrics.arrays import Floats, Indices, blocks, check_pairs
from morl.metrics.epsilon import additive_epsilon
from morl.metrics.integration import linear_masses, linear_moments
from morl.metrics.loss import worst_linear_loss
from morl.metrics.polygons import Polygons, find_polygons
from morl.metrics.selection import Candidates, candidates

_MOST_POINTS, _MOST_OBJECTIVES = 200, 3
_MOST_PAIRS = 4096


def is_small(points: Candidates, targets: int) -> bool:
    """Whether a set may share a batch. Any other needs one of its own."""
    n, d = points.values.shape
    return bool(n <= _MOST_POINTS and d <= _MOST_OBJECTIVES and n * targets <= _MOST_PAIRS)


class Batch:
    """The rows of all sets lie in one array. Methods give an entry for each set."""

    def __init__(self, sets: Sequence[Candidates]) -> None:
        self.sets, self.sizes = sets, np.array([len(each.values) for each in sets])
        self.starts = self.sizes.cumsum() - self.sizes
        self.owners = np.repeat(np.arange(len(sets)), self.sizes)
        self.values = np.concatenate([each.values for each in sets])
        self.selection = np.concatenate([each.selection for each in sets])
        self.estimated_twice = any(each.estimated_twice for each in sets)
        self._polygons: Polygons | None = None
        if is_small(sets[0], 1):
            self._polygons = find_polygons(self.selection, self.starts, self.sizes)

    def expected_utilities(self) -> tuple[Floats, Floats]:
        """EUM, and its standard error if all the errors of a set went together, which bounds it.

        Raises `TooLargeError` or `DegenerateError` where the weights must be sampled instead.
        """
        if self._polygons:
            masses = self._polygons.masses(len(self.values))
        elif self.estimated_twice or self.sets[0].errors is not None:
            masses = linear_masses(self.selection)
        else:
            return np.array(linear_moments(self.values)[:1]), np.zeros(1)
        levels = self.values[self.starts].mean(axis=1)  # so that a large offset costs no digits
        means = levels + self._sums(masses * (self.values - levels[self.owners, None]))
        if all(each.errors is None for each in self.sets):
            return means, np.zeros(len(means))
        errors = [0 * each.values if each.errors is None else each.errors for each in self.sets]
        return means, self._sums(masses * np.concatenate(errors))

    def worst_losses(self, targets: Candidates) -> tuple[Floats, Floats]:
        """MUL, and the weights of the user who loses it. Selection chooses that user too."""
        if self._polygons:
            corners, rows = self._polygons
            losses = _gains(
                corners, targets.selection[targets.chosen(corners)], self.selection[rows]
            )
            worst = _first_best(losses, self.owners[rows])
            weights, rows = corners[worst], rows[worst]
        else:
            weights = worst_linear_loss(self.selection, targets.selection)[1][None]
            rows = self.sets[0].chosen(weights)
        return _gains(weights, targets.values[targets.chosen(weights)], self.values[rows]), weights

    def epsilons(self, targets: Candidates) -> Floats:
        """The additive ε. Selection chooses the worst-served target and objective too."""
        if self._is_large(targets):
            return np.array([additive_epsilon(self.values, targets.values)])
        rows, shape = self._nearest(targets.selection), (len(self.sets), -1)
        worst = (targets.selection - self.selection[rows]).reshape(shape).argmax(axis=1)
        gaps = (targets.values - self.values[rows]).reshape(shape)
        return np.asarray(gaps[np.arange(len(worst)), worst])

    def shares_found(self, targets: Candidates, slack: Floats) -> Floats:
        """The share of the targets whose nearest row is as good, but for `slack`."""
        if self._is_large(targets):
            return np.array([covered(targets.values, self.values + slack).mean()])
        rows = self._nearest(targets.selection - slack)
        return np.asarray((targets.values <= self.values[rows] + slack).all(axis=2).mean(axis=1))

    def pass_beyond(self, targets: Candidates, slack: Floats) -> NDArray[np.bool_]:
        """Whether no target is as good as some row, but for `slack`."""
        ceiling = targets.values + slack
        if self._is_large(targets):
            return np.array([additive_epsilon(ceiling, self.values) > 0])
        return np.logical_or.reduceat(~covered(self.values, ceiling), self.starts)

    def shapes(self) -> tuple[Indices, Floats]:
        """Cardinality and sparsity, of the rows that neither estimate finds dominated."""
        values, sizes, owners = self.values, self.sizes, self.owners
        if self.estimated_twice:
            fronts = [candidates(each.values).values for each in self.sets]
            values, sizes = np.concatenate(fronts), np.array([len(each) for each in fronts])
            owners = np.repeat(np.arange(len(sizes)), sizes)
        squares, within = np.zeros(len(sizes)), owners[1:] == owners[:-1]
        for column in values.T:
            gaps = np.diff(column[np.lexsort([column, owners])])[within]
            squares += np.bincount(owners[1:][within], gaps**2, len(sizes))
        return sizes, squares / np.maximum(sizes - 1, 1)

    def _sums(self, terms: Floats) -> Floats:
        return np.bincount(self.owners, terms.sum(axis=1)).astype(float, copy=False)

    def _is_large(self, targets: Candidates) -> bool:
        """And has nothing to choose, so that the functions for one set serve."""
        plain = not (self.estimated_twice or targets.estimated_twice)
        return plain and not is_small(self.sets[0], len(targets.values))

    def _nearest(self, targets: Floats) -> Indices:
        """For each set and target, the row whose selection falls least short of it."""
        check_pairs(len(self.values), len(targets), "the ε-indicator")
        rows = np.empty((len(self.sets), len(targets)), dtype=np.intp)
        for block in blocks(len(targets), len(self.values)):
            leads = np.full((len(self.values), len(targets[block])), np.inf)
            for offered, wanted in zip(self.selection.T, targets[block].T, strict=True):
                np.minimum(leads, offered[:, None] - wanted, out=leads)
            rows[:, block] = _first_best(leads, self.owners)
        return rows


def covered(targets: Floats, points: Floats) -> NDArray[np.bool_]:
    """For each target, whether one of the points is as good."""
    if targets.shape[1] == 2:  # such fronts can be too large to compare every pair
        first, second = points[np.argsort(-points[:, 0])].T
        best = np.concatenate([[-np.inf], np.maximum.accumulate(second)])
        return np.asarray(best[np.searchsorted(-first, -targets[:, 0], "right")] >= targets[:, 1])
    found = np.zeros(len(targets), dtype=bool)
    for block in blocks(len(points), len(targets)):
        good = np.ones((len(points[block]), len(targets)), dtype=bool)
        for offered, wanted in zip(points[block].T, targets.T, strict=True):
            good &= offered[:, None] >= wanted
        found |= good.any(axis=0)
    return found


def _gains(weights: Floats, wanted: Floats, offered: Floats) -> Floats:
    """Row by row. Points that tie at a corner differ by its rounding, which is no gain."""
    terms = weights * (wanted - offered)
    gains = terms.sum(axis=1)
    return np.where(abs(gains) <= 1e-13 * abs(terms).sum(axis=1), 0.0, gains)


def _first_best(scores: Floats, owners: Indices) -> Indices:
    """The row with each owner's highest score, in each column. Owners ascend from 0 by ones."""
    starts = owners.searchsorted(np.arange(owners[-1] + 1))
    best = scores == np.maximum.reduceat(scores, starts)[owners]
    return np.minimum.reduceat(np.where(best.T, np.arange(len(owners)), len(owners)).T, starts)
