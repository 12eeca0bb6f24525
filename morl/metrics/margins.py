"""By how much a point can beat a set of rivals under linear utility: one linear programme each.

The margin of `r` is `max_w min_v w · (r − v)`, which by duality is `min_λ max_j (r − λV)[j]` over
mixtures λ of the rivals. Any `w` bounds it from below and any λ from above, so every answer is
checked. The programmes have `d + 1` rows, so a call to a solver would cost far more than solving
one: the simplex method runs on all of them at once, and HiGHS takes any that it leaves open.
"""

from typing import NamedTuple

import numpy as np

from morl.metrics.arrays import Floats, blocks

_GAP = 1e-13
_PIVOT = 1e-10
_MOST_PAIRS_IN_A_PLANE = 10**5


class Margins(NamedTuple):
    """For each point, a margin that it reaches and the weights under which it does."""

    values: Floats
    weights: Floats


def find_margins(points: Floats, rivals: Floats, *, floor: float | None = None) -> Margins:
    """Solve the programmes, for values of about unit size.

    A point's search stops early once its margin is proved to be below `floor`; without a floor,
    below that of some other point. All other margins are exact.
    """
    values, weights = np.empty(len(points)), np.empty(points.shape)
    d = points.shape[1]
    if d == 2 and len(points) * len(rivals) > _MOST_PAIRS_IN_A_PLANE:
        return _margins_in_a_plane(points, rivals)
    cutoff = -np.inf if floor is None else floor
    for block in blocks(len(points), max(len(rivals), d * d) // 8 + 1):
        values[block], weights[block] = _solve(points[block], rivals, cutoff, floor is None)
        if floor is None:
            cutoff = max(cutoff, values[block].max())
    return Margins(values, weights)


def _margins_in_a_plane(points: Floats, rivals: Floats) -> Margins:
    """The margin lies along the diagonal, so bisection finds the edge of the hull that sets it."""
    hull: list[list[float]] = []
    for x, y in rivals[np.lexsort(rivals.T[::-1])].tolist():
        while hull and hull[-1][1] <= y:
            hull.pop()
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (x1 - x0) * (y - y1) < (y1 - y0) * (x - x1):
                break
            hull.pop()
        hull.append([x, y])
    corners = np.array(hull)
    normals = np.vstack([[0, 1], np.abs(np.diff(corners, axis=0))[:, ::-1], [1, 0]])
    edges = (corners[:, 0] - corners[:, 1]).searchsorted(points[:, 0] - points[:, 1])
    weights = normals[edges] / normals[edges].sum(axis=1, keepdims=True)
    return Margins((weights * (points - corners[(edges - 1).clip(0)])).sum(axis=1), weights)


def _solve(points: Floats, rivals: Floats, cutoff: float, only_largest: bool) -> Margins:
    """Minimise t subject to λV + t − slack = r and Σλ = 1, for each point r."""
    (m, d), n = points.shape, len(rivals)
    # The constraint matrix by columns: λ, then the slacks, then t.
    columns = np.zeros((n + d + 1, d + 1))
    columns[:n, :d], columns[:n, d] = rivals, 1.0
    columns[n:-1, :d] = -np.eye(d)
    columns[-1, :d] = 1.0
    targets = np.column_stack([points, np.ones(m)])

    # Start from the nearest rival, with t in the place of the slack of its worst objective.
    nearest = (points @ rivals.T - 0.5 * (rivals**2).sum(axis=1)).argmax(axis=1)
    basis = np.tile(n + np.arange(d + 1), (m, 1))
    basis[np.arange(m), (points - rivals[nearest]).argmax(axis=1)] = nearest

    lower, upper = np.full(m, -np.inf), np.full(m, np.inf)
    witness = np.full((m, d), 1 / d)
    live = np.arange(m)
    for _ in range(50 + 20 * d):
        try:
            inverse = np.linalg.inv(columns[basis[live]])
        except np.linalg.LinAlgError:
            break
        amounts = np.einsum("mi,mij->mj", targets[live], inverse)[:, :d].clip(min=0)
        prices = inverse[:, :, d]

        shares = np.where(basis[live, :d] < n, amounts, 0.0)
        mixture = np.einsum("mk,mkj->mj", shares, columns[basis[live, :d]])
        shortfall = (points[live] - mixture[:, :d] / mixture[:, d:]).max(axis=1)
        upper[live] = np.minimum(upper[live], shortfall)

        weights = prices[:, :d].clip(min=0)
        weights /= weights.sum(axis=1, keepdims=True)
        scores = weights @ rivals.T
        strongest = scores.argmax(axis=1)
        reached = (weights * (points[live] - rivals[strongest])).sum(axis=1)
        better = reached > lower[live]
        lower[live[better]], witness[live[better]] = reached[better], weights[better]
        if only_largest:
            cutoff = max(cutoff, lower.max())

        # A negative weight is mended first; then the rival that is best under the weights enters.
        negative = prices[:, :d].min(axis=1) < -_GAP / d
        entering = np.where(negative, n + prices[:, :d].argmin(axis=1), strongest)
        direction = np.einsum("mi,mij->mj", columns[entering], inverse)[:, :d]
        # The small addition prefers the largest pivot among degenerate ties.
        ratios = np.where(
            direction > _PIVOT, (amounts + 1e-15) / direction.clip(min=_PIVOT), np.inf
        )
        basis[live, ratios.argmin(axis=1)] = entering
        going = (upper[live] - lower[live] > _GAP) & (upper[live] >= cutoff)
        going &= np.isfinite(ratios.min(axis=1))
        live = live[going]
        if not live.size:
            break

    for row in np.flatnonzero((upper - lower > 100 * _GAP) & (upper >= cutoff)):
        differences = points[row] - rivals
        weight = _highs_weights(differences)
        if (margin := (differences @ weight).min()) > lower[row]:
            lower[row], witness[row] = margin, weight
    return Margins(lower, witness)


def _highs_weights(differences: Floats) -> Floats:
    """The weights that maximise the least entry of `differences @ w`."""
    from scipy.optimize import linprog

    n, d = differences.shape
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    for options in (tight, {}):
        result = linprog(
            np.r_[np.zeros(d), -1.0],
            A_ub=np.column_stack([-differences, np.ones(n)]),
            b_ub=np.zeros(n),
            A_eq=[np.r_[np.ones(d), 0.0]],
            b_eq=[1.0],
            bounds=[(0, None)] * d + [(None, None)],
            options=options,
        )
        if result.success:
            weights = result.x[:d].clip(min=0)
            return np.asarray(weights / weights.sum())
    raise ArithmeticError(f"HiGHS failed on a feasible, bounded programme: {result.message}")
