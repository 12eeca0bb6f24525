import numpy as np
import pytest

from morl import metrics
from morl.errors import InputError, TooLargeError
from morl.metrics import pruning
from tests.metrics.oracles import KINDS, awkward_set, margin, plain_corners, plain_front, rows


def test_the_coverage_set_is_not_the_convex_hull():
    assert metrics.convex_coverage_set([(10, 0), (0, 10), (4, 4)]).tolist() == [[10, 0], [0, 10]]


def test_flat_input_keeps_all_three():
    flat = [[-6, 1, 0], [-6, 0, 1], [-8, 1, 1]]
    assert metrics.convex_coverage_set(flat).tolist() == flat


def test_duplicates_count_once():
    points = [(1, 2), (1, 2), (1, 1), (2, 0)]
    assert metrics.pareto_front(points).tolist() == [[1, 2], [2, 0]]
    assert metrics.cardinality(points) == 2
    assert len(metrics.pareto_front([[0.0, 1, 2], [-0.0, 1, 2]])) == 1


def test_ties_are_kept_on_request():
    line = [[0, 0.6], [0.1, 0.5], [0.2, 0.3], [0.3, 0.3 - 1e-6], [0.6, 0]]
    assert pruning.convex_indices(line).tolist() == [0, 4]
    assert pruning.convex_indices(line, keep_ties=True).tolist() == [0, 1, 4]


def test_a_tie_on_the_boundary_of_the_simplex_counts():
    points = [[1, 3, 0], [1, 0, 3], [1, 1, 1]]
    assert len(metrics.convex_coverage_set(points)) == 2
    assert len(metrics.convex_coverage_set(points, keep_ties=True)) == 3


def test_the_union_is_the_reference_when_none_is_known():
    sets = {"a": [(1, 4), (2, 1)], "b": [(3, 2)]}
    union = metrics.union_front(sets)
    assert union.tolist() == metrics.union_front(sets.values()).tolist() == [[1, 4], [3, 2]]
    assert metrics.additive_epsilon(sets["a"], union) == 1
    with pytest.raises(InputError, match="set 1 has 3 objectives but set 0 has 2"):
        metrics.union_front([[(1, 2)], [(1, 2, 3)]])


def test_the_lorenz_set_prefers_even_shares_and_keeps_mirror_images():
    points = [(3, 3), (1, 5), (6, 2), (2, 6), (0, 7), (3, 3)]
    assert metrics.lorenz_set(points).tolist() == [[3, 3], [6, 2], [2, 6]]
    assert metrics.lorenz_set([[0.1, 0.2], [0.15, 0.15]]).tolist() == [[0.15, 0.15]]


@pytest.mark.parametrize("d", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("n", [1, 30, 300])
def test_pareto_indices_name_the_first_of_each_undominated_row(n, d):
    for kind in ("grid", "plane", "normal"):
        points = awkward_set(kind, n, d, 0)
        first = sorted(points.tolist().index(p) for p in plain_front(points).tolist())
        assert pruning.pareto_indices(points).tolist() == first


@pytest.mark.parametrize("d", [2, 3, 4, 7])
@pytest.mark.parametrize("kind", KINDS)
def test_the_coverage_set_is_sufficient_and_minimal(kind, d):
    points = awkward_set(kind, 25, d, 1)
    kept = metrics.convex_coverage_set(points)
    margins = {tuple(p): margin(p, kept) for p in plain_front(points)}
    assert max(margins.values()) < 1e-8
    for i in range(len(kept) if len(kept) > 1 else 0):
        assert margin(kept[i], np.delete(kept, i, axis=0)) > 1e-9
    tied = sorted(point for point, value in margins.items() if value > -1e-8)
    assert rows(metrics.convex_coverage_set(points, keep_ties=True)) == tied


@pytest.mark.parametrize("kind", ["sphere", "grid", "plane", "traveller"])
def test_the_coverage_set_ignores_each_objectives_units(kind):
    points = awkward_set(kind, 60, 3, 2)
    moved = (points + np.array([5, -3, 100])) * [1e-9, 1, 1e9]
    for ties in (False, True):
        expected = pruning.convex_indices(points, keep_ties=ties)
        assert pruning.convex_indices(moved, keep_ties=ties).tolist() == expected.tolist()


@pytest.mark.parametrize("d", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", ["normal", "sphere", "grid", "plane", "traveller", "flat"])
def test_corner_weights_match_enumeration(kind, d):
    for n in (1, 2, 10):
        points = awkward_set(kind, n, d, 3)
        assert rows(metrics.corner_weights(points).round(7)) == plain_corners(points)


@pytest.mark.parametrize("d", [2, 3, 4])
def test_near_duplicates_add_no_points_and_no_corners(d):
    points = awkward_set("clusters", 500, d, 4)
    centres = points[np.unique(points.round(6), axis=0, return_index=True)[1]]
    assert len(metrics.convex_coverage_set(points)) == len(centres)
    assert metrics.corner_weights(points).shape == metrics.corner_weights(centres).shape


def test_too_many_corners_are_refused():
    with pytest.raises(TooLargeError, match="corner weights"):
        metrics.corner_weights(awkward_set("sphere", 100, 12, 0))
