"""The most of one objective over a hull, subject to bounds on others."""

import numpy as np

from morl.core.arrays import Floats
from morl.evaluation.constraints import Constraint
from morl.reference.mixing.concave import least_of, maximise
from morl.reference.mixing.hull import Found, Hull


def best_within(hull: Hull, constraint: Constraint) -> Found:
    """If no point is feasible: the best in the order of the bounds, or else the nearest.

    The `error` of the nearest is that of its violation.
    """
    if constraint.ordered:
        return in_order(hull, constraint)[-1]
    axes = np.eye(hull.values.shape[1])
    slack = least_of(axes[constraint.bounded], -constraint.least)
    nearest = maximise(hull, slack, enough=0.0)
    if constraint.shortfalls(hull.point(nearest.shares)).any():
        return nearest
    return _most_of(hull, constraint, nearest.shares)


def in_order(hull: Hull, constraint: Constraint) -> list[Found]:
    """Each bound in turn is approached as far as those before allow. The objective comes last."""
    stages: list[Found] = []
    for number, objective in enumerate([*constraint.bounded, constraint.maximise]):
        earlier = Constraint(objective, constraint.bounded[:number], constraint.least[:number])
        start = stages[-1].shares if stages else hull.shares(hull.values[:, objective].argmax())
        stages.append(_most_of(hull, earlier, start, np.append(constraint.least, np.inf)[number]))
    return stages


def _most_of(hull: Hull, constraint: Constraint, start: Floats, enough: float = np.inf) -> Found:
    """Each bound that `start` misses is lowered to it."""
    least = np.minimum(constraint.least, hull.point(start)[constraint.bounded])
    objective = least_of(np.eye(hull.values.shape[1])[[constraint.maximise]])
    return maximise(hull, objective, start, constraint._replace(least=least), enough)
