"""Optimistic linear support (Roijers, Whiteson and Oliehoek, 2015): a certified convex set.

The optimal value is convex in the weights, and a set's best value is linear between its corner
weights. So the set's largest loss is at a corner, and bounding it at every corner proves it.
"""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from morl.core.arrays import Flags, Floats, Ints
from morl.core.controller import Controller
from morl.core.solutions import SolutionSet
from morl.core.tabular import TabularModel
from morl.errors import TooLargeError
from morl.metrics import corner_weights
from morl.metrics.arrays import best_linear, blocks
from morl.reference.components import BATCH, Components, suits
from morl.reference.induction import Optimum, optimise, played, state_tracker
from morl.reference.selection import front_rows

MAX_WORK = 4 * 10**10
"""The outcomes that all solves together may look at, which takes a minute or two."""
MAX_POINTS = 20_000
MAX_POLICY_BYTES = 2**29

_ROUNDING = 1e-10
_SWEEPS_PER_SOLVE = 200  # roughly
_WORK_PER_SOLVE = 10**6  # Python's share


def linear_support(
    model: TabularModel, tolerance: float, max_work: int = MAX_WORK, in_batches: bool = False
) -> SolutionSet:
    """The convex coverage set to `tolerance` or, once the work is spent, the best so far.

    `in_batches` solves many weights at once, where that suits the model.
    """
    if model.n_objectives == 1:
        return _optimum(model)
    if len(model.successors) * _SWEEPS_PER_SOLVE * model.n_objectives > max_work:
        raise TooLargeError(
            f"a model of {len(model.successors):,} outcomes is too large to solve for many "
            "weights: use a smaller instance"
        )
    search = _Search(model, tolerance, in_batches and suits(model))
    due, error = np.eye(model.n_objectives), math.inf
    while len(due):
        known = len(search.values)
        for batch in search.batches(due):
            if known and search.spent(max_work):
                break
            search.solve(batch)
        try:
            corners = corner_weights(search.values)
        except TooLargeError:
            break
        bounds, solved = search.optimistic(corners)
        gaps = bounds - best_linear(search.values, corners)
        error = min(error, gaps.max() + _ROUNDING * np.ptp(search.values, axis=0).max())
        order = np.argsort(-gaps)
        due = corners[order[(gaps[order] > 0.999 * tolerance) & ~solved[order]]]
        if search.spent(max_work):
            break
    rows = front_rows(search.values, "convex")
    policies = tuple(search.policies[row] for row in rows)
    method = "optimistic linear support"
    return SolutionSet(search.values[rows], policies, "convex", float(error), method=method)


def _optimum(model: TabularModel) -> SolutionSet:
    tracker, largest = state_tracker(model), abs(model.rewards).max()
    best = optimise(model, model.rewards[:, :, 0], 1e-14 * largest * model.discounted_length)
    value, policy = played(model, tracker, best.actions, best.switches)
    gap = best.bound - value[0]
    error = gap if gap > _ROUNDING * max(largest, abs(value[0])) else 0.0
    return SolutionSet(value[None], (policy,), "convex", error, method="backward induction")


class _Search:
    """The policies found, and an upper bound on the optimum at each weight that was solved."""

    def __init__(self, model: TabularModel, tolerance: float, in_batches: bool) -> None:
        self.values = np.zeros((0, model.n_objectives))
        self.policies: list[Controller] = []
        self._model, self._tolerance, self._tracker = model, tolerance, state_tracker(model)
        self._components = Components(model) if in_batches else None
        self._solved: list[Floats] = []
        self._bounds: list[float] = []
        self._work = self._bytes = 0
        # No value's entries add up to more than this in magnitude.
        self._reach = abs(model.rewards).sum(axis=2).max() * model.discounted_length or 1.0

    def spent(self, max_work: int) -> bool:
        full = self._bytes > MAX_POLICY_BYTES or len(self.values) > MAX_POINTS
        return full or self._work > max_work

    def batches(self, corners: Floats) -> Iterator[Floats]:
        """The corners in turn. Once a newer point leads at one, it is a corner no longer."""
        known, size = len(self.values), BATCH if self._components else 1
        left = (each for each in corners if not known or (self.values @ each).argmax() < known)
        while batch := list(itertools.islice(left, size)):
            yield np.array(batch)

    def solve(self, batch: Floats) -> None:
        # Where a weight is zero, actions tie. A little on every objective breaks such ties toward
        # undominated values, and moves the optimum by at most `margin`.
        model, margin = self._model, min(self._tolerance / 20, 1e-6 * self._reach)
        on_edge = batch.min(axis=1) < margin / self._reach
        nudged = batch + on_edge[:, None] * margin / self._reach
        if self._components:
            optima = self._components.optimise(nudged, self._tolerance / 10)
        else:
            optima = [optimise(model, model.rewards @ each, margin / 100) for each in nudged]
        for weights, moved, best in zip(batch, on_edge, optima, strict=True):
            self._solved.append(weights)
            self._bounds.append(best.bound + margin * moved)
            self._work += best.work + _WORK_PER_SOLVE
            gap = self._bounds[-1] - (self.values @ weights).max(initial=-np.inf)
            if gap > 0.99 * self._tolerance:
                value, policy = self._played(best)
                self.values = np.vstack([self.values, value])
                self.policies.append(policy)
                self._bytes += policy.actions.nbytes + policy.switches.nbytes

    def _played(self, best: Optimum) -> tuple[Floats, Controller]:
        if not self._components:
            return played(self._model, self._tracker, best.actions, best.switches)
        policy = dataclasses.replace(self._tracker, actions=best.actions)
        return self._components.value(best.actions), policy

    def optimistic(self, corners: Floats) -> tuple[Floats, Flags]:
        """Upper bounds on the optimum at these weights, and whether each has been solved.

        Any mixture of solved weights gives a bound, once the distance to it is paid for. So Qhull
        only proposes mixtures, and its rounding cannot make a bound too low.
        """
        solved, bounds, d = np.array(self._solved), np.array(self._bounds), corners.shape[1]
        distance, nearest = KDTree(solved).query(corners, p=1)
        best = np.minimum(bounds[nearest] + distance * self._reach, corners @ bounds[:d])
        if d <= 4:
            with contextlib.suppress(QhullError):
                cells = _cells_beneath(solved, bounds, corners)
                shares = np.einsum("cj,cjk->ck", corners, np.linalg.pinv(solved[cells])).clip(min=0)
                missed = abs(np.einsum("ck,ckj->cj", shares, solved[cells]) - corners).max(axis=1)
                best = np.minimum(best, (shares * bounds[cells]).sum(axis=1) + missed * self._reach)
        return best, distance < 1e-12


def _cells_beneath(solved: Floats, bounds: Floats, corners: Floats) -> Ints:
    """For each corner, the solved weights of the facet of the bounds' lower hull that holds it."""
    heights = (bounds - bounds.min()) / (np.ptp(bounds) or 1.0)
    lid = np.append(solved[:, 1:].mean(axis=0), 2.0)
    hull = ConvexHull(np.vstack([np.column_stack([solved[:, 1:], heights]), lid]), False, "QJ")
    lower = (hull.equations[:, -2] < -1e-6) & (hull.simplices < len(solved)).all(axis=1)
    planes = np.delete(hull.equations[lower], -2, axis=1) / -hull.equations[lower, -2:-1]
    places = np.column_stack([corners[:, 1:], np.ones(len(corners))])
    highest = [
        (places[some] @ planes.T).argmax(axis=1) for some in blocks(len(places), len(planes))
    ]
    return np.asarray(hull.simplices[lower][np.concatenate(highest)])
