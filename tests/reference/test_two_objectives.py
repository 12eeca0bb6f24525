import numpy as np
import pytest

import morl
from morl import metrics
from morl.core.tabular import tabular_model
from morl.reference.sets.two_objectives import two_objective_front
from tests.reference.models import assert_within, random_arrays, slippery_treasure
from tests.reference.oracles import assert_earned_in_gymnasium, traveller


def assert_some_policies_earn(instance, front):
    rows = np.unique(np.linspace(0, len(front) - 1, 6).astype(int))
    earned = [morl.evaluate(instance, front.policies[row]).value for row in rows]
    np.testing.assert_allclose(earned, front.values[rows], atol=1e-9)


@pytest.mark.parametrize(("acyclic", "horizons"), [(False, [1, 3, 3, 4]), (True, [3, 4, None, 50])])
def test_exact_and_thinned_sets_match_enumeration(acyclic, horizons):
    rng, shares = np.random.default_rng(0), []
    for number in range(80):
        arrays = random_arrays(rng, 2, 5, horizons[number % 4], acyclic, 1 + (number % 4 == 1))
        model, truth = tabular_model(arrays.instance), arrays.enumerated_front()
        for width in None, 2, 5, 30:
            front = two_objective_front(model, width, 10**9)
            assert width or front.error == 0
            assert_within(front, truth)
            if front.error:
                shares.append(metrics.additive_epsilon(front.values, truth) / front.error)
        assert_some_policies_earn(arrays.instance, front)
    assert len(shares) > 60
    assert max(shares) > 0.5


@pytest.mark.parametrize(
    ("columns", "points", "volume"), [(4, 56, 88.9371), (5, 3294, 134.4905), (6, 31288, 252.5668)]
)
def test_slippery_treasure_has_the_fronts_of_integer_arithmetic(columns, points, volume):
    instance = slippery_treasure(columns).instance
    front = morl.reference_front(instance)
    assert (len(front), front.error) == (points, 0)
    assert metrics.hypervolume(front.values, [-25, 0]) == pytest.approx(volume, abs=1e-4)
    assert front.policies[0].edge_targets is front.policies[-1].edge_targets
    assert_some_policies_earn(instance, front)


@pytest.mark.slow
def test_ten_columns_are_bounded_closely():
    instance = slippery_treasure(10).instance
    front = morl.reference_front(instance)
    assert 0 < front.error <= 0.1
    assert metrics.hypervolume(front.values, [-25, 0]) >= 1511.3
    assert_some_policies_earn(instance, front)
    assert_earned_in_gymnasium(instance, front.policies[1000], front.values[1000])


def test_endless_episodes_and_too_much_work_are_refused():
    keys = {"resources": [{"x": 1, "y": 2, "type": 0}], "failure": 0.2, "gamma": 0.9}
    with pytest.raises(morl.TooLargeError, match="for ever"):
        two_objective_front(tabular_model(traveller(**keys, horizon=None)), 8, 10**9)
    with pytest.raises(morl.TooLargeError, match="too much work"):
        two_objective_front(tabular_model(traveller(**keys, horizon=10**9)), 8, 10**9)
