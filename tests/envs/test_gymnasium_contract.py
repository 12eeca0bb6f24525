"""What programs written for Gymnasium's own environments expect of ours."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import morl
from morl.benchmarks import Acrobot, CollectingTraveller

ID, LEFT = "morl/CollectingTraveller-v0", 3
SLIPPERY = {"domain": "traveller", "failure": 0.5}


def trace(env, steps=12):
    return [np.array(env.step(np.ones(env.action_space.shape, int))[0]) for _ in range(steps)]


@pytest.mark.filterwarnings("ignore:.*human")
def test_the_render_wrappers_apply(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gymnasium.make(ID, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(1)
    assert [frame.ndim for frame in env.render()] == [3, 3]
    assert isinstance(gymnasium.make(ID, render_mode="human"), gymnasium.wrappers.HumanRendering)


@pytest.mark.parametrize(("limit", "length"), [(None, 1000), (-1, 1000), (7, 7), (1500, 1500)])
def test_a_time_limit_means_the_same_in_make_and_make_vec(limit, length):
    for make in gymnasium.make, gymnasium.make_vec:
        env = make(ID, max_episode_steps=limit)
        env.reset(seed=0)
        left = np.full(env.action_space.shape, LEFT)
        ends = [np.any(env.step(left)[3]) for _ in range(length)]
        assert ends.index(True) == length - 1


def test_wrappers_find_the_time_limit():
    for env in gymnasium.make(ID, horizon=40), morl.make_env(CollectingTraveller(), horizon=40):
        assert gymnasium.wrappers.TimeAwareObservation(env).max_timesteps == 40
    assert morl.make_env(Acrobot()).spec.max_episode_steps is None  # it draws the horizon


@pytest.mark.parametrize("source", [SLIPPERY, CollectingTraveller(width=6, failure=0.5)])
def test_a_spec_goes_through_json(source):
    env = morl.make_env(source)
    twin = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert (env.reset(seed=3)[0] == twin.reset(seed=3)[0]).all()
    assert twin.unwrapped.instance == env.instance


@pytest.mark.parametrize("make", [morl.make_env, lambda keys: morl.make_vector_env(keys, 2)])
@pytest.mark.parametrize("resets", [False, True])
def test_an_assigned_generator_decides_what_follows(make, resets):
    def after(first, assigned):
        env = make({**SLIPPERY, "width": 40})
        env.reset(seed=first)
        env.np_random = np.random.default_rng(assigned)
        if resets:
            env.reset()
        return np.array(trace(env)).tolist()

    assert after(0, 5) == after(1, 5) != after(1, 6)


def test_a_seed_of_none_lets_that_environment_go_on():
    envs, single = morl.make_vector_env(SLIPPERY, 2, width=40), morl.make_env(SLIPPERY, width=40)
    envs.reset(seed=[1, None])
    first = np.array(trace(envs))
    envs.reset(seed=[7, 8])
    trace(envs)
    envs.reset(seed=[1, None])
    second = np.array(trace(envs))
    single.reset(seed=8)
    trace(single)
    single.reset()
    assert (second[:, 0] == first[:, 0]).all() and (second[:, 1] == trace(single)).all()
