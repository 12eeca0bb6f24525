"""The ε-indicators, non-linear utilities, and Theorem 1, which ties them together."""

import math

import numpy as np
import pytest

from morl import metrics
from morl.errors import InputError
from tests.metrics.oracles import KINDS, awkward_set


@pytest.mark.parametrize("d", [1, 2, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_both_epsilons_match_their_definitions(kind, d):
    front, reference = awkward_set(kind, 12, d, 0), awkward_set(kind, 9, d, 1)
    additive = max(min(max(r - v) for v in front) for r in reference)
    assert metrics.additive_epsilon(front, reference) == pytest.approx(additive)
    ratio = max(min(max((r + 50) / (v + 50)) for v in front) for r in reference)
    found = metrics.multiplicative_epsilon(front, reference, origin=[-50] * d)
    assert found == pytest.approx(ratio - 1)


def test_zeros_in_ratios():
    assert metrics.multiplicative_epsilon([(2, 0)], [(3, 0)]) == 0.5
    assert metrics.multiplicative_epsilon([(2, 0)], [(2, 1)]) == math.inf
    with pytest.raises(InputError, match="origin"):
        metrics.multiplicative_epsilon([(-1, 2)], [(1, 1)])


def test_a_bound_is_taken_from_the_origin():
    front, reference = [(-16, 1, 1)], [(-6, 1, 1)]
    assert metrics.max_utility_loss(front, reference) == 10
    options = {"kind": "multiplicative", "origin": (-1000, 0, 0)}
    assert metrics.utility_loss_bound(front, reference, **options) == pytest.approx(10 * 3**0.5)


def test_each_form_of_the_theorem():
    front, reference, root = [(2, 4)], [(3, 4)], 2**0.5
    bound = metrics.utility_loss_bound
    assert bound(front, reference, lipschitz=3) == pytest.approx(3 * root)
    assert bound(front, reference, kind="multiplicative") == pytest.approx(root * 4 / 3)
    assert bound(front, epsilon=0.25) == pytest.approx(0.25 * root)
    assert bound(front, epsilon=0.25, kind="multiplicative") == pytest.approx(root)
    assert bound([(9, 9)], reference) == 0
    with pytest.raises(InputError, match="reference, or a known epsilon"):
        bound(front)


@pytest.mark.parametrize("d", [2, 3, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_no_lipschitz_utility_loses_more_than_the_bound(kind, d):
    front, reference = awkward_set(kind, 6, d, 2), awkward_set(kind, 12, d, 3)
    both = np.vstack([front, reference])
    origin = both.min(axis=0) - 0.1
    known = metrics.multiplicative_epsilon(front, reference, origin=origin)

    def saturating(value, weights):
        return (weights * np.tanh(value)).sum(axis=-1)

    saturating.lipschitz = 1.0
    for utility in (
        metrics.Linear(),
        metrics.Chebyshev(both.max(axis=0)),
        metrics.MinimumPlusLinear([0, 1], factor=3),
        saturating,
    ):
        options = {"utility": utility, "method": "sample", "samples": 256, "vectorized": True}
        loss = metrics.max_utility_loss(front, reference, **options) - 1e-12
        ratio = {"kind": "multiplicative", "origin": origin, "lipschitz": utility.lipschitz}
        assert loss <= metrics.utility_loss_bound(front, reference, lipschitz=utility.lipschitz)
        assert loss <= metrics.utility_loss_bound(front, reference, **ratio)
        assert loss <= metrics.utility_loss_bound(front, epsilon=known, **ratio)


def test_a_function_gives_what_the_built_in_does():
    points = awkward_set("normal", 8, 3, 0)

    def plain(value, weights):
        return sum(value * weights) + min(value[1], value[2])

    found = [
        metrics.expected_utility(points, utility=utility, method="sample", samples=64)
        for utility in (plain, metrics.MinimumPlusLinear([1, 2]))
    ]
    assert found[0] == pytest.approx(found[1])


def test_the_search_finds_a_sharp_peak_of_non_linear_loss():
    # At equal weights the ends score -1/2 and the middle -0.15.
    with pytest.warns(metrics.EstimateWarning, match="lower bound"):
        loss = metrics.max_utility_loss(np.eye(2), [(0.7, 0.7)], utility=metrics.Chebyshev([1, 1]))
    assert 0.35 - 1e-6 < loss <= 0.35 + 1e-12


def test_the_convexity_gap():
    assert metrics.convexity_gap([(10, 0), (0, 10), (4, 4)]) == 4
    assert metrics.convexity_gap([(10, 0), (0, 10), (5, 5)]) == 0
