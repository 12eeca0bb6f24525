import numpy as np
import pytest

from morl import metrics
from morl.metrics.batches import Batch
from morl.metrics.selection import Candidates, candidates, chosen_hypervolume


def awkward_sets(rng, d):
    for size in 1, 2, 5, 11, 40:
        sphere = np.abs(rng.normal(size=(size, d)))
        sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
        plane = rng.multinomial(7, np.ones(d) / d, size) / 7
        yield from (sphere, plane, rng.integers(3, size=(size, d)) / 2, rng.random((size, d)))
        yield np.vstack([sphere, sphere + 1e-15 * rng.normal(size=sphere.shape)])


@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1, -1e3), ([1e4, 1, 1e-4], 0)])
def test_a_batch_agrees_with_the_metrics_of_each_set(d, scale, offset):
    rng, scale = np.random.default_rng(d), np.resize(scale, d)
    sets = [each * scale + offset for each in awkward_sets(rng, d)]
    front, none = candidates(sets[-2]), np.zeros(d)
    batch = Batch([*map(candidates, sets), front])
    mul = batch.worst_losses(front)[0]
    assert mul[-1] == 0
    sizes = np.column_stack([batch.expected_utilities()[0], mul, batch.epsilons(front)])
    others = batch.shares_found(front, none), batch.pass_beyond(front, none), *batch.shapes()
    for points, size, other in zip(sets, sizes, np.column_stack(others), strict=False):
        expected = [
            metrics.expected_utility(points),
            metrics.max_utility_loss(points, front.values),
            metrics.additive_epsilon(points, front.values),
        ]
        assert size == pytest.approx(expected, abs=1e-9 * scale.max(), rel=0)
        covered = (front.values[:, None] <= points).all(axis=2).any(axis=1)
        beyond = float(metrics.additive_epsilon(front.values, points) > 0)
        expected = [covered.mean(), beyond, metrics.cardinality(points), metrics.sparsity(points)]
        assert other == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(("n", "d"), [(6, 2), (30, 2), (6, 3), (30, 3), (300, 3), (12, 4), (8, 5)])
def test_rows_are_chosen_by_one_estimate_and_valued_by_the_other(n, d):
    rng = np.random.default_rng(n)
    selection = rng.dirichlet(np.ones(d), n) ** 0.5
    values, errors = selection + rng.normal(0, 0.1, (n, d)), rng.random((n, d))
    points = Candidates(values, selection, errors)
    weights = rng.dirichlet(np.ones(d), 60_000)
    rows = (weights @ selection.T).argmax(axis=1)
    expected = [(weights * each[rows]).sum(axis=1).mean() for each in (values, errors)]
    assert np.ravel(Batch([points]).expected_utilities()) == pytest.approx(expected, abs=4e-3)

    # A place counts if the row that is chosen for its direction dominates it.
    box = values.max(axis=0) + 0.2
    places = rng.random((20_000, d)) * box
    rows = ((selection + 0.2) / places[:, None]).min(axis=2).argmax(axis=1)
    volume = (places <= values[rows] + 0.2).all(axis=1).mean() * box.prod()
    assert chosen_hypervolume(points, np.full(d, -0.2)) == pytest.approx(volume, rel=0.06)
