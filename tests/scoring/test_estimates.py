"""Values from rollouts: the luckiest estimate must not be the one that is reported."""

import dataclasses

import numpy as np
import pytest

import morl
from morl.solving.checkpoint import Checkpoint
from tests.scoring.test_scores import instance, run, score

NOISE = 0.05


def estimated(truth, rng, seed=0, shared=False):
    """With `shared`, all policies and objectives have the same luck."""
    truth = np.array(truth, dtype=float)
    values, selection = truth + rng.normal(0, NOISE, (2, 1, 1) if shared else (2, *truth.shape))
    errors = np.full(truth.shape, NOISE)
    at = Checkpoint(values, standard_errors=errors, selection=selection, steps=1, seconds=0.0)
    return dataclasses.replace(run([[0, 0]], seed=seed), checkpoints=(at,))


def test_equal_policies_score_as_one_of_them():
    rng = np.random.default_rng(0)
    runs = [estimated([[0.5, 0.5]] * 50, rng, seed) for seed in range(200)]
    rows = score([instance(pareto=[[1, 0], [0.6, 0.6], [0, 1]])], runs).rows
    truth = score([instance(pareto=[[1, 0], [0.6, 0.6], [0, 1]])], [run([[0.5, 0.5]])]).rows
    assert truth.eum[0] == 0.5
    for name in "eum", "eum_loss", "mul", "additive_epsilon", "convex_epsilon", "hypervolume":
        assert abs(rows[name].mean() - truth[name][0]) < 3.5 * rows[name].sem() < 0.015, name
    assert (abs(rows.eum - 0.5) < 1.96 * rows.eum_standard_error).mean() >= 0.95
    assert not rows.beats_reference.any()
    assert rows.front_found.mean() < 0.01


@pytest.mark.parametrize("shared", [False, True])
def test_the_interval_of_eum_covers_the_truth(shared):
    rng, front = np.random.default_rng(1), [[4, 0], [3, 3], [0, 4]]
    runs = [estimated(front, rng, seed, shared) for seed in range(400)]
    rows = score([instance(pareto=front)], runs).rows
    misses = abs(rows.eum - morl.metrics.expected_utility(front)) / rows.eum_standard_error
    assert (misses < 1.96).mean() == pytest.approx(0.95 if shared else 1, abs=0.03)
    assert rows.eum_loss_standard_error.tolist() == pytest.approx([NOISE] * 400)


def test_a_union_of_estimates_is_not_the_luckiest_of_them():
    rng, losses = np.random.default_rng(2), []
    for _ in range(25):
        runs = [estimated([[0.5, 0.5]] * 20, rng, seed) for seed in range(8)]
        rows = score([instance()], runs).rows
        losses.append(rows[["eum_loss", "mul", "additive_epsilon"]].mean())
    assert np.mean(losses, axis=0) == pytest.approx([0, 0, 0], abs=0.03)
    alone = score([instance()], runs[:1]).rows.iloc[0]
    assert (alone.eum_loss, alone["mul"], alone.additive_epsilon) == (0, 0, 0)
    assert (alone.hypervolume_ratio, alone.front_found) == (1, 1)


def test_estimates_that_were_stored_without_a_selection_still_score():
    row = score([instance(pareto=[[4, 4]])], [run([[4, 0], [0, 4]], error=0.5)]).rows.iloc[0]
    assert (row.eum, row["mul"], row.eum_standard_error) == pytest.approx((3, 2, 0.5))


def test_a_solution_set_is_scored_as_its_run_would_be():
    made, front = estimated([[0.5, 0.5]] * 50, np.random.default_rng(3)), [[1, 0.2], [0.2, 1]]
    (answer,), row = made.checkpoints, score([instance(pareto=front)], [made]).rows.iloc[0]
    scores = morl.score(answer, front)
    assert {"eum", "mul", "additive_epsilon", "hypervolume"} < scores.keys()
    assert scores == pytest.approx({name: float(row[name]) for name in scores})
    assert scores["eum"] < morl.metrics.expected_utility(answer.values)
    assert not {"mul", "hypervolume"} & morl.score(answer).keys()
    hull = morl.SolutionSet(np.array(front), kind="convex", error=0.0)
    assert "additive_epsilon" not in morl.score(answer, hull)
    with pytest.raises(morl.InputError, match="2 objectives but reference has 3"):
        morl.score(answer, [[1, 2, 3]])
