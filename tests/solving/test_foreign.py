"""A user's solver on someone else's environment meets that environment as it is."""

import gymnasium
import numpy as np
import pytest

import morl
from morl.benchmarks.twins import reference_of
from morl.envs import foreign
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


class Rent(gymnasium.Env):
    """Pays 1 a step, until step `length` if there is one."""

    action_space = observation_space = gymnasium.spaces.Discrete(1)

    def __init__(self, length=None, bonus_probability=0.0):
        self.length, self.bonus_probability = length, bonus_probability

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.clock = 0
        return 0, {}

    def step(self, action):
        self.clock += 1
        bonus = self.np_random.random() < self.bonus_probability
        return 0, 1.0 + 1e9 * bonus, self.clock == self.length, False, {}


def test_without_a_time_limit_no_episode_is_cut_short(registered, monkeypatch):
    def value(instance):
        return morl.evaluate(instance, lambda observation: 0, episodes=2).value.item()

    monkeypatch.setattr(foreign, "LONGEST_EPISODE", 3000)
    undiscounted = GymnasiumInstance(env_id=registered(Rent))
    assert value(undiscounted.replace(gamma=0.995)) == pytest.approx(200, rel=1e-9)
    assert value(undiscounted.replace(kwargs={"length": 3000})) == 3000
    assert value(undiscounted.replace(horizon=3001)) == 3001
    for endless in undiscounted, undiscounted.replace(gamma=0.5).replace(gamma=1):
        with pytest.raises(morl.InputError, match=r"not ended after 3,000 steps.*give a horizon"):
            value(endless)


def test_a_stored_horizon_keeps_its_id_and_no_limit_has_another(registered):
    keys = {"env_id": registered(Rent), "gamma": 0.9}
    assert (
        GymnasiumInstance(**keys, horizon=1000).id
        == "gymnasium-7f494165cdc33c9d"
        != GymnasiumInstance(**keys).id
    )


def test_the_time_limit_of_an_id_that_names_its_module_counts(tmp_path, monkeypatch):
    entry = "gymnasium.envs.toy_text:FrozenLakeEnv"
    source = f"import gymnasium\ngymnasium.register('Late-v0', {entry!r}, max_episode_steps=7)"
    (tmp_path / "late_module.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert GymnasiumInstance(env_id="late_module:Late-v0").horizon == 7
    del gymnasium.registry["Late-v0"]


def test_a_random_environment_is_not_taken_for_deterministic(registered):
    sure = GymnasiumInstance(env_id=registered(Rent), horizon=5, deterministic=True)
    assert sure.simulator.deterministic
    with pytest.raises(morl.InputError, match=r"is random.*leave out deterministic"):
        _ = sure.replace(kwargs={"bonus_probability": 1e-7}).simulator


def test_a_declared_front_does_not_serve_a_shorter_horizon(peer, monkeypatch):
    entry = peer("mo_gymnasium").make("deep-sea-treasure-v0").spec.entry_point
    for name, limit in ("Long-v0", 100), ("Short-v0", 6), ("Unlimited-v0", None):
        spec = gymnasium.envs.registration.EnvSpec(name, entry, max_episode_steps=limit)
        monkeypatch.setitem(gymnasium.registry, name, spec)
    for name in "Long-v0", "Unlimited-v0":
        assert len(reference_of(GymnasiumInstance(env_id=name), "pareto", None)[0].values) == 10
        with pytest.raises(morl.UnsupportedError, match="for this horizon"):
            reference_of(GymnasiumInstance(env_id=name, horizon=6), "pareto", None)
    assert GymnasiumInstance(env_id="Short-v0").declared_front() is None
    front = met_on("deep-sea-treasure-v0", lambda env: env.pareto_front(), horizon=6)
    assert sorted(point[1] for point in front) == [-5, -3, -1]
