"""`conditioned-ppo`. Its scaling and its stored policy need no PyTorch."""

import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import morl
from morl.algorithms.conditioned.inputs import Inputs
from morl.algorithms.conditioned_ppo.scaling import Standardiser, features, in_box
from morl.algorithms.conditioned_ppo.solver import ConditionedPPO
from morl.core.policy import policy_from_arrays
from morl.core.solver import Task
from morl.envs.foreign import GymnasiumInstance
from morl.solving.running import run_solver
from tests.algorithms.test_conditioned_q import Forbidden

SMALL = {"hidden": 24, "n_envs": 64, "rollout": 8, "minibatches": 2, "learning_rate": 0.01}
WEIGHTS = np.array([[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]])


def trained(instances, steps, **settings):
    task = Task(instances[0], [steps], 0, training=instances)
    return next(ConditionedPPO(**SMALL | settings).run(task)).policies[0]


def regret(instance, agent):
    values = morl.evaluate_conditioned(instance, agent, WEIGHTS).values
    return np.sum((instance.best_linear(WEIGHTS)[0] - values) * WEIGHTS)


def line(goals, unit=1.0, **keys):
    """One state, which each objective wants at its own goal."""
    system = {"dynamics": [[1.0]], "controls": [[1.0]], "start": [0.0], "horizon": 8}
    costs = {"state_costs": [[[1.0]]] * 2, "action_costs": [[[0.2]]] * 2}
    sizes = {"goals": unit * np.reshape(goals, (2, 1)), "action_limit": 2 * unit}
    return morl.instance_from_dict({"domain": "regulator"} | system | costs | sizes | keys)


IDLE = morl.Conditioned(lambda seen, weights: np.zeros((len(weights), 1)))


def test_outputs_reach_both_ends_of_any_box():
    low, high = np.array([2, -np.inf, 5, -3.4e38, 7]), np.array([10, np.inf, np.inf, -4, 7])
    actions = in_box(np.array([[-9.0], [0], [0.5], [9]]), low, high)
    assert actions.T.tolist() == [
        [2, 6, 8, 10],
        [-9, 0, 0.5, 9],
        [5, 6, 6.5, 15],
        [-14, -5, -4.5, -4],
        [7, 7, 7, 7],
    ]


def test_the_scale_of_inputs_forgets_wild_episodes():
    rng, standardiser = np.random.default_rng(0), Standardiser(spaces.Box(-np.inf, np.inf, (2,)))
    standardiser.learn(rng.normal([0, 3], [1e4, 0], (500, 2)), 0.2)
    for _ in range(150):
        standardiser.learn(rng.normal([50, 3], [2, 0], (500, 2)), 0.2)
    _, entries, offsets, scales = standardiser.inputs
    assert entries.tolist() == [0]
    np.testing.assert_allclose([offsets[0], 1 / scales[0]], [50, 2], rtol=0.05)


def test_an_input_that_has_long_been_still_cannot_overflow():
    standardiser = Standardiser(spaces.Box(-1, 1, (1,)))
    standardiser.learn(np.array([[-1.0], [1.0]]), 0.9)
    for _ in range(200):
        standardiser.learn(np.zeros((2, 1)), 0.9)
    one = np.ones((1, 1), np.float32)
    assert abs(features(standardiser.inputs, np.array([2.0]), one, one, np.float32)).max() < 100


def test_each_input_is_followed_by_its_waves_so_that_a_new_one_moves_no_other():
    inputs = Inputs(False, np.array([1, 0]), np.zeros(2), np.ones(2))
    seen = np.array([[0, 3 * np.sinh(np.pi / 12)]])  # squashed to 0 and π/4
    found = features(inputs, np.array([2.0, 4.0]), seen, np.ones((1, 1)), float)
    expected = [np.pi / 4, 0.5, 0, 0, -0.5, 0, 0, 0.5, 0, 0.5]
    np.testing.assert_allclose(found[0, 1:], expected, atol=1e-12)


def test_long_episodes_get_few_environments_and_as_large_a_round():
    short, long = (Task(line([1, -1], horizon=steps), [10**6], 0) for steps in (30, 1000))
    assert ConditionedPPO().round_shape(short) == (100, 32)
    assert ConditionedPPO().round_shape(long) == (20, 160)


def test_without_pytorch_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(morl.UnsupportedError, match=r"pip install .*\[deep\]"):
        morl.solve({"domain": "regulator"}, "conditioned-ppo")


@pytest.mark.slow
def test_a_gpu_that_is_not_there_is_refused(peer):
    peer("torch")
    with pytest.raises(morl.InputError, match="cuda:99"):
        morl.solve({"domain": "regulator"}, "conditioned-ppo", device="cuda:99")


