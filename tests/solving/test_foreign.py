"""A user's solver on someone else's environment meets that environment as it is."""

import gymnasium
import numpy as np
import pytest

import morl
from morl.envs.foreign import GymnasiumInstance


def met_on(env_id, look, **keys):
    found = []

    def solver(env, steps, seed):
        found.append(look(env))
        yield np.zeros(env.unwrapped.reward_dim)

    morl.solve(GymnasiumInstance(env_id=env_id, **keys), solver)
    return found[0]


def test_info_masks_and_spec_are_the_environments_own():
    def look(env):
        observation, info = env.reset()
        return env.spec.id, info, env.unwrapped.action_mask(observation), env.step(0)[4]

    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi"))
    name, info, mask, later = met_on(taxi, look)
    assert name == taxi and later["prob"] == 1
    assert info["action_mask"].tolist() == mask.tolist() and 0 < mask.sum() < 6


def test_the_declared_front_and_the_time_limit_need_no_version(peer):
    original = peer("mo_gymnasium").make("deep-sea-treasure-v0").unwrapped

    def look(env):
        env.reset()
        return env.pareto_front(gamma=0.9), [env.step(0)[3] for _ in range(100)]

    front, truncated = met_on("deep-sea-treasure", look)
    np.testing.assert_allclose(front, original.pareto_front(gamma=0.9))
    assert truncated == [False] * 99 + [True]


@pytest.fixture
def registered(monkeypatch):
    def register(make):
        spec = gymnasium.envs.registration.EnvSpec("Wrapped-v0", make)
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        return spec.id

    return register


def test_a_wrapper_that_scalarises_leaves_one_objective(peer, registered):
    peers = peer("mo_gymnasium")
    weights = np.array([1.0, 0.5])
    name = registered(
        lambda: peers.wrappers.LinearReward(peers.make("deep-sea-treasure-v0"), weights)
    )
    instance = GymnasiumInstance(env_id=name)
    assert instance.n_objectives == 1 and instance.declared_front() is None
    assert morl.evaluate(instance, lambda observation: 1).value == pytest.approx([0.7 - 0.5])


def test_its_own_truncation_is_not_a_termination(registered):
    name = registered(lambda: gymnasium.make("MountainCar-v0", max_episode_steps=2))

    def look(env):
        env.reset()
        return [env.step(0)[2:4] for _ in range(2)]

    assert met_on(name, look) == [(False, False), (False, True)]


def test_any_wrapper_that_could_change_a_reward_voids_the_declared_front(peer, registered):
    make = peer("mo_gymnasium").make

    class Bonus(gymnasium.Wrapper):
        def step(self, action):
            observation, reward, *rest = self.env.step(action)
            return observation, reward + 5 * (reward[0] > 20), *rest

    name = registered(lambda: Bonus(make("deep-sea-treasure-v0")))
    assert GymnasiumInstance(env_id=name).declared_front() is None
    name = registered(lambda: gymnasium.wrappers.FlattenObservation(make("deep-sea-treasure-v0")))
    assert len(GymnasiumInstance(env_id=name).declared_front()) == 10


def test_the_state_is_the_environments_own():
    def look(env):
        env.reset()
        env.unwrapped.state = np.array([1.0, 0.0, 0.0, 0.0])
        return env.step(0)[0], env.unwrapped.state

    observation, state = met_on("CartPole-v1", look)
    assert observation[0] == 1 and state == pytest.approx(observation)
