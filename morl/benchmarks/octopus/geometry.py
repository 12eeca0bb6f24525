"""An arm's shape as a `(pairs, 2)` array of complex points: the upper node, then the lower."""

import numpy as np

from morl.core.arrays import Array, Floats


def muscle_lengths(points: Array) -> Floats:
    """For each compartment: the upper muscle, the transverse one and the lower one."""
    along = abs(np.diff(points, axis=0))
    return np.column_stack([along[:, 0], abs(points[1:, 0] - points[1:, 1]), along[:, 1]])


def areas(points: Array) -> Floats:
    one, other = points[1:, 1] - points[:-1, 0], points[1:, 0] - points[:-1, 1]
    return np.asarray(abs(one.real * other.imag - one.imag * other.real) / 2)


def corners(points: Array) -> Floats:
    """Each compartment's outline, as `(compartments, 4, 2)` coordinates."""
    cycle = np.column_stack([points[:-1, 0], points[1:, 0], points[1:, 1], points[:-1, 1]])
    return np.stack([cycle.real, cycle.imag], axis=-1)


def free_points(observation: Floats) -> Array:
    """Every pair of nodes but the base."""
    nodes = observation[2:].reshape(2, -1, 4)
    return np.asarray(nodes[..., 0] + 1j * nodes[..., 1]).T


def reach(points: Array) -> float:
    """The length of the arm's midline."""
    return float(abs(np.diff(points.mean(axis=1))).sum())
