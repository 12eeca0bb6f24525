"""Estimates are not biased by choice, and their intervals cover the exact values."""

import numpy as np
import pytest

import morl
from morl import extend
from morl.envs.foreign import GymnasiumInstance
from morl.evaluation.adapters import as_policy
from morl.evaluation.evaluator import Evaluator
from morl.evaluation.sets import AnswerEvaluator

SEEDS = range(200)


def lottery(probability, prize=(0.0, 4.0), otherwise=(1.0, 1.0)):
    """One step. Action 0 plays the lottery, and the others pay (1, 0) and (0, 1)."""
    outcomes = [(0, 0, -1, probability, prize), (0, 0, -1, 1 - probability, otherwise)]
    outcomes += [(0, 1, -1, 1, [1, 0]), (0, 2, -1, 1, [0, 1])]
    return morl.instance_from_dict({"domain": "tabular", "outcomes": outcomes})


def coin(seed):
    """Worth (0.5, 0.5), with luck of its own."""
    rng = np.random.default_rng(seed)
    return extend.batched(lambda seen: rng.integers(1, 3, size=len(seen)))


PLAY = extend.batched(lambda seen: np.zeros(len(seen), dtype=int))


def coverage(found, exact):
    assert not any(each.exact for each in found)
    return np.mean(
        [abs(each.value - exact) <= 1.96 * each.standard_error for each in found], axis=0
    )


@pytest.mark.parametrize("p", [0.7, 0.05, 0.02, 0.005, 1e-4])
def test_intervals_cover_values_and_utilities(p):
    instance, mean = lottery(p), np.array([1 - p, 1 + 3 * p])
    evaluators = [Evaluator(instance, 100, seed) for seed in SEEDS]
    policy, product = as_policy(PLAY), lambda returns: returns.prod(axis=1)
    values = [each.evaluate(policy) for each in evaluators]
    covered = [*coverage(values, mean)]
    for criterion, exact in ("esr", 1 - p), ("ser", mean.prod()):
        pairs = list(zip(evaluators, values, strict=True))[: 200 if criterion == "esr" else 100]
        found = [each.utility(policy, product, criterion, value) for each, value in pairs]
        assert all(each.standard_error > 0 for each in found)
        covered.append(coverage(found, exact))
    assert min(covered) >= 0.89
    assert p < 0.1 or max(covered) < 0.995  # and they are no wider than they need be


@pytest.mark.parametrize("p", [0.3, 0.005])
def test_intervals_cover_a_conditioned_agent_s_values(p, monkeypatch):
    monkeypatch.setattr("morl.evaluation.reachable.MAX_LINKS", 0)
    instance, agent = lottery(p), morl.Conditioned(lambda seen, w: w.argmax(axis=1))
    found = [morl.evaluate_conditioned(instance, agent, np.eye(2), seed=seed) for seed in SEEDS]
    misses = [
        abs(f.values - [[1 - p, 1 + 3 * p], [1, 0]]) > 1.96 * f.standard_errors for f in found
    ]
    assert not any(each.exact for each in found) and np.mean(misses, axis=0).max() <= 0.11
    assert any((each.selection != each.values).any() for each in found)


def test_episodes_that_all_agree_are_not_exact():
    def threshold(returns):
        return 1.0 * (returns[:, 0] > -50)

    for criterion in "esr", "ser":
        found = morl.solve(
            lottery(1e-6), lambda env, steps, seed: PLAY, utility=threshold, criterion=criterion
        )
        assert found.values.tolist() == [[1, 1]] and found.standard_errors.all()
        assert found.utility == 1 and found.utility_error > 0


def test_the_luckiest_of_many_estimates_is_not_reported():
    instance, naive, right, utilities = lottery(0.5), [], [], []
    for seed in range(12):
        found = morl.solve(
            instance,
            lambda env, steps, seed: [coin((seed, n)) for n in range(50)],
            seed=seed,
            utility=lambda returns: returns[:, 0],
        )
        naive.append(morl.metrics.expected_utility(found.values))
        right.append(found.expected_utility())
        utilities.append(found.utility)
        assert found.utility == pytest.approx(found.selection[found.values[:, 0].argmax(), 0])
    assert np.mean(naive) > 0.54
    assert np.mean(right) == pytest.approx(0.5, abs=0.015)
    assert np.mean(utilities) == pytest.approx(0.5, abs=0.04)


def test_episodes_are_played_again_only_where_luck_can_choose():
    rows = []

    def counted(action):
        return extend.batched(lambda seen: rows.append(len(seen)) or np.full(len(seen), action))

    def played(*policies, **options):
        rows.clear()
        found = AnswerEvaluator(lottery(0.5), 0, **options).measure(extend.Progress(policies))
        return sum(rows), found

    assert played(counted(0))[0] == played(counted(0), utility=morl.metrics.Nash())[0] == 100
    assert played(counted(1), counted(2))[0] == 200
    assert played(counted(0), counted(1), utility=morl.metrics.Nash())[0] == 400
    count, found = played(counted(0), extend.Plan([0]))
    assert count == 200 and found.selection[1].tolist() == found.values[1].tolist() == [0.5, 2.5]
    assert played(extend.Plan([0]), extend.Plan([1]))[1].selection is None


def test_policies_for_a_standard_id_are_exact_on_its_twin(peer):
    peer("mo_gymnasium")
    original = GymnasiumInstance(env_id="resource-gathering-v0", gamma=0.9)
    front = morl.reference_front(original.modelled, "convex")
    found = AnswerEvaluator(original, 0).measure(extend.Progress(front.policies))
    assert found.standard_errors is None and found.values == pytest.approx(front.values, abs=1e-4)


def test_an_answer_s_weights_are_normalised():
    agent = morl.Conditioned(lambda seen, weights: np.where(weights[:, 0] > 0.6, 1, 2))
    evaluator = AnswerEvaluator(lottery(0.5), 0, weights=[[30, 10], [1, 1]])
    found = evaluator.measure(extend.Progress([agent]))
    assert found.weights.tolist() == [[0.75, 0.25], [0.5, 0.5]]
    assert found.values.tolist() == [[1, 0], [0, 1]]
    for row in [2.0, -1.0], [0.0, 0.0]:
        with pytest.raises(morl.InputError, match=f"the row .{row[0]}, {row[1]}"):
            AnswerEvaluator(lottery(0.5), 0, weights=[[1, 0], row])
