"""The front of floods and water supply, by backward induction on a grid whose error is bounded.

Take weights (a, b) for the two. Let G(y) be the best value of keeping y in a step, before its
inflow and without its shortage, and V(s) the best value of the level s.

1. One more unit of water gains at most b, by induction, and can be released for nothing. So it
   never pays to keep water while the demand D is unmet, and V(s) = M(s - D) - b max(D - s, 0),
   where M(z) is the greatest G(y) for y from 0 to z, with z clipped to the capacity. V's slope is
   in [0, b].
2. G is the mean, over a normal inflow of deviation σ, of a function whose slopes span at most a +
   b. So |G''| ≤ (a + b) / (σ √(2π)), and between nodes h apart G is within h² / 8 times that of its
   chords. For any σ it is within (a + b) h / 4.
3. M is at most the chords of its values at the nodes, plus that error. The mean of a piecewise
   linear function has a closed form. So the induction, with the error added at each step, bounds
   the optimum of all policies from above.
4. A `Spilling` policy whose reserves are nodes is valued in the same way, with the slopes that its
   values have. That bounds what it earns from below.
5. The optimum is convex in the weights, so the bounds at two weights bound it between them.

The level's rounding to single precision moves a value by at most the slope times that rounding,
which is added too. A penalty only lowers values, and these policies incur none.
"""

import dataclasses
import itertools
import math

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import ndtr

from morl.benchmarks.common.keys import NOISE_LIMIT
from morl.benchmarks.common.lookahead import steps_ahead
from morl.benchmarks.water_reservoir.instance import CAPACITY, WaterReservoirInstance
from morl.benchmarks.water_reservoir.spilling import Spilling
from morl.core.arrays import Floats, Ints
from morl.core.solutions import FrontKind, SolutionSet
from morl.evaluation.evaluator import evaluate
from morl.metrics import max_utility_loss
from morl.reference.cache import cached
from morl.reference.hull_gap import hull_gap
from morl.reference.selection import front_rows

MAX_STEPS = 5_000

_CELLS, _WEIGHTS, _POINTS, _ROUNDS = 400, 128, 300, 3
_MAX_WORK = 6_400  # steps, times the cube of the refinement
_LEAST_DISCOUNT = 1e-7  # later steps are bounded by the worst reward
_NORMAL_PEAK = 1 / math.sqrt(math.tau)


@dataclasses.dataclass(frozen=True)
class _Problem:
    instance: WaterReservoirInstance


def reservoir_front(
    instance: WaterReservoirInstance, kind: FrontKind, tolerance: float | None
) -> SolutionSet:
    """For one or two objectives. If `tolerance` is missed, the grid is made finer."""
    steps = steps_ahead(instance, _LEAST_DISCOUNT, MAX_STEPS)
    for refinement in 1, 2, 4:
        front = cached(_front, _Problem(instance), kind, refinement)
        affordable = steps * (2 * refinement) ** 3 <= _MAX_WORK
        if not tolerance or front.error <= tolerance or not affordable:
            break
    return front


def _front(problem: _Problem, kind: FrontKind, refinement: int) -> SolutionSet:
    instance, d = problem.instance, problem.instance.n_objectives
    grid = _Grid(instance, _CELLS * refinement)
    shares = np.linspace(0, 1, _WEIGHTS * refinement + 1) if d == 2 else np.zeros(1)
    optima, reserves = grid.optimise(np.array([1 - shares, shares]))
    reserves = np.unique(reserves, axis=0)
    values, slack = grid.evaluate(reserves)
    for _ in range(_ROUNDS if kind == "pareto" and d == 2 else 0):
        rows = front_rows(values)
        between = _between(reserves[rows], values[rows], grid.discounts, _POINTS * refinement)
        reserves, (more, more_slack) = np.vstack([reserves, between]), grid.evaluate(between)
        values, slack = np.vstack([values, more]), np.vstack([slack, more_slack])
    rows = front_rows(values[:, :d], kind)
    terms = instance.water_demand, instance.normalised_action
    policies = [Spilling(grid.nodes[reserves[row]], *terms) for row in rows]
    values, sure = values[rows, :d], (values - slack)[rows, :d]
    if not instance.inflow_deviation:  # the grid is at its worst, but a replay is exact
        starts = [instance.replace(start_levels=(level,)) for level in instance.start_levels]
        played = [[evaluate(start, policy).value for start in starts] for policy in policies]
        values = sure = np.mean(played, axis=1)
    rows = front_rows(values, kind)
    return SolutionSet(
        values[rows],
        tuple(policies[row] for row in rows),
        kind,
        _error(sure[rows], shares, optima, kind),
        method="backward induction on a grid of levels",
    )


def _error(sure: Floats, shares: Floats, optima: Floats, kind: FrontKind) -> float:
    """`optima` bound the weighted value where the water supply has these shares of the weight."""
    if len(shares) == 1:
        return float(optima[0] - sure[0, 0])
    # Each corner is worth the bound at two neighbouring weights.
    slopes = np.diff(optima) / np.diff(shares)
    floods = optima[:-1] - shares[:-1] * slopes
    corners = np.column_stack([floods, floods + slopes])
    best = SolutionSet(corners[front_rows(corners, "convex")], error=0.0)
    return max_utility_loss(sure, best.values) if kind == "convex" else hull_gap(sure, best)


