"""`objectives` and `wrappers` on someone else's environment, and what evaluating there costs."""

import functools
import json
import sys
import textwrap

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import NormalizeObservation, RescaleAction

import morl
from morl import metrics
from morl.experiments.loading import load_experiment
from morl.solving.fingerprints import domain_fingerprints


class Runner(gymnasium.Env):
    """Pays its push, its energy and 1, with noise of the start on the first."""

    action_space = observation_space = spaces.Box(-1, 1, (1,), np.float64)
    reward_space = spaces.Box(-9, 9, (3,))

    def __init__(self, noise=0.0, count=lambda: None):
        self.noise, self.count = noise, count

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.luck = self.noise * self.np_random.normal()
        return np.zeros(1), {}

    def step(self, action):
        self.count()
        return (
            np.zeros(1),
            np.array([action[0] + self.luck, -(action[0] ** 2), 1]),
            False,
            False,
            {},
        )


class Repeat(gymnasium.Wrapper):
    def __init__(self, env, times=2):
        super().__init__(env)
        self.times = times

    def step(self, action):
        total = 0
        for _ in range(self.times):
            seen, reward, *ends, info = self.env.step(action)
            total = total + reward
            if any(ends):
                break
        return seen, total, *ends, info


@pytest.fixture
def runner(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Runner-v0", Runner, max_episode_steps=10)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return functools.partial(morl.instance_from_gymnasium, spec.id)


def half(observation):
    return [0.5]


def value(instance):
    return morl.evaluate(instance, half, episodes=2).value.tolist()


def test_objectives_are_kept_in_the_order_given(runner):
    assert value(runner()) == [5, -2.5, 10] and value(runner(objectives=[2, 0])) == [10, 5]
    assert runner(objectives=np.array([2, 0])).objectives == ("objective 2", "objective 0")
    assert runner(wrappers=[]).id == runner().id != runner(objectives=[0, 1, 2]).id
    for wrong in [3], [0, 0], [-1], [], [0.5], "01", 1:
        with pytest.raises(morl.InputError, match="objectives"):
            runner(objectives=wrong)


def test_wrappers_apply_in_turn_around_the_time_limit(runner):
    rescale = {"name": "gymnasium.wrappers:RescaleAction", "min_action": 0.0, "max_action": 2.0}
    same = functools.partial(RescaleAction, min_action=0.0, max_action=2.0)
    assert runner(wrappers=[rescale]) == runner(wrappers=[same]) != runner()
    assert value(runner(wrappers=[rescale])) == [-5, -2.5, 10]
    assert value(runner(wrappers=[functools.partial(Repeat, times=4), same])) == [-5, -2.5, 10]


@pytest.mark.parametrize(
    ("wrappers", "complaint"),
    [
        ("gymnasium.wrappers:ClipAction", "give a list"),
        ([lambda env: env], "top level"),
        (["no_such_module:Wrapper"], "cannot import"),
        ([RescaleAction], "min_action"),
        ([functools.partial(Repeat, times=object())], "keywords"),
        ([NormalizeObservation], "running statistics"),
    ],
)
def test_a_wrapper_that_cannot_serve_is_refused(runner, wrappers, complaint):
    with pytest.raises(morl.InputError, match=complaint):
        runner(wrappers=wrappers)


def test_a_standard_problem_keeps_a_true_front_in_fewer_objectives(peer):
    peer("mo_gymnasium")
    tree = functools.partial(morl.instance_from_gymnasium, "fruit-tree-v0", kwargs={"depth": 5})
    expected = metrics.pareto_front(morl.reference_front(tree()).values[:, [4, 1]])
    front = morl.reference_front(kept := tree(objectives=[4, 1]))
    assert front.error == 0 and sorted(front.values.tolist()) == sorted(expected.tolist())
    earned = morl.evaluate(kept, front.policies[1], episodes=2).value
    np.testing.assert_allclose(earned, front.values[1], rtol=1e-6)
    with pytest.raises(morl.UnsupportedError, match=r"no true front.*wrappers"):
        morl.reference_front(tree(wrappers=[Repeat]))


SOURCE = """
    import gymnasium

    class Scaled(gymnasium.RewardWrapper):
        def reward(self, reward):
            return {} * reward
"""


@pytest.fixture
def scaled(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    file = tmp_path / "scaling.py"
    yield lambda factor: file.write_text(textwrap.dedent(SOURCE.format(factor)))
    sys.modules.pop("scaling", None)


def test_reading_a_file_imports_and_calls_nothing(runner, scaled, tmp_path):
    scaled(2)
    instance, file = runner(objectives=[2], wrappers=["scaling:Scaled"]), tmp_path / "one.json"
    morl.save_instances(instance, file)
    assert morl.load_instances(file) == [instance] and value(morl.load_instances(file)[0]) == [20]
    folder = tmp_path / "results"
    morl.Recorder(folder, instance, solver="mine", seed=0, episodes=2)(5, [half])

    del sys.modules["scaling"]
    assert morl.load_results(folder)["eum"].tolist() == [20]
    [keys] = json.loads(file.read_text())
    for change in {}, {"wrappers": ["os:remove"]}, {"wrappers": [], "env_id": "scaling:Runner-v0"}:
        with pytest.raises(morl.InputError, match="a file cannot import"):
            morl.instance_from_dict(keys | change)
    assert "scaling" not in sys.modules


def test_an_edited_wrapper_has_another_fingerprint(runner, scaled):
    found = []
    for factor in 2, 2, 30:
        scaled(factor)
        sys.modules.pop("scaling", None)
        found.append(domain_fingerprints([runner(wrappers=["scaling:Scaled"])]))
    assert found[0] == found[1] != found[2] and found[0].keys() == found[2].keys()


@pytest.mark.slow
def test_hopper_and_its_wrappers_reach_workers_and_the_report(peer, scaled, tmp_path):
    peer("mujoco")
    scaled(0)
    table = {"gymnasium": "mo-hopper-v5", "objectives": [0, 2], "wrappers": ["scaling:Scaled"]}

    def still(env, steps, seed):
        assert env.reward_dim == 2
        yield morl.Conditioned(lambda seen, weights: np.zeros((len(seen), 3)))

    experiment = {"steps": 30, "preferences": 2, "benchmarks": [table | {"horizon": 5}]}
    rows = morl.run(experiment, tmp_path / "out", solvers=[still], jobs=1)
    assert rows["eum"].iloc[-1] == 0
    assert "no true front" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("horizon", [50, 1000])
def test_evaluation_takes_less_than_a_fifth_of_a_million_steps(runner, horizon):
    steps, batches = [], []
    instance = runner(horizon=horizon, kwargs={"noise": 1.0}, objectives=[0, 1])
    table = {"instances": [instance]}
    experiment = load_experiment({"steps": 10**6, "benchmarks": [table]}, need_solvers=False)
    checkpoints = experiment.benchmarks[0].checkpoints

    def act(observations, weights):
        batches.append(len(observations))
        return weights[:, :1]

    spec = gymnasium.registry["Runner-v0"]
    spec.kwargs["count"] = functools.partial(lambda: steps.append(1))
    found = morl.evaluate_conditioned(instance, act)
    assert 2 * horizon * found.episodes * len(found.weights) <= len(steps)
    assert len(steps) * len(checkpoints) < 200_000 and len(checkpoints) >= 3
    assert len(found.weights) >= 11 and np.median(batches) >= 33
    assert (found.standard_errors[:, 0] > 0).all()


def test_two_standard_errors_of_three_episodes_cover_the_truth(runner):
    instance = runner(horizon=1, kwargs={"noise": 1.0}, objectives=[0])
    found = [morl.evaluate(instance, half, episodes=3, seed=seed) for seed in range(400)]
    covered = np.mean([abs(each.value - 0.5) <= 1.96 * each.standard_error for each in found])
    assert 0.92 <= covered <= 0.98  # 0.81 with the plain formula


def test_a_search_that_has_found_nothing_yet_stands_still(runner):
    assert morl.solve(runner(), "nsga2", steps=5).values.tolist() == [[0, 0, 10]]
