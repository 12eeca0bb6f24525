import numpy as np
import pytest

import morl
from morl import metrics
from morl.benchmarks import CollectingTraveller
from tests.reference.oracles import assert_earned_in_gymnasium, assert_policies_earn, traveller


def random_returns(instance, count=4000):
    """Episodes that drift toward the goal, many of them at full speed."""
    envs, rng = morl.make_vector_env(instance, count), np.random.default_rng(0)
    envs.reset(seed=0)
    totals, going = np.zeros((count, instance.n_objectives)), np.ones(count, dtype=bool)
    for step in range(instance.horizon):
        _, rewards, terminated, _, _ = envs.step(rng.normal(0.5, 0.8, (count, 2)))
        totals += going[:, None] * instance.gamma**step * rewards
        going &= ~terminated
    return totals


def test_a_detour_in_closed_form():
    # Inside the diamond around (0, 3), y > 2 and x < 1: three steps there, and three to the goal.
    instance = traveller(continuous=True, resources=[{"x": 0, "y": 3, "type": 0}])
    front = morl.reference_front(instance)
    assert front.values.tolist() == [[-3, 0], [-6, 1]]
    assert front.error <= 1


@pytest.mark.parametrize("keys", [{}, {"gamma": 0.8}, {"max_pickups": 1}, {"pick_up": False}])
def test_no_route_passes_the_bound(keys):
    family = CollectingTraveller(
        continuous=True, n_resources=3, amounts=(0.2, 3), horizon=7, **keys
    )
    for instance in family.sample(2):
        tried, front = random_returns(instance), morl.reference_front(instance)
        assert metrics.additive_epsilon(front.values, tried) <= front.error + 1e-9
        assert_policies_earn(instance, front)
    hull = morl.reference_front(instance, "convex")
    assert metrics.max_utility_loss(hull.values, tried) <= hull.error + 1e-9


def test_under_failures_the_points_are_estimates_with_a_bound():
    instance = traveller(continuous=True, failure=0.3, horizon=20)
    front = morl.reference_front(instance)
    assert 0 < front.error < 2
    assert 0 < front.standard_errors.max() < 0.1
    assert front.values[:, 1:].max(axis=0) == pytest.approx([1, 1], abs=0.02)
    assert_earned_in_gymnasium(instance, front.policies[-1], front.values[-1])


@pytest.mark.parametrize("axis", [0, 1])
def test_no_policy_beats_the_reference_by_rounding(axis):
    sides = dict(zip(["width", "height"], np.roll([4, 1], axis).tolist(), strict=True))
    field = {"domain": "traveller", "continuous": True, **sides}
    field["resources"] = [{"x": 0, "y": 0, "type": 0}]
    plan = morl.extend.Plan(np.roll([[np.nextafter(1, 0), 0], [1, 0]], axis, axis=1))
    assert morl.evaluate(field, plan).value.tolist() == [-4, 1]
    assert [-4, 1] in morl.reference_front(field).values.tolist()