@pytest.mark.slow
def test_advantages_look_past_a_time_limit_but_not_past_an_end_or_into_the_next_episode(peer):
    peer("torch")
    from morl.algorithms.conditioned_ppo.learner import Step, advantages_of

    # Both environments end at their second step: the first for good, the other at a time limit.
    played, terminated = np.repeat([True, True, False, True], 2), np.arange(8) == 2
    steps = Step(*[None] * 5, played, np.repeat([1.0, 2, 0, 3], 2), terminated)
    values = np.repeat([[4.0], [8], [16], [32], [64]], 2, axis=1)
    advantages = advantages_of(steps, values, gamma=0.5, trace_decay=0.5).reshape(4, 2)
    assert advantages.T.tolist() == [[1 - 6 / 4, -6, 0, 3], [1 + 2 / 4, 2, 0, 3]]


@pytest.mark.slow
@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_it_serves_each_weight_in_any_units(peer, unit):
    peer("torch")
    instance = line([1.5, -1], unit)
    assert regret(instance, trained([instance], 30_000)) < 0.03 * regret(instance, IDLE)


@pytest.mark.slow
def test_it_controls_an_unstable_system(peer):
    peer("torch")
    instance = line([1, -1], dynamics=[[1.1]], start=[1.0], horizon=20)
    values = morl.evaluate_conditioned(instance, trained([instance], 40_000), WEIGHTS).values
    best = instance.best_linear(WEIGHTS)[0]
    assert np.sum(values * WEIGHTS) > 1.1 * np.sum(best * WEIGHTS)


@pytest.mark.slow
def test_it_learns_to_read_goals_and_its_stored_policy_acts_without_pytorch(peer, monkeypatch):
    peer("torch")
    goals = np.random.default_rng(0).uniform(-1.5, 1.5, (105, 2))
    instances = [line(each, view="parameters") for each in goals]
    agent = trained(instances[5:], 40_000)
    monkeypatch.setitem(sys.modules, "torch", None)
    stored = policy_from_arrays(agent.kind, agent.to_arrays())
    lost, idle = (sum(regret(each, act) for each in instances[:5]) for act in (stored, IDLE))
    assert lost < 0.1 * idle
    with pytest.raises(morl.InputError, match=r"takes 2 weights and 9 observed .* not 2 and 1"):
        stored.act([0.0], [0.5, 0.5])


@pytest.mark.slow
def test_the_stored_policy_acts_as_the_network_does(peer):
    peer("torch")
    from morl.algorithms.conditioned_ppo.learner import Learner

    learner = Learner(ConditionedPPO(**SMALL, layers=3), Task(line([1, -1]), [3000], 0))
    learner.train()
    means = learner.actor.network(learner.inputs(learner.observations, learner.weights))
    actions = learner.answer().policies[0].act(learner.observations, 7 * learner.weights)
    assert np.ptp(actions) > 0.1
    np.testing.assert_allclose(actions, 2 * means.detach().clamp(-1, 1), atol=1e-4)


class Dial(gymnasium.Env):
    """It refuses actions outside its box. The best for weights (w, 1 - w) is 5 - 2w."""

    observation_space, action_space = spaces.Discrete(1), spaces.Box(3, 5, (1,))

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert 3 <= action[0] <= 5
        return 0, -((action[0] - np.array([3, 5])) ** 2), True, False, {}


def outside(monkeypatch, env):
    spec = gymnasium.envs.registration.EnvSpec(f"{env.__name__}-v0", env)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return GymnasiumInstance(env_id=spec.id, deterministic=True)


@pytest.mark.slow
def test_it_keeps_to_masks_and_to_the_budget_and_repeats_itself(peer, monkeypatch):
    peer("torch")
    bandit = outside(monkeypatch, Forbidden)
    tasks = [Task(bandit, [500, 3001], seed) for seed in (0, 0, 1)]
    first, second, other = (run_solver(ConditionedPPO(**SMALL), task)[1] for task in tasks)
    assert tasks[0].steps == 3001 // 64 * 64 == sum(first[-1].online_reward)
    assert len(first[0].values)
    assert first[-1].values[[0, -1]].tolist() == [[0, 1], [1, 0]]
    assert first[-1].online_reward[0] == second[-1].online_reward[0] != other[-1].online_reward[0]


@pytest.mark.slow
def test_it_keeps_to_the_box_of_an_outside_environment(peer, monkeypatch):
    peer("torch")
    agent = trained([outside(monkeypatch, Dial)], 8000, learning_rate=0.003, rollout=4)
    actions = agent.act([0, 0, 0], [[0.7, 0.3], [0.5, 0.5], [0.3, 0.7]])
    np.testing.assert_allclose(actions[:, 0], [3.6, 4, 4.4], atol=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("steps", [1, 9])
def test_the_smallest_budgets_give_an_answer(peer, steps):
    peer("torch")
    found = morl.solve(line([1, -1]), "conditioned-ppo", steps=steps, layers=1)
    assert found.values.shape == (100, 2)
    assert np.isfinite(found.values).all()
