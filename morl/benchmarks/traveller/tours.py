"""The exact front of an undiscounted Traveller, from the shortest tour of each set of sites.

A site is a cell with resources. Without failures or discounting the rewards depend only on the set
of sites emptied, and Held and Karp's recurrence gives the shortest tour of every set.
"""

from typing import NamedTuple

import numpy as np

from morl.benchmarks.traveller.instance import MOVE_COUNTS, MOVES, TravellerInstance
from morl.core.arrays import Floats, Ints
from morl.core.compile.kernel import kernel
from morl.core.finite_policies import Plan
from morl.core.solutions import FrontKind, SolutionSet
from morl.reference.selection import front_rows

MAX_SITES = 22
_FAR = 2**29
_UP, _RIGHT, _DOWN = range(3)


class Field(NamedTuple):
    places: Ints  # the sites, then the start, then the goal
    n_moves: int
    horizon: int


def tour_front(instance: TravellerInstance, kind: FrontKind) -> SolutionSet | None:
    """The exact front, or None where the number of sites or the limit on pick-ups rules it out."""
    goal = instance.width - 1, instance.height - 1
    paid = {goal: np.zeros(instance.n_objectives)}
    for each in instance.resources:
        amounts = paid.setdefault((int(each.x), int(each.y)), np.zeros(instance.n_objectives))
        amounts[1 + each.type] += each.mean_reward
    at_goal = paid.pop(goal)
    n = len(paid)
    if n > MAX_SITES or (instance.max_pickups or n + 1) < n + at_goal.any():
        return None

    horizon = min(instance.horizon or _FAR, _FAR - 1)
    field = Field(np.array([*paid, (0, 0), goal]), MOVE_COUNTS[instance.actions], horizon)
    legs = np.empty((n + 2, n + 2), dtype=np.int32)
    arrivals, lengths = np.empty((2**n, n), dtype=np.int32), np.empty(2**n, dtype=np.int32)
    _measure_tours(field, legs, arrivals, lengths)
    sets, values = _tour_values(lengths, np.array([*paid.values(), at_goal]), horizon)
    rows = front_rows(values, kind)
    plans = tuple(Plan(_route(field, legs, arrivals, lengths, chosen)) for chosen in sets[rows])
    return SolutionSet(values[rows], plans, kind, error=0.0, method="shortest tours")


@kernel
def _leg(field: Field, origin: int, target: int) -> int:
    """The fewest steps between two places. The goal is a corner, so it is never in the way."""
    places = field.places
    east, north = places[target, 0] - places[origin, 0], places[target, 1] - places[origin, 1]
    one_way = field.n_moves == 2
    if east == 0 and north == 0:  # a bump into a wall collects on the start
        return _FAR if one_way and places[-1, 0] > 0 and places[-1, 1] > 0 else 1
    if one_way and (east < 0 or north < 0):
        return _FAR
    return int(max(abs(east), abs(north)) if field.n_moves == 8 else abs(east) + abs(north))


@kernel
def _measure_tours(field: Field, legs: Ints, arrivals: Ints, lengths: Ints) -> None:
    """Fill in when a tour of each set can end on each site, and when it can be at the goal."""
    n = arrivals.shape[1]
    for target in range(n + 2):
        for origin in range(n + 2):
            legs[target, origin] = _leg(field, origin, target)
    lengths[0] = legs[n + 1, n]
    for site in range(n):
        arrivals[0, site] = _FAR
    for chosen in range(1, len(lengths)):
        lengths[chosen] = _FAR
        for site in range(n):
            arrivals[chosen, site] = _FAR
            if chosen >> site & 1:
                before = chosen ^ (1 << site)
                soonest = np.int32(_FAR if before else legs[site, n])
                for last in range(n):
                    soonest = min(soonest, np.int32(arrivals[before, last] + legs[site, last]))
                if soonest <= field.horizon:
                    arrivals[chosen, site] = soonest
                    lengths[chosen] = min(lengths[chosen], soonest + legs[n + 1, site])


@kernel(allocates=True)
def _tour_values(lengths: Ints, paid: Floats, horizon: int) -> tuple[Ints, Floats]:
    """The sets whose tours cannot take in one more site for free, and their values."""
    n, count = len(paid) - 1, 0
    sets = np.empty(len(lengths), dtype=np.int64)
    for chosen in range(len(lengths)):
        full = lengths[chosen] < _FAR
        for site in range(n):
            if not chosen >> site & 1 and lengths[chosen | 1 << site] <= lengths[chosen]:
                full = False
        if full:
            sets[count] = chosen
            count += 1
    values = np.zeros((count, paid.shape[1]))
    for row in range(count):
        length = lengths[sets[row]]
        values[row, 0] = -min(length, horizon)
        for site in range(n + 1):
            if sets[row] >> site & 1 or (site == n and length <= horizon):
                for objective in range(1, paid.shape[1]):
                    values[row, objective] += paid[site, objective]
    return sets[:count], values


@kernel(allocates=True)
def _route(field: Field, legs: Ints, arrivals: Ints, lengths: Ints, chosen: int) -> Ints:
    """The actions of a set's shortest tour, traced back from the goal."""
    n, time = arrivals.shape[1], lengths[chosen]
    actions, target = np.empty(time, dtype=np.int64), n + 1
    while target != n:
        origin = 0
        while origin < n and arrivals[chosen, origin] + legs[target, origin] != time:
            origin += 1
        _walk(field, origin, target, actions[time - legs[target, origin] : time])
        time, target, chosen = time - legs[target, origin], origin, chosen & ~(1 << origin)
    return actions[: field.horizon]


@kernel
def _walk(field: Field, origin: int, target: int, actions: Ints) -> None:
    places = field.places
    east, north = places[target, 0] - places[origin, 0], places[target, 1] - places[origin, 1]
    if east == 0 and north == 0:
        actions[0] = _DOWN if field.n_moves > 2 else _RIGHT if places[-1, 0] == 0 else _UP
        return
    for step in range(len(actions)):
        x, y = min(max(east, -1), 1), min(max(north, -1), 1)
        if field.n_moves < 8 and x != 0 and y != 0:
            x, y = (x, 0) if x < 0 or y > 0 else (0, y)  # left and down first, to miss the goal
        for action in range(field.n_moves):
            if MOVES[action][0] == x and MOVES[action][1] == y:
                actions[step] = action
        east, north = east - x, north - y
