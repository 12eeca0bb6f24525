import json

import pytest
from hypothesis import given, settings

import morl
from morl.core.tabular import tabular_model
from morl.reference.paths import search_paths
from tests.reference.oracles import (
    assert_policies_earn,
    assert_same_points,
    plain_search,
    traveller,
    travellers,
)


def test_the_authors_problems_match_by_both_methods(conformance_data):
    for problem in json.loads((conformance_data / "traveller/problems.json").read_text()):
        instance = morl.instance_from_dict(problem["instance"])
        for kind, key in ("pareto", "pareto_front"), ("convex", "convex_coverage_set"):
            front = morl.reference_front(instance, kind)
            assert (front.kind, front.error) == (kind, 0)
            assert_same_points(front.values, problem[key])
            assert_same_points(search_paths(tabular_model(instance), kind).values, problem[key])
            assert_policies_earn(instance, front)


@settings(max_examples=150)
@given(travellers(horizon=[14, 1, 2, 3, 5, 7]))
def test_shortest_tours_match_plain_search(instance):
    front = morl.reference_front(instance)
    assert_same_points(front.values, plain_search(instance))
    assert_policies_earn(instance, front)


@given(travellers(side=3, horizon=[7, 1, 3], gamma=[0.9, 0.5, 1], pick_up=[False, True]))
def test_discounts_and_resources_left_in_place_match_plain_search(instance):
    front = morl.reference_front(instance)
    assert front.error == 0
    assert_same_points(front.values, plain_search(instance))
    assert_policies_earn(instance, front)


def test_sums_that_differ_by_rounding_are_no_trade_off():
    near = {"x": 1, "y": 1, "type": 0, "reward": 0.3}
    far = [{"x": 0, "y": 0, "type": 0, "reward": reward} for reward in (0.1, 0.2)]
    front = morl.reference_front(traveller(resources=[near, *far], max_pickups=1))
    assert front.values.tolist() == [[-6, 0.3]]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [({"kind": "convx"}, "did you mean 'convex'"), ({"tolerance": 0}, "tolerance=0")],
)
def test_bad_arguments_are_named(keys, complaint):
    with pytest.raises(morl.InputError, match=complaint):
        morl.reference_front(traveller(), **keys)
