"""Cuts loops out of a walk: it rejoins the best route known to each observation that it meets."""

from typing import NamedTuple

import numpy as np

from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel

PARENT, ACTION, LENGTH = range(3)


class Routes(NamedTuple):
    """Routes from the start, each one action longer than its parent. Route 0 is empty."""

    steps: Ints  # (capacity, 3)
    values: Floats  # (capacity, d): the discounted return along each
    best: Ints  # per observation: the best route to it, or 0 or less than `floor` for none
    size: Ints  # the routes in use, and the floor under which they are forgotten


def new_routes(capacity: int, n_observations: int, d: int) -> Routes:
    steps, best = np.zeros((capacity, 3), dtype=np.int64), np.zeros(n_observations, dtype=np.int64)
    return Routes(steps, np.zeros((capacity, d)), best, np.array([1, 1]))


def actions_of(routes: Routes, route: int) -> Ints:
    actions = np.zeros(routes.steps[route, LENGTH], dtype=np.int64)
    for step in reversed(range(len(actions))):
        route, actions[step] = routes.steps[route, :LENGTH]
    return actions


@kernel
def splice(routes: Routes, seen: Ints, actions: Ints, rewards: Floats, gamma: float) -> int:
    """The route that a walk comes to without its detours. `seen[t]` numbers what step t saw."""
    steps, values, best, size = routes
    if size[0] + len(actions) > len(steps):
        size[0] = size[1] = 1
        best[:] = 0
    route = 0
    for t in range(len(actions)):
        new, length = size[0], steps[route, LENGTH]
        steps[new, PARENT], steps[new, ACTION], steps[new, LENGTH] = route, actions[t], length + 1
        discount = gamma**length
        for j in range(values.shape[1]):
            values[new, j] = values[route, j] + discount * rewards[t, j]
        observation = seen[t + 1] if t + 1 < len(actions) else -1
        if observation >= 0:
            known = 0 if observation == seen[0] else best[observation]
            exists = observation == seen[0] or known >= size[1]
            if exists and steps[known, LENGTH] <= length + 1:
                as_good = True
                for j in range(values.shape[1]):
                    slack = 1e-12 * abs(values[new, j])
                    as_good = as_good and values[known, j] + slack >= values[new, j]
                if as_good:
                    route = known
                    continue
            if not exists or steps[known, LENGTH] >= length + 1:
                best[observation] = new
        route = new
        size[0] += 1
    return route
