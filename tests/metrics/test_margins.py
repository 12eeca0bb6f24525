import numpy as np
import pytest

from morl.metrics.margins import find_margins


@pytest.mark.parametrize("decimals", [1, 12])
def test_many_margins_in_a_plane_are_those_of_the_linear_programmes(decimals):
    points, rivals = np.random.default_rng(0).normal(size=(2, 400, 2)).round(decimals) / 4
    found = find_margins(points, rivals, floor=-9.0)
    solved = [find_margins(some, rivals, floor=-9.0).values for some in np.split(points, 4)]
    np.testing.assert_allclose(found.values, np.concatenate(solved), atol=1e-12)
    reached = (found.weights * points).sum(axis=1) - (found.weights @ rivals.T).max(axis=1)
    np.testing.assert_allclose(found.values, reached, atol=1e-12)
