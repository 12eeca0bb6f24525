"""Models of other people's environments, made by search."""

import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import morl
from morl import metrics
from morl.benchmarks.tabular import exploring


class Hall(gymnasium.Env):
    """Start at 2. The door at 6 pays 1, and 3 more with the key that lies at 0."""

    action_space = spaces.Discrete(2, start=1)
    reward_space = spaces.Box(-1, 4, (2,))

    def __init__(self, shows_key=True, slip=0.0, shows_clock=False):
        self.shows_key, self.slip, self.shows_clock = shows_key, slip, shows_clock
        self.observation_space = spaces.Box(0, np.inf, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.key, self.clock = 2, False, 0
        return self.seen(), {}

    def seen(self):
        shown = [self.place / 2, self.key * self.shows_key, self.clock * self.shows_clock]
        return np.array(shown, np.float32)

    def step(self, action):
        move = 0 if self.np_random.random() < self.slip else 2 * action - 3
        self.place, self.clock = max(self.place + move, 0), self.clock + 1
        self.key |= self.place == 0
        prize = (self.place == 6) * (1 + 3 * self.key)
        return self.seen(), np.array([prize, -1.0]), self.place == 6, False, {}


@pytest.fixture
def explored(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Hall-v0", Hall, max_episode_steps=10)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return lambda **keys: morl.instance_from_gymnasium(spec.id, gamma=0.9, explore=True, **keys)


def earned(choose):
    env, total = Hall(), np.zeros(2)
    observation = env.reset()[0]
    for step in range(10):
        observation, reward, ended, *_ = env.step(1 + choose(observation))
        total += 0.9**step * reward
        if ended:
            break
    return total


def test_the_front_is_that_of_all_action_sequences_and_says_what_it_assumes(explored, tmp_path):
    morl.save_instances(explored(), tmp_path / "hall.json")
    [hall] = morl.load_instances(tmp_path / "hall.json")
    plans = map(iter, itertools.product((0, 1), repeat=10))
    expected = metrics.pareto_front([earned(lambda _, plan=plan: next(plan)) for plan in plans])
    front = morl.reference_front(hall)
    assert len(front) == 2 and front.error == 0 and "assuming that Hall-v0" in front.method
    np.testing.assert_allclose(sorted(front.values.tolist()), sorted(expected.tolist()))
    np.testing.assert_allclose([earned(each.start()) for each in front.policies], front.values)
    observation = morl.make_env(hall).reset()[0]
    assert observation.tolist() == [1, 0, 0] and observation.dtype == np.float32


def test_hidden_state_and_chance_are_refused_with_two_histories(explored):
    with pytest.raises(
        morl.UnsupportedError, match=r"hides state.* \[1, 1, 1\] and the actions \["
    ):
        explored(kwargs={"shows_key": False})
    with pytest.raises(morl.UnsupportedError, match=r"is random.*both lead to"):
        explored(kwargs={"slip": 0.01})


def test_a_search_that_stops_at_the_horizon_holds_no_further(explored, monkeypatch):
    timed = explored(kwargs={"shows_clock": True})
    assert len(morl.reference_front(timed)) == 2
    with pytest.raises(morl.InputError, match="holds for 10 steps"):
        timed.replace(horizon=11)
    monkeypatch.setattr(exploring, "MOST_STATES", 100)
    with pytest.raises(morl.TooLargeError, match="stops at 100 states"):
        explored(kwargs={"shows_clock": True}, horizon=1000)
