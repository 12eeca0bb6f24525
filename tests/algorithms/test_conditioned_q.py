"""`conditioned-q`. Its inputs and its stored policy need no PyTorch."""

import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import morl
from morl import metrics
from morl.algorithms.conditioned.inputs import InputFinder
from morl.algorithms.conditioned_q.solver import ConditionedQ
from morl.benchmarks import CollectingTraveller, DeepSeaTreasure
from morl.core.policy import policy_from_arrays
from morl.core.solver import Task
from morl.envs.foreign import GymnasiumInstance
from morl.envs.tasks import task_environment
from morl.solving.running import run_solver

SMALL = {"hidden": 32, "n_envs": 64, "rollout": 8, "minibatches": 4, "learning_rate": 0.01}
ONE = np.ones((1, 1))
LAYOUTS = CollectingTraveller(
    width=3, height=3, amounts=(1, 6), gamma=0.9, horizon=15, view="centred"
)
STRAIGHT = morl.Conditioned(lambda seen, weights: seen[:, 3, 2, 0].astype(int))  # right, then up


def regret(instance, agent):
    found = morl.evaluate_conditioned(instance, agent)
    assert found.exact
    front = morl.reference_front(instance, "convex").values
    return metrics.preference_regret(found.values, front, weights=found.weights)


def mean_regret(instances, agent):
    return np.mean([regret(instance, agent) for instance in instances])


def trained(instances, steps, **settings):
    task = Task(instances[0], [steps], 0, training=instances)
    return next(ConditionedQ(**SMALL | settings).run(task)).policies[0]


def test_whole_numbers_get_an_indicator_for_each_value_met():
    finder = InputFinder(spaces.MultiDiscrete([9, 9]))
    finder.learn(np.array([[5, 0], [7, 0]]))
    finder.learn(np.array([[1, 0], [7, 3]]))
    assert finder.inputs.of(np.array([[7, 3]]), ONE)[0, 1:].tolist() == [0, 1, 0, 0, 1]
    assert finder.inputs.of(np.array([[2, 0]]), ONE)[0, 1:].tolist() == [0, 0, 1, 0, 0]


def test_other_numbers_are_scaled_and_those_that_never_vary_are_left_out():
    finder = InputFinder(spaces.Box(-np.inf, np.inf, (3,), np.float64))
    finder.learn(np.array([[0, 4, 1e9], [0, 4, 1e9 + 2]]))
    finder.learn(np.array([[2e-9, 4, 1e9 + 5], [4e-9, 4, 1e9]]))
    inputs = finder.inputs.of(np.array([[0, 99, 1e9 + 3]]), ONE)
    np.testing.assert_allclose(inputs[0, 1:], [0.5, -1])


def test_without_pytorch_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(morl.UnsupportedError, match=r"pip install .*\[deep\]"):
        morl.solve({"domain": "traveller"}, "conditioned-q")


def test_continuous_actions_are_refused():
    with pytest.raises(morl.UnsupportedError, match="discrete actions"):
        morl.solve({"domain": "traveller", "continuous": True}, "conditioned-q")


@pytest.mark.slow
@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_it_serves_each_weight_on_any_scale_of_reward(peer, unit):
    peer("torch")
    leaves = unit * np.array([[0, 10], [6, 8.5], [5, 5], [9, 3]])
    moves, rewards = np.zeros((4, 2, 4)), np.zeros((4, 2, 2))
    moves[0, 0, 1] = moves[0, 1, 2] = moves[1:, :, 3] = 1
    rewards[1:3] = leaves.reshape(2, 2, 2)
    tree = morl.instance_from_arrays(moves, rewards, terminal=[3], gamma=0.9)
    assert regret(tree, trained([tree], 20_000)) < 0.01 * unit


@pytest.mark.slow
def test_it_learns_to_read_layouts_and_its_stored_policy_acts_without_pytorch(peer, monkeypatch):
    peer("torch")
    training, unseen = LAYOUTS.split(300, 8)
    agent = trained(training, 80_000, hidden=48)
    monkeypatch.setitem(sys.modules, "torch", None)
    stored = policy_from_arrays(agent.kind, agent.to_arrays())
    assert mean_regret(unseen, stored) < 0.2 * mean_regret(unseen, STRAIGHT)


@pytest.mark.slow
def test_the_stored_policy_predicts_what_the_network_does(peer):
    peer("torch")
    from morl.algorithms.conditioned_q.learner import Learner

    sea = DeepSeaTreasure(n_treasures=3).instance(0)
    learner = Learner(ConditionedQ(**SMALL, layers=3), Task(sea, [3000], 0))
    learner.train()
    actions, values = learner.greedy()
    replayed = learner.answer().policies[0].values(learner.observations, learner.weights)
    assert np.ptp(values) > 1
    np.testing.assert_allclose(replayed[np.arange(64), actions], values, atol=1e-3)


class Forbidden(gymnasium.Env):
    """Its first action pays best, and is not allowed."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        return 0, {"action_mask": np.array([0, 1, 1], np.int8)}

    def step(self, action):
        return 0, np.array([[50.0, 50], [1, 0], [0, 1]])[action], True, False, self.reset()[1]


@pytest.mark.slow
def test_it_keeps_to_masks_and_to_the_budget_and_repeats_itself(peer, monkeypatch):
    peer("torch")
    spec = gymnasium.envs.registration.EnvSpec("Forbidden-v0", Forbidden)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    bandit = GymnasiumInstance(env_id=spec.id, deterministic=True)
    tasks = [Task(bandit, [500, 3001], 0) for _ in range(2)]
    first, second = (run_solver(ConditionedQ(**SMALL), task)[1] for task in tasks)
    assert tasks[0].steps == 3001 // 64 * 64 == sum(first[-1].online_reward)
    assert len(first[0].values)
    assert first[-1].values[[0, -1]].tolist() == [[0, 1], [1, 0]]
    np.testing.assert_array_equal(first[-1].online_reward, second[-1].online_reward)


@pytest.mark.slow
def test_the_example_agent_learns_to_read_layouts_too(peer):
    peer("torch")
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "own_agent.py")
    training, unseen = LAYOUTS.split(300, 8)
    env = task_environment(Task(training[0], [80_000], 0, training=training))
    *_, agent = example["solve"](env, 80_000, 0, n_envs=64, rollout=12)
    assert mean_regret(unseen, agent) < 0.4 * mean_regret(unseen, STRAIGHT)
