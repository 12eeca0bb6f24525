"""Plain, slow answers to hold the metrics against, and awkward sets to ask them about."""

import itertools

import numpy as np
from scipy.optimize import linprog

KINDS = ("normal", "sphere", "grid", "plane", "traveller", "clusters", "flat")


def awkward_set(kind, n, d, seed):
    rng = np.random.default_rng([seed, n, d])
    if kind == "normal":
        return rng.normal(size=(n, d))
    if kind == "sphere":
        points = np.abs(rng.normal(size=(n, d)))
        return points / np.linalg.norm(points, axis=1, keepdims=True)
    if kind == "grid":
        return rng.integers(0, 4, size=(n, d)).astype(float)
    if kind == "plane":  # every point ties under equal weights, up to rounding
        return rng.multinomial(7, np.ones(d) / d, size=n) * 0.1
    if kind == "traveller":  # a detour of two steps for each resource, or a little more
        taken = rng.integers(0, 4, size=(n, d - 1))
        return np.column_stack([-12 - 2 * (taken.sum(1) + rng.integers(0, 2, n)), taken * 0.3])
    if kind == "clusters":
        centres = awkward_set("sphere", max(n // 5, 1), d, seed)
        noise = rng.normal(size=(n, d)) * 10.0 ** rng.integers(-16, -11, size=(n, 1))
        return centres[rng.integers(len(centres), size=n)] + noise
    points = awkward_set("sphere", n, d, seed)  # "flat": a constant and a repeated objective
    points[:, -1] = points[:, 0]
    points[:, d // 2] = 5.0
    return points


def rows(points):
    return sorted(map(tuple, np.asarray(points, dtype=float).tolist()))


def plain_front(points):
    distinct = np.unique(points, axis=0)
    return np.array([p for p in distinct if (distinct >= p).all(axis=1).sum() == 1])


def margin(point, rivals):
    """max over w of min over rivals of w · (point − rival), by one linear programme."""
    n, d = rivals.shape
    result = linprog(
        np.r_[np.zeros(d), -1],
        A_ub=np.column_stack([rivals - point, np.ones(n)]),
        b_ub=np.zeros(n),
        A_eq=[np.r_[np.ones(d), 0]],
        b_eq=[1],
        bounds=[(0, None)] * d + [(None, None)],
    )
    return -result.fun


def plain_corners(points):
    """Solve for every choice of d among the points' planes and the simplex's walls."""
    n, d = points.shape
    planes = np.block([[points, -np.ones((n, 1))], [-np.eye(d), np.zeros((d, 1))]])
    found = set()
    for chosen in itertools.combinations(range(n + d), d):
        system = np.vstack([planes[list(chosen)], np.r_[np.ones(d), 0]])
        if abs(np.linalg.det(system)) > 1e-9:
            corner = np.linalg.solve(system, np.eye(d + 1)[-1])
            if (planes @ corner).max() < 1e-9:
                found.add(tuple(corner[:d].round(7) + 0.0))
    return sorted(found)


def volume_mean(points):
    """The mean best linear value, from the volume of the region above the surface."""
    from scipy.spatial import ConvexHull
    from scipy.special import factorial

    d = points.shape[1]
    corners = np.array(plain_corners(points))
    top = points.max() + 1
    floor = np.column_stack([corners[:, :-1], (corners @ points.T).max(axis=1)])
    lid = np.column_stack([np.eye(d)[:, :-1], np.full(d, top)])
    return top - ConvexHull(np.vstack([floor, lid]), qhull_options="QJ").volume * factorial(d - 1)
