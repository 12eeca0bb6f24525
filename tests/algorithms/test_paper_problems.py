"""The interaction solvers on problems whose fronts are known."""

import json

import numpy as np
import pytest

import morl
from morl import metrics

# One resource may be taken; the pair of 0.4s lies under the hull.
CONCAVE = {
    "domain": "traveller",
    "width": 3,
    "height": 3,
    "max_pickups": 1,
    "resources": [
        {"x": 0, "y": 2, "type": 0},
        {"x": 2, "y": 0, "type": 1},
        {"x": 1, "y": 1, "type": 0, "reward": 0.4},
        {"x": 1, "y": 1, "type": 1, "reward": 0.4},
    ],
}
HULL = {(-4, 1, 0), (-4, 0, 1)}


def points(values):
    return set(map(tuple, np.round(values, 9).tolist()))


@pytest.mark.parametrize(
    ("solver", "settings", "expected"),
    [
        ("chvi", {}, HULL),
        ("chvi", {"exploration": "random"}, HULL),
        ("chvi", {"keep_ties": True}, HULL | {(-4, 0.4, 0.4)}),
        ("momcts", {}, HULL | {(-4, 0.4, 0.4)}),
        ("momcts", {"projection": "staircase"}, HULL | {(-4, 0.4, 0.4)}),
        ("momcts", {"share_nodes": False}, HULL | {(-4, 0.4, 0.4)}),
        ("momcts", {"cut_loops": False}, HULL | {(-4, 0.4, 0.4)}),
        ("momcts", {"share_nodes": False, "cut_loops": False}, HULL | {(-4, 0.4, 0.4)}),
        ("random-archive", {}, HULL | {(-4, 0.4, 0.4)}),
    ],
)
def test_each_solver_finds_the_front_that_it_seeks(solver, settings, expected):
    # With ties, the concave point counts: it is as fast as any, so best if only time matters.
    found = morl.solve(morl.instance_from_dict(CONCAVE), solver, steps=50_000, **settings)
    assert points(found.values) == expected
    np.testing.assert_allclose(found.claimed, found.values)


@pytest.fixture(scope="module")
def problems(conformance_data):
    listed = json.loads((conformance_data / "traveller" / "problems.json").read_text())
    return {
        each["name"]: (morl.instance_from_dict(each["instance"]), np.array(each["pareto_front"]))
        for each in listed
    }


@pytest.mark.parametrize("name", ["large_0", "large_6"])
def test_chvi_loses_no_utility_on_a_large_field_and_needs_ties_for_the_front(problems, name):
    instance, front = problems[name]
    hull = morl.solve(instance, "chvi", steps=30_000).values
    assert metrics.max_utility_loss(hull, front) == pytest.approx(0, abs=1e-9)
    assert metrics.additive_epsilon(hull, front) == 1
    assert points(morl.solve(instance, "chvi", steps=30_000, keep_ties=True).values) == points(
        front
    )


def test_momcts_finds_every_small_front(problems):
    for name in ["convex_hull", *(f"small_{number}" for number in range(10))]:
        instance, front = problems[name]
        assert points(morl.solve(instance, "momcts", steps=100_000).values) == points(front)


def test_momcts_beats_the_random_walk_on_a_large_field(problems):
    instance, front = problems["large_0"]
    hits = {
        solver: len(points(morl.solve(instance, solver, steps=500_000).values) & points(front))
        for solver in ("momcts", "random-archive")
    }
    assert hits["momcts"] >= len(front) / 2 > hits["random-archive"]
