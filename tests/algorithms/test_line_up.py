"""Every multi-objective solver against the judge."""

import numpy as np
import pytest
from hypothesis import given, settings

import morl
from morl import metrics
from tests.reference.oracles import (
    assert_earned_in_gymnasium,
    assert_same_points,
    traveller,
    travellers,
)

CONVEX = ["chvi", "chvi-exact", "ols", "linear-q"]
PARETO = ["pareto-vi", "pql", "chebyshev-q", "nsga2", "momcts", "random-archive"]
SMALL = {"side": 3, "resources": 3, "gamma": [1, 0.8], "pick_up": [True, False]}


@pytest.mark.parametrize("solver", CONVEX + PARETO)
def test_the_contract(solver):
    morl.check_solver(solver, traveller(horizon=12))


@settings(max_examples=30)
@given(travellers(**SMALL, horizon=[7, 2]))
def test_exact_solvers_agree_with_the_judge_without_chance(instance):
    front = morl.reference_front(instance).values
    assert_same_points(morl.solve(instance, "pareto-vi").values, front)
    assert metrics.max_utility_loss(morl.solve(instance, "chvi-exact").values, front) < 1e-9
    assert metrics.max_utility_loss(morl.solve(instance, "ols").values, front) < 1e-4


@settings(max_examples=12)
@given(travellers(**SMALL, horizon=[4, 2], failure=[0.3]))
def test_chvi_agrees_with_the_judge_under_chance(instance):
    best, found = morl.reference_front(instance, "convex"), morl.solve(instance, "chvi-exact")
    assert metrics.max_utility_loss(found.values, best.values) < 1e-4
    assert metrics.max_utility_loss(best.values, found.values) <= best.error + 1e-9
    np.testing.assert_allclose(found.claimed, found.values, atol=1e-6)


@pytest.mark.parametrize(
    ("solver", "loss"),
    [
        *(("chvi-exact", 0.002), ("ols", 1e-4), ("chvi", 0.03), ("linear-q", 0.1)),
        *(("pareto-vi", 0.5), ("chebyshev-q", 0.5), ("nsga2", 1.5), ("momcts", 1.0)),
    ],
)
def test_under_chance_solvers_come_near_the_reference_and_never_pass_it(solver, loss):
    instance = traveller(failure=0.2, gamma=0.9, horizon=None)
    best, found = morl.reference_front(instance, "convex"), morl.solve(instance, solver)
    assert found.standard_errors is None
    assert metrics.max_utility_loss(found.values, best.values) < loss
    assert metrics.max_utility_loss(best.values, found.values) <= best.error
    assert_earned_in_gymnasium(instance, found.policies[-1], found.values[-1], 200)


@pytest.mark.parametrize(
    "keys", [{"failure": 0.3}, {"resources": [{"x": 1, "y": 1, "type": 0, "reward": [0, 2]}]}]
)
def test_momcts_claims_means_where_the_random_walk_claims_luck(keys):
    instance, excess = traveller(horizon=30, **keys), {}
    best = morl.reference_front(instance, "convex").values
    for solver in "momcts", "random-archive":
        excess[solver] = metrics.max_utility_loss(best, morl.solve(instance, solver).claimed)
    assert excess["momcts"] < excess["random-archive"] / 2


@pytest.mark.parametrize(
    ("solver", "options"),
    [("pql", {}), ("pql", {"selection": "cardinality", "epsilon": 0.4}), ("nsga2", {})],
)
def test_pareto_solvers_find_points_under_the_hull(solver, options):
    instance = morl.benchmarks.CollectingTraveller(
        n_resources=4, amounts=(0.2, 3), min_convexity_gap=0.3, gamma=0.95, horizon=50
    ).instance(0)
    front, found = (
        morl.reference_front(instance),
        morl.solve(instance, solver, steps=300_000, **options),
    )
    assert metrics.additive_epsilon(found.values, front.values) < 0.1


def test_pql_thins_fronts_that_never_stop_growing():
    found = morl.solve(traveller(pick_up=False, gamma=0.9), "pql", steps=30_000, max_set=8)
    assert 3 <= len(found) <= 8


@pytest.mark.parametrize("keys", [{"continuous": True}, {"observability": "partial"}])
def test_nsga2_serves_the_continuous_and_partial_variants(keys):
    instance = traveller(**keys)
    found = morl.solve(instance, "nsga2", steps=50_000).values
    assert metrics.additive_epsilon(found, morl.reference_front(instance).values) <= 0


@pytest.mark.parametrize(
    ("solver", "keys", "need"),
    [
        ("pql", {"failure": 0.1}, "deterministic moves"),
        ("pql", {"observability": "partial"}, "full observation"),
        ("ols", {"continuous": True}, "a finite instance"),
        ("linear-q", {"continuous": True}, "discrete actions"),
    ],
)
def test_refusals_name_what_is_needed(solver, keys, need):
    with pytest.raises(morl.UnsupportedError, match=need):
        morl.solve(traveller(**keys), solver)