def _between(reserves: Ints, values: Floats, discounts: Floats, count: int) -> Ints:
    """Policies for the gaps of a front that is to have about `count` points.

    A reserve that falls between two nodes is the lower for the first steps, and then the upper.
    """
    gaps = abs(np.diff(values, axis=0)).min(axis=1)
    passed = (discounts.cumsum() - discounts / 2) / discounts.sum()
    found = [reserves[0]]
    for (first, second), gap in zip(itertools.pairwise(reserves), gaps, strict=True):
        shares = np.linspace(0, 1, round(count * gap / gaps.sum()) + 1)[1:-1]
        found += [(first + share * (second - first) + passed).astype(np.int64) for share in shares]
    return np.unique(found, axis=0)


class _Grid:
    """Functions of the water that is kept: a row for each node, and a column for each function."""

    def __init__(self, instance: WaterReservoirInstance, cells: int) -> None:
        self._instance, self._width = instance, CAPACITY / cells
        self.nodes = np.linspace(0, CAPACITY, cells + 1)
        steps = steps_ahead(instance, _LEAST_DISCOUNT, MAX_STEPS)
        self.discounts = instance.gamma ** np.arange(steps, dtype=float)
        demand, excess = instance.water_demand, self._mean_excess
        self._floods = -excess(self.nodes - instance.flood_level)
        self._shortages = excess(self.nodes) - excess(self.nodes - demand) - demand
        # How much of each cell the next surplus fills, on average.
        reach = toeplitz(excess(self.nodes - demand), excess(-self.nodes - demand))
        self._filled = -np.diff(reach, axis=1) / self._width
        self._starts = instance.simulator.params.start_levels.astype(float)
        self._first_shortage = -np.maximum(demand - self._starts, 0).mean()

        chord = self._width / 4
        if deviation := instance.inflow_deviation:
            chord = min(chord, self._width**2 / 8 * _NORMAL_PEAK / deviation)
        highest = CAPACITY + instance.inflow_mean + NOISE_LIMIT * deviation
        self._worst = np.array([highest, demand])
        # Twice the rounding also covers that the noise is cut off at eight deviations.
        self._error_per_slope = chord + highest * 2.0**-23

    def _mean_excess(self, amounts: Floats) -> Floats:
        """The mean of max(amount + inflow, 0)."""
        means, deviation = amounts + self._instance.inflow_mean, self._instance.inflow_deviation
        if not deviation:
            return np.maximum(means, 0)
        z = np.clip(means, -40 * deviation, 40 * deviation) / deviation
        return np.asarray(means * ndtr(z) + deviation * _NORMAL_PEAK * np.exp(-z * z / 2))

    def _expected(self, later: Floats) -> Floats:
        """The mean of a function of the next level's surplus over the demand."""
        return np.asarray(later[0] + self._filled @ np.diff(later, axis=0))

    def _at_start(self, first: Floats) -> Floats:
        surplus = self._starts - self._instance.water_demand
        return np.array([np.interp(surplus, self.nodes, column).mean() for column in first.T])

    def optimise(self, weights: Floats) -> tuple[Floats, Ints]:
        """For `(2, k)` weights: an upper bound on each optimum, and `(k, steps)` best nodes."""
        gamma, steps = self._instance.gamma, len(self.discounts)
        floods, shortages = (
            np.outer(self._floods, weights[0]),
            np.outer(self._shortages, weights[1]),
        )
        reserves, best = np.empty((weights.shape[1], steps), dtype=np.int64), floods
        for step in reversed(range(steps)):
            kept = floods + gamma * (shortages + self._expected(best)) * (step < steps - 1)
            reserves[:, step], best = kept.argmax(axis=0), np.maximum.accumulate(kept)
        error = self._error_per_slope * self.discounts.sum()
        return self._at_start(best) + weights[1] * self._first_shortage + error, reserves

    def evaluate(self, reserves: Ints) -> tuple[Floats, Floats]:
        """The `(k, 2)` values of these policies, and bounds on their errors."""
        gamma, (k, steps) = self._instance.gamma, reserves.shape
        now = np.repeat(np.column_stack([self._floods, 0 * self._floods]), k, axis=1)
        following = np.repeat(np.column_stack([0 * self._floods, self._shortages]), k, axis=1)
        later, slack, nodes = 0 * now, np.zeros(2 * k), np.arange(len(now))[:, None]
        for step in reversed(range(steps)):
            slopes = np.diff(later, axis=0) / self._width
            span = 1 + gamma * (slopes.max(axis=0, initial=0) - slopes.min(axis=0, initial=0))
            slack = gamma * slack + span * self._error_per_slope
            kept = now + gamma * (following + self._expected(later)) * (step < steps - 1)
            later = np.take_along_axis(kept, np.minimum(nodes, np.tile(reserves[:, step], 2)), 0)
        values = self._at_start(later).reshape(2, k).T + np.array([0, self._first_shortage])
        rest = max(self._instance.discounted_length - self.discounts.sum(), 0.0)
        return values, slack.reshape(2, k).T + rest * self._worst
