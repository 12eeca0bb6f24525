"""The Traveller's rules and optimal values in plain Python, sharing no code with the package."""

from collections import defaultdict
from functools import cache

import numpy as np
from hypothesis import strategies as st

import morl

STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
START = (0, 0, frozenset())


def traveller(**keys):
    return morl.instance_from_dict({"domain": "traveller", **keys})


@st.composite
def travellers(draw, side=4, resources=4, **settings):
    """Small instances; a setting is a list to choose from."""
    width, height = draw(st.integers(1, side)), draw(st.integers(1, side))
    placed = [
        {
            "x": draw(st.integers(0, width - 1)),
            "y": draw(st.integers(0, height - 1)),
            "type": draw(st.integers(0, min(number, 1))),
            "reward": draw(st.sampled_from([1, 0.1, 0.2, 0.3, 2.7, 0, (0.5, 2)])),
        }
        for number in range(draw(st.integers(0, resources)))
    ]
    options = {"actions": ["small", "tiny", "full"], "max_pickups": [None, 1, 2], **settings}
    keys = {key: draw(st.sampled_from(values)) for key, values in options.items()}
    if not keys.get("pick_up", True):
        keys["max_pickups"] = None
    return traveller(width=width, height=height, resources=placed, **keys)


def plain_rules(instance):
    """`outcomes(state)` lists, for each action, its (chance, next state or None, mean reward)."""
    moves = STEPS[: {"tiny": 2, "small": 4, "full": 8}[instance.actions]]
    slips = [((0, 0), 1 - instance.failure)] + [(m, instance.failure / len(moves)) for m in moves]
    goal = instance.width - 1, instance.height - 1

    def land(x, y, emptied):
        cell = min(max(x, 0), goal[0]), min(max(y, 0), goal[1])
        reward = [-1.0] + [0.0] * instance.n_types
        here = [each for each in instance.resources if (each.x, each.y) == cell]
        if here and cell not in emptied and len(emptied) != instance.max_pickups:
            for each in here:
                reward[1 + each.type] += np.mean(each.reward)
            emptied = emptied | {cell} if instance.pick_up else emptied
        return None if cell == goal else (*cell, emptied), np.array(reward)

    @cache
    def outcomes(state):
        x, y, emptied = state
        return [
            [(p, *land(x + dx + ex, y + dy + ey, emptied)) for (ex, ey), p in slips if p > 0]
            for dx, dy in moves + ([] if instance.pick_up else [(0, 0)])
        ]

    return outcomes


def undominated(points):
    points = np.unique(np.round(points, 10), axis=0)
    return points[(points[:, None] <= points[None]).all(axis=2).sum(axis=1) == 1]


def plain_search(instance):
    """The Pareto front without chance, by trying every action at every (cell, set, time)."""
    outcomes, finished = plain_rules(instance), []
    layer = {START: np.zeros((1, instance.n_objectives))}
    for time in range(instance.horizon):
        reached = defaultdict(list)
        for state, values in layer.items():
            for [(_, successor, reward)] in outcomes(state):
                target = finished if successor is None else reached[successor]
                target.extend(values + instance.gamma**time * reward)
        layer = {state: undominated(values) for state, values in reached.items()}
    return undominated([*finished, *(value for values in layer.values() for value in values)])


def assert_same_points(found, expected):
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape
    distances = np.abs(found[:, None] - expected[None]).max(axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-8


def assert_policies_earn(instance, front):
    earned = [morl.evaluate(instance, policy).value for policy in front.policies]
    np.testing.assert_allclose(earned, front.values, atol=1e-9)
