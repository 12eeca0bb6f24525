"""Someone else's environment is played as its author wrote it."""

import itertools
import pickle
import zlib
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import morl
from morl import metrics
from morl.benchmarks.tabular import search
from morl.core import policy_arrays

GAMMA, STATES = 0.9, 5


class Drawn(gymnasium.Env):
    """A random problem. The seed also picks its spaces, its mask and how its episodes end."""

    def __init__(self, seed, slip=0.0):
        rng, self.slip = np.random.default_rng(seed), slip
        self.first, first = rng.integers(-3, 4, 2).tolist()
        self.action_space, self.actions = [
            (spaces.Discrete(3, start=first), [first, first + 1, first + 2]),
            (spaces.Discrete(3, start=-1), [-1, 0, 1]),
            (spaces.MultiDiscrete([1, 3], start=[4, -1]), [np.array([4, n]) for n in (-1, 0, 1)]),
            (spaces.Dict(go=spaces.Discrete(3, start=2)), [{"go": n} for n in (2, 3, 4)]),
        ][seed % 4]
        place, pair = spaces.Discrete(STATES, start=self.first), spaces.Box(0, 9, (1, 2))
        self.form = seed % 3
        self.observation_space = [
            place,
            spaces.Dict(place=place, half=pair),
            spaces.Tuple([pair, spaces.Dict(place=place)]),
        ][self.form]
        self.moves = rng.integers(STATES, size=(STATES, 3))
        self.pay = rng.normal(size=(STATES, 3, 2))
        self.stops, self.masks = rng.random((2, STATES, 3)) < np.reshape([0.1, 0.7], (2, 1, 1))
        self.masked = seed % 4 < 2 and seed % 8 < 6
        self.masks[np.arange(STATES), rng.integers(3, size=STATES)] = True
        self.masks |= not self.masked
        self.own_limit = rng.choice([3, 4, 99])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.clock = 0
        return self.shown()

    def shown(self):
        place, half = self.first + self.state, np.full((1, 2), self.state / 2, np.float32)
        seen = [place, {"place": place, "half": half}, (half, {"place": place})][self.form]
        return seen, {"action_mask": self.masks[self.state].astype(np.int8)} if self.masked else {}

    def step(self, action):
        [number] = [n for n, each in enumerate(self.actions) if np.all(each == action)]
        assert self.masks[self.state, number]
        before, self.clock = (self.state, number), self.clock + 1
        self.state = 0 if self.np_random.random() < self.slip else int(self.moves[before])
        seen, info = self.shown()
        return seen, self.pay[before], self.stops[before], self.clock == self.own_limit, info

    def some_policy(self, observation):
        """It reads the observation in its own form."""
        if self.form:
            half, named = (observation["half"], observation) if self.form == 1 else observation
            assert half[0, 1] == (named["place"] - self.first) / 2
            observation = named["place"]
        allowed = np.flatnonzero(self.masks[observation - self.first])
        return self.actions[allowed[zlib.crc32(bytes([observation + 9])) % len(allowed)]]


@pytest.fixture
def register(monkeypatch):
    monkeypatch.setattr(search, "_FEWEST_CHECKS", 50)

    def register(kind, **keys):
        spec = gymnasium.envs.registration.EnvSpec("Own-v0", kind, **keys)
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        return lambda **keys: morl.instance_from_gymnasium(spec.id, **{"gamma": GAMMA, **keys})

    return register


def original(**keywords):
    return gymnasium.make("Own-v0", disable_env_checker=True, **keywords)


def plain_loop(env, act, seed=None):
    observation, total = env.reset(seed=seed)[0], 0.0
    for step in itertools.count():
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total = total + GAMMA**step * np.asarray(reward, float)
        if terminated or truncated:
            return total


def all_returns(env, steps):
    for plan in map(iter, itertools.product(env.unwrapped.actions, repeat=steps)):
        try:
            yield plain_loop(env, lambda _, plan=plan: next(plan))
        except AssertionError:  # the mask forbids it
            continue


