"""The linear programme over the shares of a few vertices."""

import math
from typing import TypeAlias

import numpy as np
from scipy.optimize import linprog

from morl.core.arrays import Floats
from morl.evaluation.constraints import Constraint

_ACCURACY = {
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "presolve": False,
}

Planes: TypeAlias = Floats
"""`(k, d + 1)`: each row holds a plane's slopes, and then its height at the origin."""


def heights(planes: Planes, points: Floats) -> Floats:
    """`(..., k)` for `(..., d)` points."""
    return np.asarray(points @ planes[:, :-1].T + planes[:, -1])


def best_point(
    values: Floats, planes: Planes, within: Constraint | None
) -> tuple[Floats, Floats] | None:
    """The shares that maximise the least of the planes, and the plane that proves it."""
    if not len(planes):
        return None
    bounded, least = (within.bounded, within.least) if within else ([], np.zeros(0))
    if len(planes) + len(bounded) > 2:
        return _by_simplex(values, planes, bounded, least)
    if not bounded:
        return _on_an_edge(values, planes[0], planes[-1] - planes[0], 1.0)
    # A bound at the edge of the hull may lie past it by rounding.
    slack = np.append(np.eye(values.shape[1])[bounded], -min(least[0], values[:, bounded].max()))
    return _on_an_edge(values, planes[0], slack, math.inf)


def _on_an_edge(values: Floats, plane: Floats, slack: Floats, most: float) -> tuple[Floats, Floats]:
    """With one multiplier, of at most `most`, the optimum is where an edge has no `slack`.

    That takes a few sweeps, where a call of HiGHS costs more than a small instance's whole front.
    """
    (gains, room), shares = heights(np.array([plane, slack]), values).T, np.zeros(len(values))
    short, roomy = gains.argmax(), (room if math.isinf(most) else gains + most * room).argmax()
    if room[short] >= 0 or room[roomy] < 0:
        row, multiplier = (short, 0.0) if room[short] >= 0 else (roomy, most)
        shares[row] = 1.0
        return shares, plane + multiplier * slack
    tried = set()
    while (short, roomy) not in tried:
        tried.add((short, roomy))
        multiplier = np.clip((gains[short] - gains[roomy]) / (room[roomy] - room[short]), 0, most)
        if (worth := gains + multiplier * room).max() > worth[[short, roomy]].max():
            row = worth.argmax()
            short, roomy = (row, roomy) if room[row] < 0 else (short, row)
    shares[[short, roomy]] = np.array([room[roomy], -room[short]]) / (room[roomy] - room[short])
    return shares, plane + multiplier * slack


def _by_simplex(
    values: Floats, planes: Planes, bounded: list[int], least: Floats
) -> tuple[Floats, Floats] | None:
    """The variables are the shares, the point in units of the vertices' ranges, and the height."""
    (n, d), k = values.shape, len(planes)
    span = np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0), 1.0)
    origin = values.min(axis=0) - span  # HiGHS takes entries near 0 for 0
    slopes, levels = planes[:, :-1] * span, heights(planes, origin)
    unit = np.median(abs(slopes).max(axis=1)) or 1.0
    rows = np.zeros((k + len(bounded), n + d + 1))
    rows[:k, n:-1], rows[:k, -1], rows[k:, n:-1] = -slopes / unit, 1.0, -np.eye(d)[bounded]
    sums = np.zeros((d + 1, n + d + 1))
    sums[:d, :n], sums[:d, n:-1], sums[d, :n] = ((values - origin) / span).T, -np.eye(d), 1.0
    limits = np.r_[(levels - np.median(levels)) / unit, (origin[bounded] - least) / span[bounded]]
    costs, ranges = np.zeros(n + d + 1), np.tile([0.0, np.inf], (n + d + 1, 1))
    costs[-1], ranges[n:, 0] = -1.0, -np.inf
    solved = linprog(costs, rows, limits, sums, np.eye(d + 1)[-1], ranges, options=_ACCURACY)
    if not solved.success:
        return None
    shares, duals = solved.x[:n].clip(min=0), (-solved.ineqlin.marginals).clip(min=0)
    multipliers = duals[k:] * unit / span[bounded]
    plane = duals[:k] / duals[:k].sum() @ planes
    np.add.at(plane, bounded, multipliers)
    plane[-1] -= multipliers @ least
    return shares / shares.sum(), plane
