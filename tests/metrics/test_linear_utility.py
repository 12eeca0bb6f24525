import itertools
import warnings

import numpy as np
import pytest

from morl import metrics
from morl.errors import InputError
from tests.metrics.oracles import KINDS, awkward_set, margin, volume_mean


def best_values(points, weights):
    return (weights @ points.T).max(axis=1)


def test_sampled_weights_do_not_flip_a_ranking():
    assert metrics.expected_utility(np.eye(3)) == pytest.approx(11 / 18, abs=1e-14)
    assert metrics.expected_utility([[0.63] * 3]) == pytest.approx(0.63, abs=1e-14)


def test_a_narrow_loss_is_not_missed():
    ends = [(1, 0), (0, 1)]
    assert metrics.max_utility_loss(ends, [*ends, (0.505, 0.505)]) == pytest.approx(0.005)


def test_near_duplicates_do_not_break_the_loss():
    front = [(1, 0), (0, 1), (1, 1e-12)]
    assert metrics.max_utility_loss(front, [(0.75, 0.75)]) == pytest.approx(0.25)


def test_diversity_rewards_the_worse_set():
    poor, good = [(1, 1)], [(0, 4), (4, 0)]
    assert (metrics.sparsity(poor), metrics.sparsity(good)) == (0, 32)
    assert [metrics.expected_utility(poor), metrics.expected_utility(good)] == pytest.approx([1, 3])


def test_a_better_set_has_a_negative_loss():
    assert metrics.max_utility_loss([(2, 3)], [(1, 1)]) == pytest.approx(-1)


@pytest.mark.parametrize("d", range(1, 9))
def test_unit_vectors_have_the_harmonic_mean_and_variance(d):
    # The largest of d uniform spacings is a sum of exponentials over another such sum.
    first, second = (sum(1 / k**power for k in range(1, d + 1)) for power in (1, 2))
    variance = (first**2 + second) / (d * (d + 1)) - (first / d) ** 2
    found = metrics.utility_summary(np.eye(d))
    assert (found.exact, found.standard_error) == (True, 0)
    assert [found.mean, found.std**2] == pytest.approx([first / d, variance], abs=1e-12)


@pytest.mark.parametrize("d", [2, 3, 4])
@pytest.mark.parametrize("kind", ["normal", "sphere", "grid", "plane", "traveller", "flat"])
def test_the_mean_is_a_polytopes_volume(kind, d):
    points = awkward_set(kind, 9, d, 0)
    assert metrics.expected_utility(points) == pytest.approx(volume_mean(points), abs=1e-5)


@pytest.mark.parametrize("d", [2, 3, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_exact_moments_match_a_large_sample(kind, d):
    points = awkward_set(kind, 30, d, 1)
    sample = best_values(points, np.random.default_rng(d).dirichlet(np.ones(d), 100_000))
    found = metrics.utility_summary(points, method="exact")
    assert abs(found.mean - sample.mean()) <= 4.5 * sample.std() / len(sample) ** 0.5 + 1e-12
    assert found.std == pytest.approx(sample.std(), rel=0.02, abs=1e-9)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 6, 9])
@pytest.mark.parametrize("kind", KINDS)
def test_the_loss_is_the_best_linear_programme_and_no_sample_exceeds_it(kind, d):
    front, reference = awkward_set(kind, 20, d, 2), awkward_set(kind, 12, d, 3)
    loss = metrics.max_utility_loss(front, reference)
    assert loss == pytest.approx(max(margin(point, front) for point in reference), abs=1e-7)
    users = np.random.default_rng(d).dirichlet(np.full(d, 0.5), 2000)
    sampled = metrics.max_utility_loss(front, reference, weights=users)
    assert sampled == pytest.approx(
        (best_values(reference, users) - best_values(front, users)).max()
    )
    assert sampled <= loss + 1e-12


@pytest.mark.parametrize("d", [2, 3, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_order_duplicates_dominated_points_shift_and_scale(kind, d):
    front, reference = awkward_set(kind, 15, d, 4), awkward_set(kind, 15, d, 5)
    rng = np.random.default_rng(0)

    def scores(points, targets):
        pairwise = metrics.max_utility_loss, metrics.additive_epsilon
        return np.array([metrics.expected_utility(points), *(f(points, targets) for f in pairwise)])

    def padded(points):
        return rng.permutation(np.vstack([points, points[:5], points - rng.random(points.shape)]))

    plain, shift = scores(front, reference), rng.normal(size=d) * 10
    assert scores(padded(front), padded(reference)) == pytest.approx(plain, abs=1e-8)
    moved = scores(front + shift, reference + shift) - [shift.mean(), 0, 0]
    assert moved == pytest.approx(plain, abs=1e-8)
    for scale in (1e-9, 1e9):
        assert scores(front * scale, reference * scale) / scale == pytest.approx(plain, abs=1e-8)


def test_given_weights_are_used_as_they_are():
    found = metrics.utility_summary([(1, 0), (0, 2)], weights=[(2, 0), (0, 3)])
    assert (found.mean, found.std, found.exact) == (4, 2, False)


@pytest.mark.parametrize(
    ("prior", "draw"),
    [
        (metrics.Dirichlet([4, 1, 0.5]), lambda rng: rng.dirichlet([4, 1, 0.5], 400_000)),
        (metrics.NormalisedUniform(), lambda rng: rng.random((400_000, 3))),
    ],
)
def test_priors_match_plain_draws(prior, draw):
    points, weights = awkward_set("sphere", 10, 3, 0), draw(np.random.default_rng(0))
    sample = best_values(points, weights / weights.sum(axis=1, keepdims=True))
    found = metrics.utility_summary(points, weights=prior)
    assert not found.exact
    assert found.mean == pytest.approx(sample.mean(), abs=1e-3)


def test_the_standard_error_of_sobol_points_is_honest():
    points = awkward_set("sphere", 20, 4, 0)
    truth = metrics.expected_utility(points)
    found = [
        metrics.utility_summary(points, method="sample", samples=512, seed=seed)
        for seed in range(40)
    ]
    errors = np.array([(each.mean - truth) / each.standard_error for each in found])
    assert 0.6 < errors.std() < 1.6


def test_an_estimate_is_never_passed_off_as_exact():
    points = awkward_set("sphere", 200, 10, 0)
    with pytest.warns(metrics.EstimateWarning, match="estimate") as caught:
        assert not metrics.utility_summary(points).exact
    assert caught[0].filename == __file__
    with pytest.raises(InputError, match="method='sample'"):
        metrics.expected_utility(points, method="exact")
    with warnings.catch_warnings(action="error"):
        assert metrics.utility_summary(points, method="sample").standard_error > 0


def test_mo_gymnasiums_fruit_tree(peer):
    front = peer("mo_gymnasium").make("fruit-tree-v0").unwrapped.pareto_front(gamma=1.0)
    sample = best_values(np.array(front), np.random.default_rng(0).dirichlet(np.ones(6), 400_000))
    with warnings.catch_warnings(action="ignore"):
        assert metrics.expected_utility(front) == pytest.approx(sample.mean(), abs=0.005)


def test_subsets_of_a_lattice_full_of_ties():
    lattice = np.array([p for p in itertools.product(range(3), repeat=3) if sum(p) in (3, 4)])
    rng = np.random.default_rng(0)
    for _ in range(30):
        chosen = lattice[rng.permutation(len(lattice))[: rng.integers(1, 8)]].astype(float)
        assert metrics.expected_utility(chosen) == pytest.approx(volume_mean(chosen), abs=1e-5)