def assert_same_points(found, expected):
    np.testing.assert_allclose(sorted(found.tolist()), sorted(expected.tolist()), atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_a_value_is_the_mean_of_a_plain_loop(register, seed):
    instance_of = register(Drawn, max_episode_steps=5, kwargs={"seed": seed})
    act = original().unwrapped.some_policy
    found = morl.evaluate(instance_of(), act, episodes=2)
    np.testing.assert_allclose(found.value, plain_loop(original(), act))

    slippery = original(slip=0.3)
    returns = np.array([plain_loop(slippery, act, seed) for seed in range(200)])
    found = morl.evaluate(instance_of(kwargs={"slip": 0.3}), act, episodes=200)
    assert (abs(found.value - returns.mean(axis=0)) <= 4 * returns.std(axis=0) / 10 + 1e-9).all()

    ours, theirs = morl.make_env(instance_of()), original()
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    seen, ends = [ours.reset()[0], theirs.reset()[0]], [False]
    while not any(ends):
        (seen[0], _, *ends, _), (seen[1], _, *own_ends, _) = (
            env.step(act(each)) for env, each in zip((ours, theirs), seen, strict=True)
        )
        assert ends[0] == own_ends[0] and any(ends) == any(own_ends)


@pytest.mark.parametrize("seed", range(12))
def test_an_explored_front_is_that_of_plain_search(register, seed, tmp_path):
    instance_of = register(Drawn, max_episode_steps=5, kwargs={"seed": seed})
    morl.save_instances(instance_of(explore=True), tmp_path / "own.json")
    [explored] = morl.load_instances(tmp_path / "own.json")
    front = morl.reference_front(explored)
    assert front.error == 0 and explored.simulator.masked == original().unwrapped.masked
    assert_same_points(front.values, metrics.pareto_front(list(all_returns(original(), 5))))
    stored = policy_arrays.from_arrays(*policy_arrays.to_arrays(front.policies))
    for policy, value in zip(stored, front.values, strict=True):
        np.testing.assert_allclose(plain_loop(original(), policy.start()), value)
        np.testing.assert_allclose(morl.evaluate(explored, policy).value, value)


def test_an_explored_mask_shows_and_is_kept_to(register):
    explored = register(Drawn, max_episode_steps=5, kwargs={"seed": 9})(explore=True)
    env, masks = morl.make_env(explored), original().unwrapped.masks
    assert env.reset()[1]["action_mask"].tolist() == masks[0].tolist() and not masks[0].all()
    with pytest.raises(morl.InputError, match="mask forbids"):
        env.step(int(masks[0].argmin()) - 1)


class Lever(gymnasium.Env):
    """Pays the action, and what it shows, which is the last action."""

    action_space = observation_space = spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return -1, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return action, np.array([action, -action], float), False, False, {}


def test_every_kind_of_policy_gives_the_environments_own_numbers(register):
    lever = register(Lever, max_episode_steps=1)()
    first = morl.Stochastic(lambda seen: np.tile([1.0, 0, 0], (len(seen), 1)))
    for policy, earned in [
        (lambda seen: seen, -1),
        (morl.extend.batched(lambda seen: -seen), 1),
        (morl.extend.Plan([1]), 1),
        (first, -1),
    ]:
        assert morl.evaluate(lever, policy, episodes=2).value[0] == earned
    greedy = morl.Conditioned(lambda seen, w: np.sign(w[:, 0] - w[:, 1]).astype(int))
    assert morl.evaluate_conditioned(lever, greedy, np.eye(2)).values.tolist() == [[1, -1], [-1, 1]]
    with pytest.raises(morl.InputError, match=r"2 is outside.*start=-1"):
        morl.evaluate(lever, lambda seen: 2)
    envs = morl.make_vector_env(lever, 3)
    assert envs.reset(seed=0)[0].tolist() == [-1] * 3
    assert envs.step([-1, 0, 1])[1][:, 0].tolist() == [-1, 0, 1]


def test_what_solvers_find_plays_on_the_original(register):
    instance_of = register(Lever, max_episode_steps=1)

    def own(env, steps, seed):
        env.reset()
        best = int(env.step(-1)[1][0])
        yield [lambda seen: best]

    assert morl.solve(instance_of(), own).values.tolist() == [[-1, 1]]
    second = instance_of(objectives=[1])
    learnt = morl.solve(second, "q-learning", steps=200)
    assert learnt.values.tolist() == [[1]] and learnt.policies[0].start()(-1) == -1
    agent = morl.make_agent("q-learning", second)
    morl.train(agent, second, 200)
    assert morl.evaluate(second, agent.progress().policies[0], episodes=2).value == 1
    explored = instance_of(explore=True)
    best = morl.optimal_policy(explored, lambda returns: returns[:, 1])
    assert morl.evaluate(instance_of(), best.policy, episodes=2).value.tolist() == [-1, 1]
    assert morl.evaluate(explored, morl.tabulate(explored, lambda seen: 1)).value[0] == 1


class Echo(Lever):
    action_space = spaces.Box(-1, 1, (1, 2))
    observation_space = spaces.Box(0, 9, (1,), int)

    def reset(self, *, seed=None, options=None):
        return np.array([2.5]), {}

    def step(self, action):
        return np.array([2.5]), action[0], True, False, {}


def test_nothing_is_clipped_or_rounded(register):
    found = morl.evaluate(register(Echo)(), lambda seen: np.array([[seen[0], -4.0]]), episodes=2)
    assert found.value.tolist() == [2.5, -4]


def test_the_cars_fuel_is_charged_on_the_push_as_given(peer):
    peer("mo_gymnasium")
    car = morl.instance_from_gymnasium("mo-mountaincarcontinuous-v0", horizon=10, objectives=[1])
    assert morl.evaluate(car, lambda seen: [2.0], episodes=2).value == pytest.approx([-40])


class Detour(gymnasium.Env):
    """Action 0 is the way of three small costs, 1 that of their sum at once, and 2 is dearer."""

    action_space, observation_space = spaces.Discrete(3), spaces.Discrete(4)

    def __init__(self, small, large):
        self.small, self.large = small, large

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        if self.place == 0 and action:
            return 3, np.float32([self.large + (action - 1) * 1e-5, -action]), True, False, {}
        self.place += 1
        return self.place, np.float32([self.small, -0.5]), self.place == 3, False, {}


@pytest.mark.parametrize(("small", "large"), [(-0.1, -0.3), (1 / 3, 1.0), (0.3, 0.9)])
@pytest.mark.parametrize("kind", ["pareto", "convex"])
def test_rounding_in_single_precision_makes_no_point(register, small, large, kind):
    assert 3 * float(np.float32(small)) > float(np.float32(large))
    detour = register(Detour, kwargs={"small": small, "large": large})(gamma=1, explore=True)
    assert sorted(morl.reference_front(detour, kind).values[:, 1]) == [-2, -1]


def test_a_time_limit_may_be_a_keyword(register):
    instance_of = register(Lever, max_episode_steps=3)
    table = {"gymnasium": "Own-v0", "kwargs": {"max_episode_steps": 50}, "gamma": GAMMA}
    [[written]] = morl.experiment_instances({"benchmarks": [table]}).values()
    assert written == instance_of(horizon=50) == instance_of(kwargs={"max_episode_steps": 50})
    assert written == instance_of().replace(kwargs={"max_episode_steps": 50})
    assert instance_of(kwargs={"max_episode_steps": -1}).horizon is None


class SeededOnce(Lever):
    def __init__(self):
        self.rng = np.random.default_rng(7)

    def step(self, action):
        return 0, self.rng.random(2), True, False, {}


class SharedClock(Lever):
    def reset(self, *, seed=None, options=None):
        type(self).clock = 0
        return 0, {}

    def step(self, action):
        type(self).clock += 1
        return 0, np.ones(2), self.clock >= 5, False, {}


@pytest.mark.parametrize("kind", [SeededOnce, SharedClock])
def test_copies_that_are_not_independent_play_in_turn(register, kind):
    instance, env = register(kind)(), original()
    mean = np.mean([plain_loop(env, lambda seen: 0) for _ in range(30)], axis=0)
    for policy in lambda seen: 0, morl.extend.batched(lambda seen: 0 * seen):
        np.testing.assert_allclose(morl.evaluate(instance, policy, episodes=30).value, mean)


def test_the_second_sample_does_not_repeat_the_first(register):
    found = morl.evaluate_conditioned(
        register(SeededOnce)(), lambda seen, w: 0 * seen, 2, episodes=5
    )
    rewards = np.random.default_rng(7).random((2, 2, 5, 2)).mean(axis=2)
    np.testing.assert_allclose([found.values, found.selection], rewards)


class Priced(Lever):
    def __init__(self, prices):
        self.prices = prices

    def step(self, action):
        return 0, self.prices.row, True, False, {}


def test_keywords_may_be_objects(register, tmp_path):
    instance_of = register(Priced)
    first, same, other = (
        instance_of(kwargs={"prices": SimpleNamespace(row=np.array([price, 1.0]))})
        for price in (3, 3, 4)
    )
    assert first == same == pickle.loads(pickle.dumps(first)) != other
    morl.Recorder(tmp_path, other, solver="mine", seed=0, episodes=2)(1, [lambda seen: 0])
    assert morl.load_results(tmp_path)["eum"].tolist() == [2.5]
    with pytest.raises(morl.InputError, match="were Python objects"):
        morl.instance_from_dict(other.to_dict())
