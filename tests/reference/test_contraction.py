import numpy as np
import pytest
from hypothesis import given, settings

import morl
from morl import metrics
from morl.core.tabular import tabular_model
from morl.reference import acyclic, contraction
from morl.reference.acyclic import search_contracted
from morl.reference.paths import search_paths
from tests.reference.models import Arrays, assert_within
from tests.reference.oracles import (
    assert_policies_earn,
    assert_same_points,
    plain_search,
    traveller,
    travellers,
)


def rooms(rng):
    """Idle steps wander within a room. Any other step leads to a later room, or ends."""
    n, size, d = 15, 3, rng.integers(1, 4)
    floor = -rng.integers(0, 2, d) * rng.choice([0, 0.3, 1])
    transitions, rewards = np.zeros((n + 1, 3, n + 1)), np.zeros((n + 1, 3, d)) + floor
    for state, action in np.ndindex(n, 3):
        room = state - state % size
        if rng.random() < 0.6:
            transitions[state, action, room + rng.integers(size)] = 1
        else:
            transitions[state, action, min(n, room + rng.integers(size, 3 * size))] = 1
            rewards[state, action] += rng.choice([0, 0.1, 0.2, 1, 2.5], d)
    return Arrays(transitions, rewards, np.eye(n + 1)[0], rng.choice([1, 0.9, 0.5]), 14)


def test_random_rooms_match_enumeration_at_any_horizon():
    rng, solved = np.random.default_rng(0), 0
    for _ in range(300):
        arrays = rooms(rng)._replace(horizon=int(rng.integers(1, 15)))
        try:
            front = search_contracted(tabular_model(arrays.instance), "pareto")
        except morl.TooLargeError:  # an idle step within a room can close a cycle
            continue
        assert_within(front, arrays.enumerated_front())
        assert_policies_earn(arrays.instance, front)
        solved += 1
    assert solved > 250


@settings(max_examples=150)
@given(travellers(horizon=[14, 1, 2, 3, 5, 7, 9], gamma=[0.9, 0.5, 1]))
def test_travellers_match_plain_search(instance):
    front = search_contracted(tabular_model(instance), "pareto")
    assert_same_points(front.values, plain_search(instance))
    assert_policies_earn(instance, front)


@pytest.mark.parametrize("horizon", [None, 12, 17, 24, 1000])
@pytest.mark.parametrize("kind", ["pareto", "convex"])
def test_a_larger_field_matches_the_search_step_by_step(kind, horizon):
    keys = {"width": 7, "height": 7, "n_resources": 7, "n_types": 3, "amounts": (0.2, 3)}
    instance = morl.benchmarks.CollectingTraveller(**keys, gamma=0.9, horizon=horizon).instance(0)
    front = morl.reference_front(instance, kind)
    assert (front.kind, front.error, front.method) == (kind, 0, "search over contracted paths")
    assert_same_points(front.values, search_paths(tabular_model(instance), kind).values)
    assert_policies_earn(instance, front)


def test_a_longer_stretch_is_taken_to_put_off_a_penalty():
    transitions = np.eye(4)[[[2, 1], [2, 2], [3, 3], [3, 3]]]
    rewards = np.zeros((4, 2, 2))
    rewards[2] = 1, -1
    instance = morl.instance_from_arrays(transitions, rewards, terminal=[3], gamma=0.5)
    assert morl.reference_front(instance).values.tolist() == [[0.5, -0.5], [0.25, -0.25]]


def test_a_reward_that_recurs_is_left_to_the_search_step_by_step():
    instance = traveller(pick_up=False, gamma=0.9, horizon=8)
    with pytest.raises(morl.TooLargeError, match="over and over"):
        search_contracted(tabular_model(instance), "pareto")
    assert morl.reference_front(instance).method == "search over paths"


@pytest.mark.parametrize(
    ("module", "limit"),
    [(acyclic, "MAX_COMPARISONS"), (acyclic, "MAX_BYTES"), (contraction, "MAX_EDGES")],
)
def test_a_limit_hands_over_to_the_search_step_by_step(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 20)
    places = [{"x": n, "y": 3 - n, "type": n % 2} for n in range(4)]
    instance = traveller(resources=places, gamma=0.9, horizon=12)
    front = morl.reference_front(instance)
    assert (front.error, front.method) == (0, "search over paths")
    assert metrics.additive_epsilon(front.values, plain_search(instance)) < 1e-9
