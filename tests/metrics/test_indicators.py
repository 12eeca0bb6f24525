import itertools

import numpy as np
import pandas as pd
import pytest

import morl
from morl import metrics
from morl.errors import InputError, TooLargeError
from tests.metrics.oracles import awkward_set

OF_ONE_SET = [
    *(metrics.expected_utility, metrics.convexity_gap, metrics.spacing, metrics.max_spread),
    *(metrics.sparsity, metrics.cardinality, metrics.pareto_front, metrics.lorenz_set),
    *(metrics.convex_coverage_set, metrics.corner_weights),
]
OF_TWO_SETS = [
    *(metrics.max_utility_loss, metrics.additive_epsilon, metrics.multiplicative_epsilon),
    *(metrics.utility_loss_bound, metrics.igd, metrics.igd_plus),
]


def score(metric, points):
    return metric(points, [[2, 2]]) if metric in OF_TWO_SETS else metric(points)


@pytest.mark.parametrize("d", [1, 2, 3, 5])
@pytest.mark.parametrize("kind", ["normal", "grid"])
def test_hypervolume_by_inclusion_and_exclusion(kind, d):
    points, corner = awkward_set(kind, 7, d, 0), np.full(d, -0.5)
    volume = sum(
        -((-1) ** size) * (np.min(chosen, axis=0) - corner).clip(min=0).prod()
        for size in range(1, 8)
        for chosen in itertools.combinations(points, size)
    )
    assert metrics.hypervolume(points, corner) == pytest.approx(volume)


def test_distances_to_a_reference():
    front, reference = [(0, 5), (4, 4)], [(3, 9), (1, 0)]
    assert metrics.igd(front, reference) == pytest.approx(5)
    assert metrics.igd_plus(front, reference) == pytest.approx(2.5)


def test_shape_indicators():
    front = [(0, 6), (1, 4), (4, 0), (0, 0)]
    assert metrics.spacing(front) == pytest.approx(np.std([3, 3, 7], ddof=1))
    assert metrics.spacing([(1, 2)]) == 0
    assert metrics.max_spread(front) == pytest.approx(52**0.5)
    assert metrics.sparsity(front) == (1 + 9 + 16 + 4) / 2


def test_r2_is_exact_in_two_objectives():
    assert metrics.r2([(0, 0)], [1, 1]) == pytest.approx(0.75)
    front = awkward_set("sphere", 9, 2, 0)
    sampled = metrics.r2(front, [1, 1], method="sample")
    assert metrics.r2(front, [1, 1]) == pytest.approx(sampled, abs=1e-5)


@pytest.mark.parametrize("metric", OF_ONE_SET + OF_TWO_SETS)
def test_any_array_like_is_taken_and_left_alone(metric):
    rows = [(1, 3), (3, 1)]
    frozen = np.array(rows, dtype=float)
    frozen.flags.writeable = False
    expected = score(metric, frozen)
    assert type(expected) is float or expected.ndim == 2
    for form in (rows, set(rows), iter(rows), pd.DataFrame(rows), np.array(rows, dtype=np.uint8)):
        assert np.sort(score(metric, form), axis=None) == pytest.approx(np.sort(expected, None))


@pytest.mark.parametrize("metric", OF_ONE_SET + OF_TWO_SETS)
@pytest.mark.parametrize(
    ("points", "complaint"),
    [
        ([(1, 2), (3, np.nan)], "NaN at row 1, column 1"),
        ([(np.inf, 2)], "inf at row 0, column 0"),
        ([], "empty"),
        ([(1, 2), (3,)], "row 1 has 1 values"),
        ([(1, "2")], "'2' at row 0, column 1"),
        ([1, 2], "shape"),
    ],
)
def test_bad_input_is_located(metric, points, complaint):
    with pytest.raises(InputError, match=complaint):
        score(metric, points)


@pytest.mark.parametrize("metric", OF_TWO_SETS)
def test_unequal_dimensions_are_refused(metric):
    with pytest.raises(InputError, match="3 objectives but reference has 2"):
        score(metric, [(1, 2, 3)])


def test_hours_of_hypervolume_are_refused():
    with pytest.raises(TooLargeError, match="at most 80"):
        metrics.hypervolume(awkward_set("sphere", 500, 10, 0), np.zeros(10))


def test_tables_whose_columns_differ_in_order_are_refused():
    table = pd.DataFrame({"time": [-1.0], "gold": [3.0]})
    with pytest.raises(ValueError, match="order them alike"):
        metrics.max_utility_loss(table, table[["gold", "time"]])


@pytest.mark.parametrize("metric", ["expected_utility", "convex_coverage_set", "max_spread"])
def test_values_that_would_overflow_are_refused_unless_they_are_dominated(metric):
    function, small = getattr(metrics, metric), [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    with pytest.raises(morl.TooLargeError, match="rescale"):
        function([*small, [1e308, -1e308, 0]])
    np.testing.assert_allclose(function([*small, [-1e308] * 3]), function(small))
    with pytest.raises(morl.TooLargeError, match="rescale"):
        metrics.hypervolume([[1e120] * 3], 0)
